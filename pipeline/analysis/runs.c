#include "pipeline/analysis/runs.h"

#include "pipeline/analysis/by_recording.h"
#include "pipeline/analysis/problems.h"

static int compare_by_run(const void *left_item, const void *right_item) {
    const struct recording_record *left = *(const struct recording_record *const *)left_item,
                                  *right = *(const struct recording_record *const *)right_item;
    int order = strcmp(left->run, right->run);
    return order ? order : strcmp(left->id, right->id);
}

double run_weight_of(const struct profile *profile, const struct run *run,
                     const struct recording_record *recording) {
    const struct repeat_record *repeat = profile_find(profile, repeat, 1, recording->id);
    return repeat ? 1 / (double)run->repeats / (double)max_u64(repeat->times, 1) : 1;
}

/* What the problems of the whole profile say. */
struct doubts {
    bool has_gaps, is_filtered, is_file_gone;
};

static void add_trust(const struct profile *profile, struct run *run, const char *id,
                      struct doubts doubts) {
    const struct recording_trust_record *trust = profile_find(profile, recording_trust, 1, id);
    run->is_known &= trust || profile_all(profile, recording).count == 1;
    run->has_gaps |=
        trust ? trust->has_gaps || doubts.is_file_gone || profile_find(profile, shard, 1, id)
              : doubts.has_gaps;
    run->is_filtered |= trust ? trust->is_filtered != 0 : doubts.is_filtered;
}

static uint64_t instructions_of(const struct profile *profile, const char *id) {
    const struct recording_total_record *total = profile_find(profile, recording_total, 1, id);
    return total ? total->instructions
           : profile_all(profile, recording).count == 1
               ? profile_counter(profile, "trace.instructions")
               : 0;
}

static void add_up(const struct profile *profile, struct run *run, struct doubts doubts) {
    vec_each (recording, &run->recordings) {
        run->is_named |= (*recording)->is_named != 0;
        struct event_slice events = profile_match(profile, event, 1, (*recording)->id);
        slice_each (event, events)
            run->has_trace |= event->source == SOURCE_ETM;
        run->repeats += profile_find(profile, repeat, 1, (*recording)->id) != NULL;
        add_trust(profile, run, (*recording)->id, doubts);
    }
    run->repeats = max_u64(run->repeats, 1);
    double instructions = 0.5;
    vec_each (recording, &run->recordings)
        instructions += (double)instructions_of(profile, (*recording)->id) *
                        run_weight_of(profile, run, *recording);
    run->instructions = instructions < 0x1p64 ? (uint64_t)instructions : UINT64_MAX;
}

struct runs runs_of(const struct profile *profile) {
    VEC(const struct recording_record *) recordings = {0};
    profile_each (recording, profile, recording)
        vec_push(&recordings, recording);
    vec_sort(&recordings, compare_by_run);
    struct runs runs = {0};
    vec_each (recording, &recordings) {
        if (!runs.count || vec_last(&runs)->name != (*recording)->run)
            vec_push(&runs, (struct run){(*recording)->run, .is_known = true});
        vec_push(&vec_last(&runs)->recordings, *recording);
    }
    vec_free(&recordings);
    struct doubts doubts = {.is_filtered = problems_find(profile, CAUSE_FILTER_RANGE),
                            .is_file_gone = problems_find(profile, CAUSE_FILE_GONE)};
    profile_each (problem, profile, problem)
        doubts.has_gaps |= problem_affects(problem, AFFECTS_TRACE);
    vec_each (run, &runs)
        add_up(profile, run, doubts);
    return runs;
}

static int compare_name(const void *name, const void *run) {
    return strcmp(name, ((const struct run *)run)->name);
}

const struct run *runs_find(const struct runs *runs, const char *name) {
    return runs->count ? bsearch(name, runs->items, runs->count, sizeof *runs->items, compare_name)
                       : NULL;
}

void run_unpack(const struct profile *profile, const struct run *run, enum record_type type,
                struct profile *facts) {
    vec_each (recording, &run->recordings)
        by_recording_unpack(profile, (*recording)->id, type, facts);
    profile_merge(facts);
}

void runs_free(struct runs *runs) {
    vec_each (run, runs)
        vec_free(&run->recordings);
    vec_free(runs);
}
