#include "stages/aggregate/trust/shards.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <inttypes.h>

enum { MOST_NAMED = 10 };

static void report_missing(struct profile *profile, const char *name, struct shard_slice shards) {
    uint64_t count = shards.items->count, named = 0;
    struct text list = {0};
    for (size_t number = 1, at = 0; number <= count && named <= MOST_NAMED; number++) {
        if (at < shards.count && shards.items[at].number == number)
            at++;
        else if (named++ < MOST_NAMED)
            text_format(&list, "%s%zu/%" PRIu64, list.size ? ", " : "", number, count);
    }
    problem_add(profile, CAUSE_MISSING_SHARD,
                intern_format("Some shards of %s are missing: %s%s.", name, text_string(&list),
                              named > MOST_NAMED ? " and more" : ""),
                "Run those shards, and merge their profiles too.", count - shards.count,
                .subject = shards.items->recording);
    text_free(&list);
}

/* Whether the profile is what one job of a split makes: the same shard of each of its recordings.
 * Anything else is the result of a merge, which is meant to be whole. */
static bool is_one_job(const struct profile *profile) {
    struct shard_slice all = profile_all(profile, shard);
    slice_each (shard, all)
        if (shard->number != all.items->number || shard->count != all.items->count)
            return false;
    profile_each (recording, profile, recording)
        if (!profile_find(profile, shard, 1, recording->id))
            return false;
    return true;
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
    if (!is_one_job(profile))
        report_missing(unfinished, name, shards);
    else
        problem_add(unfinished, CAUSE_ONE_SHARD, .subject = shards.items->recording,
                    .message = intern_format("This is only shard %" PRIu64 "/%" PRIu64 " of %s.",
                                             shards.items->number, count, name),
                    .remedy = "Give the profile.tmr of every shard to one `tracemill report`.");
    return true;
}

bool shards_settle(struct profile *profile, struct error *error) {
    profile_merge(profile);
    problems_renew(profile);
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
    profile_merge(profile);
    return ok;
}
