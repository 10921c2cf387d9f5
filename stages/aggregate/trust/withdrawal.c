#include "stages/aggregate/trust/withdrawal.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/trust.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"

static bool is_whole(const void *evidence, void *profile) {
    return !profile_find(profile, shard, 1, ((const struct evidence_record *)evidence)->recording);
}

/* The shards told of these contradictions as those of an image that is kept. */
static void take_back_problem(struct profile *profile, const struct evidence_record *evidence) {
    profile_each (problem, profile, problem)
        if (problem->cause == CAUSE_CONTRADICTS_UNVERIFIED &&
            problem->image_path == evidence->path && !*problem->subject)
            problem->count -= min_u64(problem->count, evidence->contradictions);
}

static bool is_taken_back(const void *record, void *context) {
    const struct problem_record *problem = record;
    (void)context;
    return problem->cause == CAUSE_CONTRADICTS_UNVERIFIED && !problem->count;
}

static void judge(struct profile *profile) {
    profile_each (evidence, profile, evidence) {
        if (!is_whole(evidence, profile))
            continue;
        if (!*evidence->image)
            trust_judge_recording(evidence, profile);
        if (!trust_withdraws(evidence))
            continue;
        /* Even if another recording verified it: the counts of the two cannot be told apart. */
        struct image_record *image = profile_find(profile, image, 1, evidence->image);
        if (image)
            image->status = IMAGE_WITHDRAWN;
        take_back_problem(profile, evidence);
        trust_report(evidence, true, profile);
    }
    profile_drop(profile, RECORD_PROBLEM, is_taken_back, NULL);
    profile_drop(profile, RECORD_EVIDENCE, is_whole, profile);
}

static bool is_spent(const void *counter, void *context) {
    return counter == context && !((const struct counter_record *)counter)->value;
}

static void uncount(struct profile *profile, const char *image) {
    struct counter_record *counter = profile_find(profile, counter, 1, "trace.instructions");
    struct range_slice ranges = profile_match(profile, range, 1, image);
    if (!counter)
        return;
    slice_each (range, ranges)
        counter->value -= min_u64(counter->value, range->instructions * range->count);
    profile_drop(profile, RECORD_COUNTER, is_spent, counter);
}

/* For the records whose first field is `image`. */
static bool is_of_image(const void *record, void *image) {
    return *(const char *const *)record == ((const struct image_record *)image)->image;
}

static void drop_records(struct profile *profile, struct image_record *image) {
    static const enum record_type types[] = {
        RECORD_RANGE,       RECORD_BRANCH,     RECORD_EDGE,       RECORD_FOOTPRINT,
        RECORD_TRACED,      RECORD_FUNCTION,   RECORD_ROW,        RECORD_INLINED,
        RECORD_VARIABLE,    RECORD_IMAGE_TEXT, RECORD_DEFINITION, RECORD_REMOVED_LINE,
        RECORD_JUMP_TARGET, RECORD_TIMING,     RECORD_COMPILER};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        profile_drop(profile, types[i], is_of_image, image);
    profile_each (edge, profile, edge) {
        if (edge->target_image != image->image)
            continue;
        edge->target_image = intern("");
        edge->target = 0;
        profile_touch(profile, RECORD_EDGE);
    }
}

/* Whether it tells of the lines of a path at which no image that counts is left. */
static bool is_moot(const void *record, void *profile) {
    const struct problem_record *problem = record;
    bool is_withdrawn = false;
    profile_each (image, (const struct profile *)profile, image) {
        if (image->path != problem->image_path)
            continue;
        if (image->status >= IMAGE_UNVERIFIED)
            return false;
        is_withdrawn |= image->status == IMAGE_WITHDRAWN;
    }
    return is_withdrawn && problem_affects(problem, AFFECTS_LINES);
}

static bool is_unused(const void *record, void *used) {
    const struct other_text_record *text = record;
    return !table_find(used, table_key(text->file), text->digest);
}

/* None of the texts is chosen to be shown yet. */
static void drop_unused_sources(struct profile *profile) {
    struct table used = {0};
    profile_each (text, profile, image_text)
        table_at(&used, table_key(text->file), text->digest);
    profile_drop(profile, RECORD_OTHER_TEXT, is_unused, &used);
    table_free(&used);
}

void withdrawal_settle(struct profile *profile) {
    judge(profile);
    bool was_described = false;
    profile_each (image, profile, image) {
        if (image->status != IMAGE_WITHDRAWN)
            continue;
        was_described |= image->detail != DETAIL_NONE;
        image->detail = DETAIL_NONE;
        uncount(profile, image->image);
        drop_records(profile, image);
    }
    if (was_described) {
        profile_drop(profile, RECORD_PROBLEM, is_moot, profile);
        drop_unused_sources(profile);
    }
    profile_merge(profile);
}
