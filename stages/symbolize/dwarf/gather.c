/* Makes one set of tables of those of the units, whichever threads read them. */
#include "pipeline/base/merge_sort.h"
#include "pipeline/base/parallel.h"
#include "stages/symbolize/dwarf/reader.h"

#define vec_move_all(to, from)                                                                     \
    do {                                                                                           \
        vec_each (item, from)                                                                      \
            vec_push(to, *item);                                                                   \
        vec_free(from);                                                                            \
    } while (0)

static int compare_rows(const void *left, const void *right) {
    const struct line_row *a = left, *b = right;
    return a->address != b->address ? compare_u64(a->address, b->address)
                                    : compare_u64(a->order, b->order);
}

/* Rows without a gap between them. */
struct row_run {
    uint64_t address;
    const struct line_row *first;
    size_t count;
};

/* The runs are long and seldom overlap, so it is mostly enough to sort those. */
static void gather_rows(struct debug_info *info, struct unit_job *jobs, size_t count) {
    VEC(struct row_run) runs = {0};
    size_t total = info->rows.count;
    for (struct unit_job *job = jobs; job < jobs + count; job++) {
        vec_each (row, &job->found.rows) {
            if (row == job->found.rows.items || row->address != row[-1].address + row[-1].size)
                vec_push(&runs, (struct row_run){row->address, row});
            vec_last(&runs)->count++;
            row->order = (uint32_t)total++;
        }
    }
    vec_sort(&runs, compare_leading_u64);
    vec_reserve(&info->rows, total + 1);
    for (size_t first = 0, end = 0; first < runs.count; first = end) {
        struct line_row *rows = info->rows.items + info->rows.count;
        size_t taken = 0;
        uint64_t highest = runs.items[first].address;
        for (; end < runs.count && runs.items[end].address <= highest; end++) {
            memcpy(rows + taken, runs.items[end].first, runs.items[end].count * sizeof *rows);
            taken += runs.items[end].count;
            highest = max_u64(highest, rows[taken - 1].address);
        }
        if (end - first > 1)
            merge_sort(rows, taken, sizeof *rows, 0, compare_rows);
        info->rows.count += taken;
    }
    vec_free(&runs);
    for (struct unit_job *job = jobs; job < jobs + count; job++)
        vec_free(&job->found.rows);
}

static int compare_strings(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a, b);
}

static int compare_stretches(const void *left, const void *right) {
    const struct inlined_stretch *a = left, *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    int order =
        a->depth != b->depth ? compare_u64(a->depth, b->depth) : compare_u64(a->size, b->size);
    if (!order)
        order = compare_strings(a->function->declared.origin, b->function->declared.origin);
    if (!order)
        order = compare_strings(a->call_file, b->call_file);
    if (!order)
        order = compare_u64(a->call_line, b->call_line);
    return order ? order : compare_u64(a->call_column, b->call_column);
}

/* Each holds the stretches of one span of addresses, and is sorted by itself. */
struct buckets {
    struct inlined_stretch *items;
    size_t *ends;
};

static void sort_bucket(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct buckets *buckets = context;
    size_t first = index ? buckets->ends[index - 1] : 0;
    if (buckets->ends[index] - first > 1)
        merge_sort(buckets->items + first, buckets->ends[index] - first, sizeof *buckets->items, 0,
                   compare_stretches);
}

static void gather_inlined(struct debug_info *info, struct unit_job *jobs, size_t count,
                           size_t threads) {
    enum { STRETCHES_PER_BUCKET = 256 };
    uint64_t lowest = UINT64_MAX, highest = 0, total = 0;
    for (struct unit_job *job = jobs; job < jobs + count; job++)
        vec_each (copy, &job->found.inlined) {
            lowest = min_u64(lowest, copy->address);
            highest = max_u64(highest, copy->address);
            total++;
        }
    unsigned shift = 0;
    size_t bucket_count = total / STRETCHES_PER_BUCKET + 2;
    while ((highest - lowest) >> shift >= bucket_count)
        shift++;
    vec_reserve(&info->inlined, info->inlined.count + total + 1);
    struct buckets buckets = {info->inlined.items + info->inlined.count,
                              memory_zeroed(bucket_count + 1, sizeof(size_t))};
    for (struct unit_job *job = jobs; job < jobs + count; job++)
        vec_each (copy, &job->found.inlined)
            buckets.ends[((copy->address - lowest) >> shift) + 1]++;
    for (size_t i = 1; i < bucket_count; i++) /* each end starts at its bucket's beginning */
        buckets.ends[i] += buckets.ends[i - 1];
    for (struct unit_job *job = jobs; job < jobs + count; job++) {
        vec_each (copy, &job->found.inlined)
            buckets.items[buckets.ends[(copy->address - lowest) >> shift]++] = *copy;
        vec_free(&job->found.inlined);
    }
    parallel_for(threads, bucket_count, sort_bucket, &buckets);
    info->inlined.count += total;
    free(buckets.ends);
}

/* Every unit that includes a header has its unused functions. */
static void gather_definitions(struct debug_info *info, struct debug_info *found,
                               struct table *defined) {
    vec_each (definition, &found->definitions) {
        const struct declaration *declared = &definition->declared;
        if (definition->fate != FATE_NO_CODE ||
            !table_at(defined, table_key(declared->file), declared->line)->number++)
            vec_push(&info->definitions, *definition);
    }
    vec_free(&found->definitions);
}

static void drop_unused_functions(struct debug_info *info) {
    vec_each (copy, &info->inlined)
        copy->function->has_stretch = true;
    size_t kept = 0;
    vec_each (function, &info->inlined_functions) {
        if ((*function)->has_stretch)
            info->inlined_functions.items[kept++] = *function;
        else
            free(*function);
    }
    info->inlined_functions.count = kept;
}

void gather_jobs(struct debug_info *info, struct unit_job *jobs, size_t count, size_t threads) {
    struct table defined = {0}, producers = {0};
    gather_rows(info, jobs, count);
    gather_inlined(info, jobs, count, threads);
    for (struct unit_job *job = jobs; job < jobs + count; job++) {
        struct debug_info *found = &job->found;
        vec_move_all(&info->subprograms, &found->subprograms);
        vec_move_all(&info->inlined_functions, &found->inlined_functions);
        vec_move_all(&info->removed_lines, &found->removed_lines);
        gather_definitions(info, found, &defined);
        info->damage = info->damage ? info->damage : job->reading.damage;
        info->missing_file = info->missing_file ? info->missing_file : found->missing_file;
        if (job->producer_text && !table_at(&producers, table_key(job->producer_text), 0)->number++)
            vec_push(&info->producers, job->producer_text);
        vec_free(&job->imports);
    }
    table_free(&defined);
    table_free(&producers);
    drop_unused_functions(info);
}
