#include "stages/decode/calltree/calls.h"

#include "pipeline/analysis/cycles.h"
#include "pipeline/base/intern.h"
#include "stages/decode/calltree/slow_calls.h"
#include "stages/decode/calltree/tracker.h"

/* Each path takes the rounding error of those before it, so that the total is exact. */
static void add_cycles(struct paths *paths, const struct durations *durations,
                       struct profile *out) {
    const char *event = intern(TRACE_CYCLES_EVENT);
    uint64_t millicycles = 0;
    for (size_t i = 0, count = paths->sums.count; durations->millicycles.count && i < count; i++) {
        uint64_t before = whole_cycles(millicycles);
        millicycles += i < durations->millicycles.count ? durations->millicycles.items[i] : 0;
        uint32_t index = paths_sums_of(paths, event, paths->sums.items[i].node);
        struct path_sums *sums = &paths->sums.items[index];
        sums->samples = sums->period = whole_cycles(millicycles) - before;
        sums->calls = paths->sums.items[i].calls;
    }
    uint64_t total = whole_cycles(millicycles);
    if (total)
        profile_add(out, measure, event, MEASURE_TRACE, true, total, total);
}

void calls_sum(const struct replay *replay, struct profile *out) {
    struct durations durations = {0};
    struct call_tracker tracker;
    tracker_run(&tracker, replay, &durations_observer, &durations);
    if (tracker.instructions)
        profile_add(out, measure, tracker.event, MEASURE_TRACE, true, tracker.instructions,
                    tracker.instructions);
    add_cycles(&tracker.paths, &durations, out);
    paths_publish(&tracker.paths, &replay->context->modules, out);
    durations_publish(&durations, &replay->context->modules, out);
    thread_sums_publish(&durations.threads, &tracker, out);
    slow_calls_publish(&durations, &tracker, replay, out);
    durations_free(&durations);
    tracker_free(&tracker);
}
