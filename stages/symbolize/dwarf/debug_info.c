#include "stages/symbolize/dwarf/debug_info.h"

#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/dwarf/reader.h"

static bool is_included(struct dwarf_reader *reader, Dwarf_Die unit) {
    const struct debug_request *request = reader->request;
    if (!request->unit_globs->count)
        return false;
    const char *name = die_string(unit, DW_AT_name), *folder = die_string(unit, DW_AT_comp_dir);
    if (name[0] != '/')
        name = intern_format("%s/%s", folder, name);
    return scope_globs_match(request->unit_globs,
                             sources_name(request->sources, name, folder, NULL)->path);
}

/* Then its code may be in any unit of the link-time optimizer. */
static bool includes_unit_without_code(struct dwarf_reader *reader) {
    vec_each (unit, &reader->units)
        if (!unit_has_code(*unit) && is_included(reader, *unit))
            return true;
    return false;
}

static bool is_wanted(struct dwarf_reader *reader, Dwarf_Die unit) {
    const struct debug_request *request = reader->request;
    if (!request->only || (reader->wants_lto_units && unit_is_of_lto(unit)))
        return true;
    dwarf_file_ranges(&reader->file, unit, reader->base, &reader->spans);
    vec_each (span, &reader->spans)
        if (address_set_meets(request->only, span->start, span->end) &&
            code_part_at(request->code, span->start))
            return true;
    if (is_included(reader, unit))
        return true;
    reader->info->skipped_units |= reader->spans.count > 0;
    vec_each (span, &reader->spans)
        if (span->start < span->end && code_part_at(request->code, span->start))
            address_set_add(&reader->info->skipped, span->start, span->end);
    return false;
}

static bool is_c_or_assembly(uint64_t language) {
    enum { LANGUAGE_C17 = 0x2c, LANGUAGE_C23 = 0x3e };
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23 ||
           language == DW_LANG_Mips_Assembler;
}

static enum producer producer_of(const char *text) {
    if (strstr(text, "clang"))
        return PRODUCER_LLVM;
    if (string_starts_with(text, "GNU ") && !string_starts_with(text, "GNU AS "))
        return PRODUCER_GCC;
    return *text ? PRODUCER_OTHER : PRODUCER_UNKNOWN;
}

static void read_unit(struct dwarf_reader *reader, Dwarf_Die unit) {
    Dwarf_Half tag = 0;
    Dwarf_Addr base = 0;
    if (!DWARF_TRY(dwarf_tag, unit, &tag) || tag == DW_TAG_type_unit || tag == DW_TAG_partial_unit)
        return;
    reader->base = DWARF_TRY(dwarf_lowpc, unit, &base) ? base : 0;
    reader->is_c = is_c_or_assembly(die_number(unit, DW_AT_language));
    if (!is_wanted(reader, unit))
        return;
    reader->producer = producer_of(die_string(unit, DW_AT_producer));
    lines_read(reader, unit);
    scopes_read(reader, unit);
}

static void read_units(struct dwarf_reader *reader) {
    for (Dwarf_Die unit; (unit = dwarf_file_next_unit(&reader->file));) {
        vec_push(&reader->units, unit);
        if (is_c_or_assembly(die_number(unit, DW_AT_language)) && !unit_is_of_lto(unit))
            table_at(&reader->c_units, die_offset(unit), 0);
    }
    files_prepare(reader);
    reader->wants_lto_units = reader->request->only && includes_unit_without_code(reader);
    vec_each (unit, &reader->units)
        read_unit(reader, *unit);
    vec_each (unit, &reader->units)
        dwarf_dealloc_die(*unit);
}

static int compare_rows(const void *left, const void *right) {
    const struct line_row *a = left, *b = right;
    return a->address != b->address ? compare_u64(a->address, b->address)
                                    : compare_u64(a->order, b->order);
}

struct row_run {
    uint64_t address;
    size_t first, count;
};

/* Rows come in long runs without a gap. Unless these overlap, it is enough to sort the runs. */
static void sort_rows(struct debug_info *info) {
    const struct line_row *rows = info->rows.items;
    VEC(struct row_run) runs = {0};
    for (size_t i = 0; i < info->rows.count; i++) {
        if (!i || rows[i].address != rows[i - 1].address + rows[i - 1].size)
            vec_push(&runs, (struct row_run){rows[i].address, i});
        vec_last(&runs)->count++;
    }
    vec_sort(&runs, compare_leading_u64);
    __typeof__(info->rows) sorted = {0};
    vec_reserve(&sorted, info->rows.count + 1);
    bool overlap = false;
    vec_each (run, &runs) {
        overlap |= sorted.count && vec_last(&sorted)->address >= run->address;
        memcpy(sorted.items + sorted.count, rows + run->first, run->count * sizeof *rows);
        sorted.count += run->count;
    }
    if (overlap)
        vec_sort(&sorted, compare_rows);
    vec_free(&runs);
    vec_free(&info->rows);
    info->rows = sorted;
}

void debug_info_read(struct debug_info *info, const struct image *image,
                     const struct debug_request *request) {
    struct dwarf_reader reader = {.request = request, .info = info};
    if (dwarf_file_open(&reader.file, image))
        read_units(&reader);
    address_set_join(&info->skipped);
    info->damage = reader.file.damage;
    dwarf_file_close(&reader.file);
    vec_free(&reader.units);
    table_free(&reader.c_units);
    lto_paths_free(&reader.lto_paths);
    table_free(&reader.files);
    table_free(&reader.loaded_units);
    table_free_pointers(&reader.declarations);
    table_free(&reader.defined);
    vec_free(&reader.spans);
    sort_rows(info);
}

void debug_info_free(struct debug_info *info) {
    vec_free(&info->rows);
    vec_free(&info->subprograms);
    vec_free(&info->inlined);
    vec_free(&info->skipped);
    vec_free(&info->definitions);
    vec_free(&info->removed_lines);
}

const struct line_row *debug_info_first_row(const struct debug_info *info, uint64_t start,
                                            uint64_t end) {
    size_t index = start ? vec_rank(&info->rows, address, start - 1) : 0;
    return index < info->rows.count && info->rows.items[index].address < end
               ? &info->rows.items[index]
               : NULL;
}
