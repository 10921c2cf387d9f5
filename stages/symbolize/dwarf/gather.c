/* Makes one set of tables of those of the units, whichever threads read them. */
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
            memory_sort(rows, taken, sizeof *rows, compare_rows);
        info->rows.count += taken;
    }
    vec_free(&runs);
    for (struct unit_job *job = jobs; job < jobs + count; job++)
        vec_free(&job->found.rows);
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

void gather_jobs(struct debug_info *info, struct unit_job *jobs, size_t count) {
    struct table defined = {0};
    gather_rows(info, jobs, count);
    for (struct unit_job *job = jobs; job < jobs + count; job++) {
        struct debug_info *found = &job->found;
        vec_move_all(&info->subprograms, &found->subprograms);
        vec_move_all(&info->inlined, &found->inlined);
        vec_move_all(&info->inlined_functions, &found->inlined_functions);
        vec_move_all(&info->removed_lines, &found->removed_lines);
        gather_definitions(info, found, &defined);
        info->damage = info->damage ? info->damage : job->reading.damage;
        info->missing_file = info->missing_file ? info->missing_file : found->missing_file;
        vec_free(&job->imports);
    }
    table_free(&defined);
    drop_unused_functions(info);
}
