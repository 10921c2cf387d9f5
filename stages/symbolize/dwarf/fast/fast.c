#include "stages/symbolize/dwarf/fast/fast.h"

#include "pipeline/base/parallel.h"
#include "stages/symbolize/dwarf/fast/parts.h"

const struct dwarf_engine fast_engine = {fast_read_die, fast_walk, fast_read_ranges,
                                         fast_read_files, fast_read_rows};

static int compare_tables(const void *left, const void *right) {
    const struct abbreviations *const *a = left, *const *b = right;
    return compare_u64((*a)->unit->abbrev_offset, (*b)->unit->abbrev_offset);
}

static void read_table(void *tables, size_t index, size_t worker) {
    (void)worker;
    abbreviations_read(((struct abbreviations **)tables)[index]);
}

void fast_open(struct dwarf_file *file, size_t jobs) {
    VEC(struct abbreviations *) tables = {0};
    vec_each (unit, &file->units) {
        /* These settle the sizes of forms. */
        uint64_t sizes =
            (uint64_t)(unit->address_size << 16 | unit->offset_size << 8 | (unit->version == 2));
        struct table_entry *entry = table_at(&file->abbreviations, unit->abbrev_offset, sizes);
        if (!entry->pointer) {
            entry->pointer = memory_copy(&(struct abbreviations){unit, UINT64_MAX},
                                         sizeof(struct abbreviations));
            vec_push(&tables, entry->pointer);
        }
        unit->abbreviations = entry->pointer;
    }
    vec_sort(&tables, compare_tables);
    for (size_t i = tables.count; i > 1; i--) {
        struct abbreviations *table = tables.items[i - 2], *next = tables.items[i - 1];
        table->end = compare_tables(&table, &next) ? next->unit->abbrev_offset : next->end;
    }
    parallel_for(jobs, tables.count, read_table, tables.items);
    vec_free(&tables);
}

bool fast_reads(const struct unit *unit) {
    return !unit->abbreviations->is_declined;
}

void fast_close(struct dwarf_file *file) {
    for (struct table_entry *entry = NULL; (entry = table_next(&file->abbreviations, entry));) {
        struct abbreviations *table = entry->pointer;
        vec_free(&table->list);
        vec_free(&table->steps);
    }
    table_free_pointers(&file->abbreviations);
}
