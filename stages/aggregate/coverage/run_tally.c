#include "stages/aggregate/coverage/run_tally.h"

void run_tally_start(struct run_tally *tally, struct profile *profile) {
    *tally = (struct run_tally){profile};
    suite_open(&tally->suite, profile);
    if (tally->suite.runs.count > 1 && profile_all(profile, footprint).count)
        tally->figures = memory_zeroed(tally->suite.runs.count, sizeof *tally->figures);
}

static void count_words(struct run_tally *tally) {
    bool is_alone = run_set_count(tally->last_set) == 1;
    run_set_each(run, tally->last_set, tally->suite.runs.count) {
        tally->figures[run].instructions_hit += tally->words;
        tally->figures[run].instructions_alone += is_alone ? tally->words : 0;
    }
    tally->last_set = (struct bytes){0};
    tally->words = 0;
}

void run_tally_enter(struct run_tally *tally, const char *image) {
    count_words(tally);
    run_index_free(&tally->code);
    run_index_free(&tally->ways);
    tally->image = image;
}

static const struct run_index *index_of(struct run_tally *tally, enum footprint_part part) {
    struct run_index *index = part == FOOTPRINT_CODE ? &tally->code : &tally->ways;
    if (!index->sets)
        *index = run_index_of(&tally->suite, tally->image, part);
    return index;
}

struct bytes run_tally_at(struct run_tally *tally, uint64_t address) {
    if (!tally->figures)
        return (struct bytes){0};
    return run_index_at(index_of(tally, address % 2 ? FOOTPRINT_WAYS : FOOTPRINT_CODE), address);
}

void run_tally_word(struct run_tally *tally, uint64_t address, bool has_line) {
    struct bytes set = run_tally_at(tally, address);
    if (set.data != tally->last_set.data) {
        count_words(tally);
        tally->last_set = set;
        if (!has_line)
            profile_add(tally->profile, other_hits, set);
    }
    tally->words++;
}

static void count_outcome(struct run_tally *tally, struct bytes set) {
    bool is_alone = run_set_count(set) == 1;
    run_set_each(run, set, tally->suite.runs.count) {
        tally->figures[run].branches_hit++;
        tally->figures[run].branches_alone += is_alone;
    }
}

void run_tally_branch(struct run_tally *tally, uint64_t address, bool has_line) {
    static const enum way_byte ways[] = {WAY_BYTE_TAKEN, WAY_BYTE_NOT_TAKEN};
    for (size_t i = 0; tally->figures && i < COUNT_OF(ways); i++) {
        struct bytes set = run_tally_at(tally, address + ways[i]);
        run_set_each(run, set, tally->suite.runs.count) tally->figures[run].machine_branches_hit++;
        if (!has_line) {
            count_outcome(tally, set);
            profile_add(tally->profile, other_hits, set);
        }
    }
}

void run_tally_bare_function(struct run_tally *tally, uint64_t start, uint64_t end) {
    if (!tally->figures)
        return;
    uint8_t *bits = memory_zeroed(1, tally->suite.set_size);
    struct bytes set = {bits, tally->suite.set_size};
    run_index_gather(index_of(tally, FOOTPRINT_CODE), start, end, bits);
    run_set_each(run, set, tally->suite.runs.count) tally->figures[run].functions_hit++;
    free(bits);
}

static uint8_t *hits_of(struct run_tally *tally, struct covered what) {
    struct table_entry *entry =
        table_at(&tally->hits,
                 table_hash(table_hash(table_key(what.file), table_key(what.origin)), what.line),
                 table_hash(table_hash(what.type, what.decision), what.way));
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, tally->suite.set_size);
    return entry->pointer;
}

void run_tally_hit(struct run_tally *tally, struct covered what, struct bytes runs) {
    if (tally->figures)
        run_set_join(hits_of(tally, what), runs);
}

void run_tally_publish(struct run_tally *tally, struct covered what, uint64_t decision,
                       uint64_t way) {
    if (!tally->figures)
        return;
    struct bytes set = {hits_of(tally, what), tally->suite.set_size};
    if (what.type == RECORD_OUTCOME_HITS) {
        count_outcome(tally, set);
        profile_add(tally->profile, outcome_hits, what.file, what.line, decision, way, set);
    } else if (what.type == RECORD_FUNCTION_HITS) {
        run_set_each(run, set, tally->suite.runs.count) tally->figures[run].functions_hit++;
        profile_add(tally->profile, function_hits, what.file, what.origin, set);
    } else {
        bool is_alone = run_set_count(set) == 1;
        run_set_each(run, set, tally->suite.runs.count) {
            tally->figures[run].lines_hit++;
            tally->figures[run].lines_alone += is_alone;
        }
        profile_add(tally->profile, line_hits, what.file, what.line, set);
    }
}

void run_tally_finish(struct run_tally *tally) {
    run_tally_enter(tally, NULL);
    for (size_t run = 0; tally->figures && run < tally->suite.runs.count; run++) {
        tally->figures[run].recording = tally->suite.runs.items[run].recordings.items[0]->id;
        profile_put(tally->profile, RECORD_RUN_COVERAGE, &tally->figures[run]);
    }
    table_free_pointers(&tally->hits);
    free(tally->figures);
    suite_free(&tally->suite);
}
