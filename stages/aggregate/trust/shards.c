#include "stages/aggregate/trust/shards.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <inttypes.h>

enum { MOST_NAMED = 10 };

/* These name the first file that they are about, and parts may have met different files. */
static bool repeats_example(const struct problem_record *problem,
                            const struct problem_record *last) {
    return last && last->kind == problem->kind && last->image_path == problem->image_path &&
           string_ends_with(problem->kind, "-source");
}

/* Drops what an earlier merge said about shards. A count with no unit does not add up, or each
 * shard would repeat it. */
static void renew_problems(struct profile *profile) {
    struct record_array *array = &profile->arrays[RECORD_PROBLEM];
    struct problem_record *kept = array->items;
    profile_each (problem, profile, problem) {
        problem->count = *problem->unit ? problem->count : 1;
        if (!repeats_example(problem, kept == array->items ? NULL : kept - 1) &&
            !string_equals(problem->kind, "shard") &&
            !string_equals(problem->kind, "missing-shard"))
            *kept++ = *problem;
    }
    array->count = array->merged =
        kept ? (size_t)(kept - (struct problem_record *)array->items) : 0;
}

static void report_missing(struct profile *profile, const char *name, struct shard_slice shards) {
    uint64_t count = shards.items->count, named = 0;
    struct text list = {0};
    for (size_t number = 1, at = 0; number <= count && named <= MOST_NAMED; number++) {
        if (at < shards.count && shards.items[at].number == number)
            at++;
        else if (named++ < MOST_NAMED)
            text_format(&list, "%s%zu/%" PRIu64, list.size ? ", " : "", number, count);
    }
    profile_add(profile, problem, SEVERITY_LOSS, "missing-shard", NULL,
                intern_format("Some shards of %s are missing: %s%s.", name, text_string(&list),
                              named > MOST_NAMED ? " and more" : ""),
                "Run those shards, and merge their profiles too.", "shard", count - shards.count);
    text_free(&list);
}

static bool check(struct profile *profile, struct shard_slice shards, struct profile *unfinished,
                  struct error *error) {
    const struct recording_record *recording =
        profile_find(profile, recording, 1, shards.items->recording);
    const char *name = recording ? recording->name : "a recording";
    uint64_t count = shards.items->count;
    slice_each (shard, shards)
        if (shard->times > 1 || shard->count != count)
            return fail(error,
                        "%s: shard %" PRIu64 "/%" PRIu64
                        " overlaps another of the inputs, so its trace would count twice; merge "
                        "each shard of one split once",
                        name, shard->number, shard->count);
    if (shards.count >= count)
        return true;
    slice_each (shard, shards)
        profile_put(unfinished, RECORD_SHARD, shard);
    if (shards.count > 1)
        report_missing(unfinished, name, shards);
    else
        profile_add(unfinished, problem, SEVERITY_ON_PURPOSE, "shard", .count = 1,
                    .message = intern_format("This is only shard %" PRIu64 "/%" PRIu64 " of %s.",
                                             shards.items->number, count, name),
                    .remedy = "Give the profile.tmr of every shard to one `tracemill report`.");
    return true;
}

bool shards_settle(struct profile *profile, struct error *error) {
    profile_merge(profile);
    renew_problems(profile);
    struct profile unfinished = {0};
    struct shard_slice all = profile_all(profile, shard);
    bool ok = true;
    for (size_t at = 0; ok && at < all.count;) {
        struct shard_slice shards = profile_match(profile, shard, 1, all.items[at].recording);
        ok = check(profile, shards, &unfinished, error);
        at += shards.count;
    }
    profile_clear_type(profile, RECORD_SHARD);
    profile_absorb(profile, &unfinished);
    profile_free(&unfinished);
    return ok;
}
