# shellcheck shell=bash
# Completion for tracemill and its stages. The table is filled from their --help when installing:
# [PROGRAM] holds its options, and [PROGRAM--OPTION] the name of that option's value.
declare -gA _tracemill_words

_tracemill_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Readline completes paths itself when nothing is offered.
_tracemill_value() {
    case $1:${_tracemill_words[$2$1]} in
    --engine:*) _tracemill_offer 'fast opencsd' "$3" ;;
    *:FORMAT) _tracemill_offer "${_tracemill_words[formats]}" "$3" ;;
    *:DIR) compopt -o dirnames 2>/dev/null ;;
    *:FILE* | *:PATH | *:FROM=TO) compopt -o default 2>/dev/null ;;
    esac
    return 0
}

_tracemill() {
    local program=${1##*/} current=$2 word option='' operands=() i
    COMPREPLY=()
    # Bash makes three words of --name=value, and of FROM=TO.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        [[ $word == -o ]] && word=--output
        if [[ $word == = ]]; then
            continue
        elif [[ $option ]]; then
            [[ ${COMP_WORDS[i + 1]} == = ]] || option=''
        elif [[ $word =~ ^--[a-z0-9-]+$ && ${_tracemill_words[$program$word]-} ]]; then
            option=$word
        elif [[ $word != -?* ]]; then
            operands+=("$word")
        fi
    done

    if [[ $option ]]; then
        _tracemill_value "$option" "$program" "${current#=}"
    elif [[ $current == -* ]]; then
        _tracemill_offer "${_tracemill_words[$program]}" "$current"
    elif [[ $program == tracemill && ${#operands[@]} == 0 ]]; then
        _tracemill_offer "${_tracemill_words[commands]}" "$current"
    elif [[ $program == tracemill && ${operands[*]} == export ]]; then
        _tracemill_offer "${_tracemill_words[formats]}" "$current"
    else
        compopt -o default 2>/dev/null
    fi
    return 0
}

