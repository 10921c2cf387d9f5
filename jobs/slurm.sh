#!/bin/bash
# Makes a report on a Slurm cluster. Slurm runs this same script for each task and for the merge.
set -euo pipefail

usage() {
    cat <<'END'
Usage: slurm.sh [OPTION]... DATA... [-- TRACEMILL_OPTION...]
Reads recordings in a Slurm job array, then merges the results into one report.
Called again, it runs only the tasks that failed, or whose input or options have changed.

Options:
  -o DIR           the report (default: report)
  --shards N       tasks for each recording (default: 1)
  --work DIR       where results and logs are kept (default: the report's name with .work)
  --at-once N      run at most N tasks at a time
  --sbatch OPTION  pass OPTION to sbatch, such as --sbatch --partition=long; may be repeated
  --wait           wait for the report, and exit with its exit code

Examples:
  slurm.sh --shards 64 -o report perf.data -- --symfs rootfs
  slurm.sh --wait -o report night/*.data -- --symfs rootfs --fail-under-lines 80
END
}

# Usage: stop CODE MESSAGE
stop() {
    echo "slurm.sh: $2" >&2
    exit "$1"
}

# A plan describes the tasks, from 1: recordings[T], shards[T] and results[T], their folder. That is
# named by all that the result depends on, so a result that is there is up to date.
is_done() {
    [ -e "${results[$1]}/done" ]
}

run_task() {
    local task=$SLURM_ARRAY_TASK_ID
    is_done "$task" && return
    "$tracemill" report ${SLURM_CPUS_PER_TASK:+--jobs "$SLURM_CPUS_PER_TASK"} "${task_options[@]}" \
        ${shards[task]:+--shard "${shards[task]}"} -o "${results[task]}" -- "${recordings[task]}"
    touch "${results[task]}/done"
}

# A report without one of the recordings would look whole, so none is written.
run_merge() {
    local task failed=0 profiles=()
    for task in "${!results[@]}"; do
        profiles+=("${results[task]}/profile.tmr")
        is_done "$task" && continue
        echo "Task $task failed: ${recordings[task]}${shards[task]:+, shard ${shards[task]}}." \
            "See $work/logs/$task.log" >&2
        failed=$((failed + 1))
    done
    [ $failed = 0 ] ||
        stop 1 "$failed of ${#results[@]} tasks failed, so no report was written; call again to rerun them"
    exec "$tracemill" report "${merge_options[@]}" -o "$output" -- "${profiles[@]}"
}

read_arguments() {
    output=report work='' shard_count=1 at_once='' wait='' inputs=() options=() sbatch_options=()
    while [ $# -gt 0 ]; do
        case $1 in
        -o | --shards | --work | --at-once | --sbatch)
            [ -n "${2-}" ] || stop 2 "$1 needs a value"
            case $1 in
            -o) output=$2 ;;
            --shards) shard_count=$2 ;;
            --work) work=$2 ;;
            --at-once) at_once=$2 ;;
            --sbatch) sbatch_options+=("$2") ;;
            esac
            shift
            ;;
        --wait) wait=--wait ;;
        -h | --help) usage && exit ;;
        --) options=("${@:2}") && break ;;
        -*) stop 2 "unknown option '$1'; those of tracemill go after --" ;;
        *)
            [ -f "$1" ] || [ -d "$1" ] || stop 2 "$1: no such file or folder"
            inputs+=("$1")
            ;;
        esac
        shift
    done
    [ ${#inputs[@]} -gt 0 ] || stop 2 "name a recording; see --help"
    [[ $shard_count =~ ^[1-9][0-9]{0,5}$ ]] || stop 2 "--shards '$shard_count': expected a number from 1"
    [[ ${at_once:-1} =~ ^[1-9][0-9]*$ ]] || stop 2 "--at-once '$at_once': expected a number from 1"
    output=$(realpath -m -- "$output")
    work=$(realpath -m -- "${work:-$output.work}")
}

# The one in $TRACEMILL, or that this script was installed or checked out with, or on the path.
find_tracemill() {
    local here candidate
    here=$(dirname "$(realpath -- "$0")")
    for candidate in "${TRACEMILL:-$here/../../../bin/tracemill}" "${TRACEMILL:-$here/../build/bin/tracemill}" \
        "${TRACEMILL:-tracemill}"; do
        if candidate=$(command -v -- "$candidate"); then
            tracemill=$(realpath -- "$candidate")
            return
        fi
    done
    stop 1 "cannot find ${TRACEMILL:-tracemill}; set TRACEMILL to its path"
}

# The options of the report stage, such as gates, are for the merge alone. Sets task_options to the
# others, and task_files to the files that those name. The merge gets what its own stages take.
choose_task_options() {
    local all_help report_help aggregate_help name value kind
    all_help=$("$tracemill" --help)
    report_help=$("$tracemill-report" --help)
    aggregate_help=$("$tracemill-aggregate" --help)
    merge_options=() task_options=() task_files=("$tracemill" "$tracemill"-* ~/.debug)
    set -- "${options[@]}"
    while [ $# -gt 0 ]; do
        name=${1%%=*} value=${1#*=} kind=''
        case $name in
        -o | --output | --shard | --run | --help | --version | --) stop 2 "$name cannot be passed to tracemill" ;;
        --*) ;;
        *) stop 2 "'$1' is not an option; recordings go before --" ;;
        esac
        if [[ $all_help =~ $'\n  '"$name "([A-Z][^ ]*) ]]; then kind=${BASH_REMATCH[1]}; fi
        if [ -n "$kind" ] && [ "$name" = "$1" ]; then
            [ $# -gt 1 ] || stop 2 "$name needs a value"
            value=$2
            shift
        fi
        shift
        [[ $aggregate_help$report_help != *$'\n  '"$name "* ]] || merge_options+=("$name${kind:+=$value}")
        [[ $aggregate_help != *$'\n  '"$name "* && $report_help == *$'\n  '"$name "* ]] && continue
        task_options+=("$name${kind:+=$value}")
        case $kind in
        FILE | DIR) task_files+=("$value") ;;
        FILE@ADDRESS) task_files+=("${value%@*}") ;;
        FROM=TO) task_files+=("${value#*=}") ;;
        esac
    done
}

# Names, sizes and times stand for the contents, which can be too large to read here.
describe_files() {
    local path
    for path; do
        path=$(realpath -qe -- "$path") || continue
        find -L "$path" -xdev \( -samefile "$work" -o -samefile "$output" -o -name .git \) -prune \
            -o -type f -printf '%p %s %T@ %C@\n' 2>/dev/null || true
    done | LC_ALL=C sort
}

make_plan() {
    local common input identity key number
    local -A seen=()
    recordings=() shards=() results=()
    common=$({ printf '%s\0' "$PWD" "${task_options[@]}" && describe_files "${task_files[@]}"; } | sha256sum)
    local task=0
    for input in "${inputs[@]}"; do
        identity=$(stat -L -c %d:%i -- "$input")
        [ -z "${seen[$identity]-}" ] || stop 2 "$input is given twice"
        seen[$identity]=1
        key=$({ echo "$common $input" && describe_files "$input" "$input".tar*; } | sha256sum)
        for ((number = 1; number <= shard_count; number++)); do
            task=$((task + 1))
            recordings[task]=$input
            shards[task]=''
            [ "$shard_count" = 1 ] || shards[task]=$number/$shard_count
            results[task]=$work/results/${key:0:24}-$number-of-$shard_count
        done
    done
}

claim_work_folder() {
    local queued
    if [ ! -e "$work/tracemill.lock" ] && [ -n "$(ls -A -- "$work" 2>/dev/null)" ]; then
        stop 1 "$work holds other files; choose an empty folder with --work"
    fi
    mkdir -p -- "$work" "$output"
    exec 9>>"$work/tracemill.lock"
    mkdir -p -- "$work/results" "$work/logs"
    # Some cluster file systems have no locks; the queue then has the last word.
    flock -n -E 75 9 || [ $? != 75 ] || stop 1 "another call is using $work; wait for it"
    job_name=tracemill-$(sha256sum <<<"$work" | cut -c 1-12)
    queued=$(squeue --noheader --name="$job_name" --states=PD,CF,R,S --format=%F | sort -u | xargs)
    [ -z "$queued" ] || stop 1 "jobs of an earlier call are still queued; wait, or run: scancel $queued"
}

drop_stale_results() {
    local folder
    local -A planned=()
    for folder in "${results[@]}"; do planned[$folder]=1; done
    for folder in "$work"/results/*-of-*; do
        [ -n "${planned[$folder]-}" ] || rm -rf -- "$folder"
    done
}

# Usage: array_of TASK...
# slurmctld takes at most 4,096 characters, so the tasks go as ranges. If those are too many, the
# array spans them all, and a task that is done ends at once.
array_of() {
    local task first=$1 last=$1 ranges=''
    for task in "${@:2}"; do
        if [ "$task" != $((last + 1)) ]; then ranges+=$first-$last, first=$task; fi
        last=$task
    done
    ranges+=$first-$last
    if [ ${#ranges} -gt 4000 ]; then echo "$1-$last"; else echo "$ranges"; fi
}

# Usage: submit STEP LOG SBATCH_OPTION...
submit() {
    sbatch --parsable "${sbatch_options[@]}" --job-name="$job_name" --chdir="$PWD" \
        --output="${work//%/%%}/logs/$2" "${@:3}" "$0" "$1" "$work/plan"
}

submit_plan() {
    local task stale pending=() array='' merge code=0
    for task in "${!results[@]}"; do
        is_done "$task" && [ -e "${results[task]}/profile.tmr" ] && continue
        for stale in "${results[task]}/done" "$work/logs/$task.log"; do
            [ ! -e "$stale" ] || rm -f -- "$stale"
        done
        pending+=("$task")
    done
    declare -p tracemill work output merge_options task_options recordings shards results >"$work/plan"
    rm -f -- "$work/logs/merge.log"

    if [ ${#pending[@]} -gt 0 ]; then
        array=$(submit --run-task %a.log --array="$(array_of "${pending[@]}")${at_once:+%$at_once}") ||
            stop 1 "Slurm refused the array of ${#pending[@]} tasks; check --sbatch and the cluster's MaxArraySize"
        array=${array%%;*}
        echo "Job $array runs ${#pending[@]} of ${#results[@]} tasks."
    else
        echo "All ${#results[@]} tasks are up to date."
    fi

    merge=$(submit --run-merge merge.log ${array:+--dependency="afterany:$array"} $wait) || code=$?
    [ -n "$merge" ] || stop 1 "Slurm refused the merge job; call again when the tasks have ended"
    if [ -z "$wait" ]; then
        echo "Job ${merge%%;*} merges them into $output; its log is $work/logs/merge.log"
    elif ! cat -- "$work/logs/merge.log" 2>/dev/null; then
        stop 1 "the merge job ${merge%%;*} did not run, or its node cannot reach $work"
    fi
    exit $code
}

case ${1-} in
--run-task | --run-merge)
    # shellcheck source=/dev/null
    source "$2"
    "run_${1#--run-}"
    ;;
*)
    read_arguments "$@"
    find_tracemill
    choose_task_options
    # With --version, tracemill only checks the options: a mistake shows now, not in every task.
    [ "$shard_count" = 1 ] || last_shard=--shard=$shard_count/$shard_count
    "$tracemill" "${options[@]}" ${last_shard:+"$last_shard"} --version >/dev/null
    command -v sbatch >/dev/null || stop 1 "cannot find sbatch; run this where Slurm's commands are"
    claim_work_folder
    make_plan
    drop_stale_results
    submit_plan
    ;;
esac
