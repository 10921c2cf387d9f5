# Turns a program's --help into its entries in the table of completion.bash. Takes the variable
# program.

/^[A-Z][a-z ]*:$/ { section = $0 }

section == "Commands:" && /^  [a-z]/ { commands = commands " " $1 }

/^FORMAT is one of: / {
    formats = substr($0, index($0, ":") + 1)
    gsub(/[,.]/, "", formats)
}

section == "Options:" && /^  --/ {
    options = options " " $1
    if ($0 ~ /^  --[^ ]+ [A-Z]/)
        print "_tracemill_words[" program $1 "]='" $2 "'"
}

END {
    print "_tracemill_words[" program "]='" options "'"
    if (commands)
        print "_tracemill_words[commands]='" commands "'\n_tracemill_words[formats]='" formats "'"
    print "complete -F _tracemill " program "\n"
}
