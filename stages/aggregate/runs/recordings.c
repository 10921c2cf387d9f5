#include "stages/aggregate/runs/recordings.h"

#include "pipeline/analysis/by_recording.h"
#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "stages/aggregate/trust/withdrawal.h"

/* The run of the repeats that have no name. */
#define REPEATS_RUN "repeats"

bool recordings_take(struct recordings *recordings, const struct record *record) {
    enum record_type type = record->type;
    if (!recordings->keeps[type])
        recordings->keeps[type] = type == RECORD_RECORDING || type == RECORD_REPEAT ||
                                          type == RECORD_PROBLEM || by_recording_keeps(type)
                                      ? 1
                                      : -1;
    recordings->is_merged |= type == RECORD_RECORDING_TRUST;
    recordings->is_later_shard |= type == RECORD_SHARD && record->as.shard.number > 1;
    if (recordings->keeps[type] > 0)
        profile_put_interned(&recordings->part, type, &record->as);
    return recordings->keeps[type] > 0;
}

static void note_repeats(struct recordings *recordings) {
    struct profile *part = &recordings->part;
    VEC(const struct recording_record *) added = {0};
    profile_each (recording, part, recording) {
        if (profile_find(part, repeat, 1, recording->id))
            continue;
        vec_push(&added, recording);
        if (!recording->is_named)
            recording->run = intern(REPEATS_RUN);
    }
    vec_each (recording, &added)
        profile_add(part, repeat, (*recording)->id,
                    !recordings->is_later_shard && !(*recording)->is_continued);
    vec_free(&added);
}

/* Record by record, for most are there already and fold in place. */
static void move_into(struct profile *profile, struct profile *from) {
    for (enum record_type type = 0; type < RECORD_TYPE_LIMIT; type++) {
        struct record_array *array = &from->arrays[type];
        if (!profile->arrays[type].items) {
            profile->arrays[type] = *array;
            *array = (struct record_array){0};
        }
        for (size_t i = 0; i < array->count; i++)
            profile_put_interned(profile, type,
                                 (char *)array->items + i * record_layout(type)->size);
    }
    profile_free(from);
}

/* Shards are judged at each merge, and symbolize finds a file gone for all recordings at once. */
static void keep(struct profile *profile, const char *id, const struct profile *facts) {
    struct recording_trust_record trust = {id};
    profile_each (problem, facts, problem) {
        trust.has_gaps |= problem_affects(problem, AFFECTS_TRACE) &&
                          cause_row_of(problem)->merge != MERGE_AFRESH &&
                          problem->cause != CAUSE_FILE_GONE;
        trust.is_filtered |= problem->cause == CAUSE_FILTER_RANGE;
    }
    profile_put(profile, RECORD_RECORDING_TRUST, &trust);
    by_recording_pack(profile, id, facts);
}

void recordings_end_part(struct recordings *recordings, struct profile *profile) {
    struct profile *part = &recordings->part;
    profile_merge(part);
    if (recordings->are_repeats)
        note_repeats(recordings);
    struct recording_slice named = profile_all(part, recording);
    const char *id = named.count == 1 && !recordings->is_merged ? named.items->id : NULL;
    recordings->parts += named.count > 0;
    if (id && recordings->parts == 1) {
        recordings->first_id = id;
        profile = &recordings->first;
    } else if (id) {
        keep(profile, id, part);
    }
    move_into(profile, part);
    recordings->is_merged = recordings->is_later_shard = false;
}

void recordings_finish(struct recordings *recordings, struct profile *profile) {
    if (recordings->first_id && recordings->parts > 1)
        keep(profile, recordings->first_id, &recordings->first);
    move_into(profile, &recordings->first);
}

static bool is_whole(struct recording_rows_slice all) {
    slice_each (rows, all)
        if (rows->times != 1 || (rows > all.items && rows[-1].type == rows->type))
            return false;
    return true;
}

static bool is_listed(const void *rows, void *recordings) {
    return table_find(recordings,
                      table_key(((const struct recording_rows_record *)rows)->recording), 0);
}

static void withdraw(const struct profile *profile, struct recording_trust_record *trust,
                     struct profile *facts) {
    profile_each (image, profile, image) {
        if (image->status != IMAGE_WITHDRAWN)
            continue;
        profile_put(facts, RECORD_IMAGE, image);
        trust->has_gaps |= profile_find(facts, range, 1, image->image) != NULL;
    }
    profile_merge(facts);
    withdrawal_settle(facts);
}

static void repack(struct profile *profile) {
    bool has_withdrawn = false;
    profile_each (image, profile, image)
        has_withdrawn |= image->status == IMAGE_WITHDRAWN;
    struct profile packed = {0};
    struct table done = {0};
    profile_each (trust, profile, recording_trust) {
        if (!has_withdrawn && is_whole(profile_match(profile, recording_rows, 1, trust->recording)))
            continue;
        struct profile facts = {0};
        by_recording_unpack(profile, trust->recording, EVERY_TYPE, &facts);
        profile_merge(&facts);
        if (has_withdrawn)
            withdraw(profile, trust, &facts);
        by_recording_pack(&packed, trust->recording, &facts);
        table_at(&done, table_key(trust->recording), 0);
        profile_free(&facts);
    }
    profile_drop(profile, RECORD_RECORDING_ROWS, is_listed, &done);
    table_free(&done);
    profile_absorb(profile, &packed);
    profile_merge(profile);
}

void recordings_settle(struct profile *profile) {
    if (profile_all(profile, recording).count < 2) {
        profile_clear_type(profile, RECORD_RECORDING_ROWS);
        profile_clear_type(profile, RECORD_RECORDING_TRUST);
    }
    repack(profile);
    profile_each (trust, profile, recording_trust) {
        struct profile facts = {0};
        by_recording_unpack(profile, trust->recording, RECORD_COUNTER, &facts);
        profile_merge(&facts);
        profile_add(profile, recording_total, trust->recording,
                    profile_counter(&facts, "trace.instructions"));
        profile_free(&facts);
    }
    profile_merge(profile);
}
