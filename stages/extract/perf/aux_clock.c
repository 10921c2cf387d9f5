#include "stages/extract/perf/aux_clock.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

#include <inttypes.h>

/* By Linux's clockid_t, and as `perf record -k` spells them. */
static const char *clock_name(uint32_t id) {
    static const char *const names[] = {
        [0] = "realtime", [1] = "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai"};
    return id < COUNT_OF(names) && names[id] ? names[id] : intern_format("%" PRIu32, id);
}

void aux_clock_check(struct recording *recording) {
    const struct perf_event *other = NULL;
    vec_each (event, &recording->file.events.all)
        other = event->has_own_clock ? event : other;
    if (!other || !recording->clock.multiplier)
        return;
    bool matters = recording->spe.is_on_other_clock = recording->spe.is_present;
    vec_each (unit, &recording->coresight.units) {
        matters |= unit->on_perf_clock != 0;
        unit->on_perf_clock = false;
    }
    if (matters)
        problem_add(
            &recording->problems, CAUSE_OTHER_CLOCK,
            intern_format(
                "The records of threads and maps are on the clock '%s', and "
                "the timestamps of trace and SPE are on perf's own. So threads and maps are "
                "matched by buffer, not by time.",
                clock_name(other->clock_id)),
            "Do not choose a clock with `perf record -k`.");
}
