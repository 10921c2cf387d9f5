#include "stages/aggregate/coverage/run_tally.h"

#include "stages/aggregate/coverage/footprints.h"

struct word_probe {
    uint64_t address;
    size_t runs, last_run;
};

struct line_members {
    const char *file;
    uint64_t line;
    size_t runs, last_run;
    uint8_t bits[];
};

struct line_probe {
    uint64_t address;
    struct line_members *members;
};

static size_t bitmap_size(const struct run_tally *tally) {
    return (tally->recordings.count + 7) / 8;
}

void run_tally_start(struct run_tally *tally, struct profile *profile) {
    *tally = (struct run_tally){profile, profile_all(profile, recording)};
    if (tally->recordings.count > 1 && profile_all(profile, footprint).count)
        tally->figures = memory_zeroed(tally->recordings.count, sizeof *tally->figures);
}

void run_tally_word(struct run_tally *tally, uint64_t address) {
    if (tally->figures)
        vec_push(&tally->words, (struct word_probe){address});
}

void run_tally_line(struct run_tally *tally, uint64_t address, const struct line_record *line) {
    if (!tally->figures)
        return;
    struct table_entry *entry = table_at(&tally->lines, table_key(line->file), line->line);
    if (!entry->pointer) {
        struct line_members *members = memory_zeroed(1, sizeof *members + bitmap_size(tally));
        members->file = line->file;
        members->line = line->line;
        entry->pointer = members;
    }
    vec_push(address % 2 ? &tally->ways : &tally->statements,
             (struct line_probe){address, entry->pointer});
}

static void add_member(struct run_tally *tally, struct line_members *members, size_t run) {
    if (members->bits[run / 8] >> run % 8 & 1)
        return;
    members->bits[run / 8] |= (uint8_t)(1U << run % 8);
    members->runs++;
    members->last_run = run;
    tally->figures[run].lines_hit++;
}

static void count_words(struct run_tally *tally, size_t run, const struct address_set *spans) {
    size_t word = 0;
    vec_each (span, spans) {
        for (; word < tally->words.count && tally->words.items[word].address < span->end; word++) {
            struct word_probe *probe = &tally->words.items[word];
            if (probe->address < span->start)
                continue;
            probe->runs++;
            probe->last_run = run;
            tally->figures[run].instructions_hit++;
        }
    }
}

static void count_lines(struct run_tally *tally, size_t run, const struct address_set *spans,
                        const struct line_probes *probes) {
    size_t at = 0;
    vec_each (span, spans)
        for (; at < probes->count && probes->items[at].address < span->end; at++)
            if (probes->items[at].address >= span->start)
                add_member(tally, probes->items[at].members, run);
}

void run_tally_end_image(struct run_tally *tally, const char *image) {
    if (!tally->words.count && !tally->statements.count && !tally->ways.count)
        return;
    vec_sort(&tally->statements, compare_leading_u64);
    vec_sort(&tally->ways, compare_leading_u64);

    struct address_set spans = {0};
    struct footprint_slice footprints = profile_match(tally->profile, footprint, 1, image);
    slice_each (footprint, footprints) {
        const struct recording_record *recording =
            profile_find(tally->profile, recording, 1, footprint->recording);
        if (!recording)
            continue;
        spans.count = 0;
        footprint_read(footprint->spans, &spans);
        size_t run = (size_t)(recording - tally->recordings.items);
        count_words(tally, run, &spans);
        count_lines(tally, run, &spans, &tally->statements);
        spans.count = 0;
        footprint_read(footprint->ways, &spans);
        count_lines(tally, run, &spans, &tally->ways);
    }
    vec_each (word, &tally->words)
        tally->figures[word->last_run].instructions_alone += word->runs == 1;
    vec_free(&spans);
    vec_free(&tally->words);
    vec_free(&tally->statements);
    vec_free(&tally->ways);
}

void run_tally_finish(struct run_tally *tally) {
    if (!tally->figures)
        return;
    for (struct table_entry *entry = NULL; (entry = table_next(&tally->lines, entry));) {
        const struct line_members *members = entry->pointer;
        tally->figures[members->last_run].lines_alone += members->runs == 1;
        profile_add(tally->profile, line_runs, members->file, members->line, members->runs,
                    {members->bits, bitmap_size(tally)});
    }
    for (size_t run = 0; run < tally->recordings.count; run++) {
        tally->figures[run].recording = tally->recordings.items[run].id;
        profile_put(tally->profile, RECORD_RUN_COVERAGE, &tally->figures[run]);
    }
    table_free_pointers(&tally->lines);
    free(tally->figures);
}
