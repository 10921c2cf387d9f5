# Turns a program's --help into the start of its man page. Takes the variables program and version.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/`/, "\\(ga", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function item(term, text) {
    print ".TP\n.B " escaped(term) "\n" escaped(text)
}

NR == 1 {
    synopsis = substr($0, length("Usage: " program) + 2)
    next
}

NR == 2 {
    purpose = tolower(substr($0, 1, 1)) substr($0, 2, length($0) - 2)
    print ".TH " toupper(program) " 1 \"\" \"Tracemill " version "\" \"User Commands\""
    print ".nh\n.ad l"
    print ".SH NAME\n" program " \\- " substr(escaped(purpose), 3)
    print ".SH SYNOPSIS\n.B " escaped(program) "\n" escaped(synopsis)
    print ".SH DESCRIPTION"
}

/^[A-Z][a-z ]*:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    print ".SH " section
    after_blank = 0
    next
}

/^$/ {
    after_blank = 1
    next
}

/^  / && section == "OPTIONS" {
    match($0, /--[a-z0-9-]+( [A-Z][^ ]*)?/)
    term = substr($0, RSTART, RLENGTH)
    text = substr($0, RSTART + RLENGTH)
    sub(/^ +/, "", text)
    item(term, text)
    next
}

/^  / && section == "EXAMPLES" {
    print ".IP \"\" 4\n" escaped(substr($0, 3))
    next
}

/^  / {
    line = substr($0, 3)
    match(line, /  +/)
    item(substr(line, 1, RSTART - 1), substr(line, RSTART + RLENGTH))
    next
}

{
    if (after_blank)
        print ".PP"
    after_blank = 0
    print escaped($0)
}
