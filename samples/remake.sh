#!/bin/sh
# Builds the sample programs, runs them under qemu-user, and synthesizes their recordings.
set -eu

samples=$(cd "$(dirname "$0")" && pwd -P)
sample=$samples/wordfreq
program=$sample/symfs/opt/wordfreq/wordfreq
text=$(mktemp)
trap 'rm -f "$text"' EXIT

# Takes a sample's name and its source files.
build() {
    name=$1
    shift
    mkdir -p "$samples/$name/symfs/opt/$name"
    cd "$samples/$name/src"
    aarch64-linux-gnu-gcc -O2 -g -Wall -Wextra -ffreestanding -nostdlib -static -fno-pie -no-pie \
        -ffile-prefix-map="$PWD=/build/$name" -Wl,--build-id,--entry=start \
        -o "../symfs/opt/$name/$name" "$@"
}

build wordfreq main.c table.c system.c
build visits visits.c

# Made-up sentences in which, as in prose, a few words are common and most are rare.
python3 - >"$text" <<'END'
import random
random.seed(1)
syllables = [c + v for c in "bdfgklmnprstv" for v in "aeiou"]
words = ["".join(random.choices(syllables, k=random.randint(1, 4))) for _ in range(1500)]
weights = [1 / rank for rank in range(1, len(words) + 1)]
for _ in range(350):
    print(" ".join(random.choices(words, weights, k=random.randint(4, 16))).capitalize() + ".")
END

cd "$samples/../tests"
python3 -m synth --etm "$sample/etm.data" --spe "$sample/spe.data" --period 256 \
    --misses find_slot:word_table --misses table_take_most_frequent:word_table:0.1 \
    --misses input_next:input_buffer:0.002 \
    --recorded-as /opt/wordfreq/wordfreq --stdin "$text" "$program" -n 12

# It crashes, and must leave no core dump.
prlimit --core=0 python3 -m synth --etm "$samples/visits/etm.data" --timestamps 200 \
    --recorded-as /opt/visits/visits "$samples/visits/symfs/opt/visits/visits"
