#include "stages/decode/context/selection.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

#include <inttypes.h>

/* One item. What it does not ask about is empty. */
struct item {
    const char *text, *comm;
    struct id_ranges pids, tids;
};

static void check(const struct decode_context *context, struct item item, struct profile *out) {
    const struct table *threads = &context->tasks.threads;
    for (struct table_entry *entry = NULL; (entry = table_next(threads, entry));)
        vec_each (thread, (struct thread_history *)entry->pointer)
            if ((!item.comm || string_equals(item.comm, thread->comm)) &&
                id_ranges_choose(&item.pids, thread->pid) &&
                id_ranges_choose(&item.tids, thread->tid))
                return;
    if (threads->count)
        problem_add(
            out, CAUSE_SELECTION,
            intern_format("%s matches no thread of %s.", item.text, context->recording.name),
            "`tracemill query DATA --by thread` lists the threads. The kernel cuts their names to "
            "15 characters.",
            .subject = item.text);
}

static const char *text_of(const char *option, const struct id_range *range) {
    return range->first == range->last
               ? intern_format("%s %" PRIu64, option, range->first)
               : intern_format("%s %" PRIu64 "-%" PRIu64, option, range->first, range->last);
}

void selection_report(const struct decode_context *context, struct profile *out) {
    const struct options *options = context->options;
    vec_each (comm, &options->comms)
        check(context, (struct item){intern_format("--comm '%s'", *comm), *comm}, out);
    vec_each (range, &options->pids)
        check(context, (struct item){text_of("--pid", range), .pids = {range, 1}}, out);
    vec_each (range, &options->tids)
        check(context, (struct item){text_of("--tid", range), .tids = {range, 1}}, out);
    if (options->pids.count || options->tids.count || options->comms.count || options->cpus.count ||
        options->times.count)
        problem_add(
            out, CAUSE_SELECTION,
            .message = "Only the chosen processes, threads, CPUs or time window are counted.",
            .remedy =
                "Leave out --pid, --tid, --comm, --cpu and --time to see the whole recording.");
}
