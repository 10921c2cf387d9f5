#include "pipeline/analysis/run_index.h"

void suite_open(struct suite *suite, const struct profile *profile) {
    *suite = (struct suite){profile, runs_of(profile)};
    suite->set_size = run_set_size(suite->runs.count);
    for (size_t run = 0; run < suite->runs.count; run++)
        vec_each (recording, &suite->runs.items[run].recordings)
            table_at(&suite->numbers, table_key((*recording)->id), 0)->number = run;
}

size_t suite_run_of(const struct suite *suite, const char *recording) {
    const struct table_entry *entry = table_find(&suite->numbers, table_key(recording), 0);
    return entry ? entry->number : NO_RUN;
}

/* A profile of one run has no records of hits. */
static struct bytes without_record(const struct suite *suite, bool is_hit) {
    static const uint8_t first = 1;
    return (struct bytes){&first, is_hit && suite->runs.count == 1};
}

struct bytes suite_runs_of_line(const struct suite *suite, const struct line_record *line) {
    const struct line_hits_record *hits =
        profile_find(suite->profile, line_hits, 2, line->file, line->line);
    return hits ? hits->members : without_record(suite, line->count);
}

struct bytes suite_runs_of_function(const struct suite *suite,
                                    const struct source_function_record *function) {
    const struct function_hits_record *hits =
        profile_find(suite->profile, function_hits, 2, function->file, function->origin);
    return hits ? hits->members : without_record(suite, function->ran);
}

struct bytes suite_runs_of_outcome(const struct suite *suite,
                                   const struct outcome_record *outcome) {
    const struct outcome_hits_record *hits =
        profile_find(suite->profile, outcome_hits, 4, outcome->file, outcome->line,
                     outcome->decision, outcome->way);
    return hits ? hits->members : without_record(suite, outcome->count);
}

void suite_free(struct suite *suite) {
    runs_free(&suite->runs);
    table_free(&suite->numbers);
}

void footprint_read(struct bytes stored, struct address_set *spans) {
    struct cursor cursor = cursor_over(stored);
    for (uint64_t end = 0; cursor.left;) {
        uint64_t start = span_end(end, cursor_varint(&cursor));
        end = span_end(start, cursor_varint(&cursor));
        vec_push(spans, (struct address_span){start, end});
    }
}

struct run_footprint {
    uint64_t run;
    struct bytes stored;
};

/* For each address at which a span starts or ends, the runs that it does so for. */
struct borders {
    struct table numbers; /* by address, from 1 */
    uint8_t *sets;
    size_t room, set_size;
};

static void flip(struct borders *borders, uint64_t address, size_t run) {
    struct table_entry *entry = table_at(&borders->numbers, address, 0);
    if (!entry->number) {
        entry->number = borders->numbers.count;
        if (entry->number > borders->room)
            borders->sets =
                memory_grow(borders->sets, &borders->room, entry->number, borders->set_size);
        memset(borders->sets + (entry->number - 1) * borders->set_size, 0, borders->set_size);
    }
    borders->sets[(entry->number - 1) * borders->set_size + run / 8] ^= (uint8_t)(1U << run % 8);
}

static struct borders find_borders(const struct suite *suite, const char *image,
                                   enum footprint_part part) {
    VEC(struct run_footprint) all = {0};
    struct footprint_slice footprints = profile_match(suite->profile, footprint, 1, image);
    slice_each (footprint, footprints) {
        size_t run = suite_run_of(suite, footprint->recording);
        if (run != NO_RUN)
            vec_push(&all, (struct run_footprint){run, part == FOOTPRINT_CODE ? footprint->spans
                                                                              : footprint->ways});
    }
    vec_sort(&all, compare_leading_u64);
    struct borders borders = {.set_size = suite->set_size};
    struct address_set spans = {0};
    vec_each (each, &all) {
        footprint_read(each->stored, &spans);
        if (each < vec_last(&all) && each[1].run == each->run)
            continue;
        if (each > all.items && each[-1].run == each->run)
            address_set_join(&spans);
        vec_each (span, &spans) {
            flip(&borders, span->start, each->run);
            flip(&borders, span->end, each->run);
        }
        spans.count = 0;
    }
    vec_free(&spans);
    vec_free(&all);
    return borders;
}

struct run_index run_index_of(const struct suite *suite, const char *image,
                              enum footprint_part part) {
    struct borders borders = find_borders(suite, image, part);
    size_t size = suite->set_size;
    /* The first set is that of the addresses below all borders. */
    struct run_index index = {.sets = memory_zeroed(borders.numbers.count + 1, size + 1), size};
    for (struct table_entry *entry = NULL; (entry = table_next(&borders.numbers, entry));)
        vec_push(&index.starts, entry->first);
    vec_sort(&index.starts, compare_leading_u64);
    uint8_t *set = index.sets;
    vec_each (start, &index.starts) {
        size_t flips = (table_at(&borders.numbers, *start, 0)->number - 1) * size;
        for (size_t i = 0; borders.sets && i < size; i++)
            set[size + i] = set[i] ^ borders.sets[flips + i];
        set += size;
    }
    table_free(&borders.numbers);
    free(borders.sets);
    return index;
}

static size_t stretch_at(const struct run_index *index, uint64_t address) {
    return memory_rank(index->starts.items, index->starts.count, sizeof address, 0, address);
}

static struct bytes set_of(const struct run_index *index, size_t stretch) {
    return (struct bytes){index->sets + stretch * index->set_size, index->set_size};
}

struct bytes run_index_at(const struct run_index *index, uint64_t address) {
    return set_of(index, stretch_at(index, address));
}

void run_index_gather(const struct run_index *index, uint64_t start, uint64_t end, uint8_t *set) {
    for (size_t i = stretch_at(index, start), last = stretch_at(index, end - 1);
         start < end && i <= last; i++)
        run_set_join(set, set_of(index, i));
}

void run_index_free(struct run_index *index) {
    vec_free(&index->starts);
    free(index->sets);
    *index = (struct run_index){0};
}
