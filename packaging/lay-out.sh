#!/bin/sh
# Usage: lay-out.sh BIN FOLDER
# Fills FOLDER with all that is installed below the prefix, from the programs in BIN.
set -eu
umask 022

bin=$1 tree=$2
data=$tree/share/tracemill
completions=$tree/share/bash-completion/completions
mkdir -p "$tree/bin" "$tree/share/man/man1" "$tree/share/doc/tracemill" "$completions" "$data/samples"

cp packaging/completion.bash "$completions/tracemill"
version=$("$bin/tracemill" --version)
for program in "$bin"/tracemill "$bin"/tracemill-*; do
    name=${program##*/}
    cp "$program" "$tree/bin"
    help=$("$program" --help)
    printf '%s\n' "$help" | awk -v program="$name" -f packaging/completion.awk >>"$completions/tracemill"
    [ "$name" = tracemill ] && ending=driver || ending=stage
    printf '%s\n' "$help" | awk -v program="$name" -v version="${version##* }" -f packaging/man/page.awk |
        cat - "packaging/man/$ending.man" >"$tree/share/man/man1/$name.1"
    # bash-completion loads the file that has the command's name.
    [ "$name" = tracemill ] || ln -s tracemill "$completions/$name"
done

cp -R report_templates "$data/templates"
cp -R jobs "$data/jobs"
cp -R samples/README.md samples/wordfreq "$data/samples"
cp -R docs/. "$tree/share/doc/tracemill"
chmod -R u=rwX,go=rX "$tree"
chmod -R a-x+X "$data/samples" # its Arm binary is data here
