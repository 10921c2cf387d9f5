/* Each run as a target, with all the code that it ran. */
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/run_name.h"
#include "stages/report/model/pooling.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

/* Of what the whole suite covers. */
static void add_coverage(const struct profile *profile, const struct run *run,
                         struct target *target) {
    const struct coverage_record *total = profile_find(profile, coverage, 1, LEVEL_TOTAL);
    const struct run_coverage_record *own =
        profile_find(profile, run_coverage, 1, run->recordings.items[0]->id);
    if (!total || !run->has_trace || !profile_all(profile, run_coverage).count)
        return;
    struct run_coverage_record hits = own ? *own : (struct run_coverage_record){0};
    struct coverage_record coverage = *total;
    coverage.lines_hit = hits.lines_hit;
    coverage.instructions_hit = hits.instructions_hit;
    coverage.functions_hit = hits.functions_hit;
    coverage.branches_hit = hits.branches_hit;
    coverage.machine_branches_hit = hits.machine_branches_hit;
    metrics_each (metric)
        if (metric->kind == KIND_COVERAGE)
            target_add(target, metric, NULL, metric_amount(metric, &coverage, 0));
}

static void add_run(struct figures *figures, const struct profile *profile, const struct run *run,
                    const struct target *total) {
    /* An older profile has no names of runs. */
    struct target *target =
        figures_target(figures, LEVEL_RUN, "", "",
                       *run->name ? run->name : run_name_of(run->recordings.items[0]->name));
    target->is_named = run->is_named;
    target->has_gaps = run->has_gaps;
    add_coverage(profile, run, target);
    vec_each (own, &total->readings) {
        struct reading reading = *own;
        const struct measure_record *all = profile_find(profile, measure, 1, reading.source);
        if (reading.metric == &metrics[METRIC_SHARE] && all)
            reading.amount.whole = fmax((double)all->samples, reading.amount.part);
        if (!target_reading(target, reading.metric, reading.source))
            target_add_reading(target, &reading);
    }
    figures->run_count++;
}

/* Paths may name the same runs differently each night, so only their number counts. */
static const char *run_set_of(const struct runs *runs) {
    uint64_t hash = 0;
    vec_each (run, runs)
        if (run->is_named && runs->count > 1)
            hash = XXH3_64bits_withSeed(run->name, strlen(run->name), hash);
    return hash ? intern_format("%zu-%016" PRIx64, runs->count, hash)
                : intern_format("%zu", runs->count);
}

void figures_add_runs(struct figures *figures, struct catalog *catalog, const struct runs *runs) {
    size_t first = figures->targets.count;
    vec_each (run, runs) {
        if (!run->is_known)
            continue;
        struct figures own = {0};
        bool is_whole = runs->count == 1 && first;
        if (!is_whole)
            pooling_add(&(struct naming){&own, catalog}, &(struct runs){run, 1}, NULL,
                        COUNT_TOTALS);
        add_run(figures, catalog->profile, run, (is_whole ? figures : &own)->targets.items[0]);
        figures_free(&own);
    }
    figures_rank_from(figures, first);
    figures->run_set = runs->count && figures->run_count == runs->count ? run_set_of(runs) : NULL;
}
