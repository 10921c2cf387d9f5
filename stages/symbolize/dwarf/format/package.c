#include "stages/symbolize/dwarf/format/package.h"

#include <libdwarf/dwarf.h>

enum { MOST_COLUMNS = 64 };

static bool read_index(struct package *package) {
    struct cursor index = cursor_over(debug_section_load(&package->index));
    package->version = (uint16_t)cursor_u32(&index);
    package->column_count = cursor_u32(&index);
    uint64_t unit_count = cursor_u32(&index), slot_count = cursor_u32(&index);
    struct cursor ids = cursor_over(cursor_take(&index, slot_count * 8));
    struct cursor rows = cursor_over(cursor_take(&index, slot_count * 4));
    if (package->column_count > MOST_COLUMNS)
        return false;
    package->columns = cursor_take(&index, package->column_count * 4);
    package->offsets = cursor_take(&index, package->columns.size * unit_count);
    package->sizes = cursor_take(&index, package->columns.size * unit_count);
    while (rows.left && !index.overrun) {
        uint64_t id = cursor_u64(&ids), row = cursor_u32(&rows);
        if (row && row <= unit_count)
            table_at(&package->rows, id, 0)->number = row;
    }
    return !index.overrun && (package->version == 2 || package->version == 5);
}

bool package_open(struct package *package, const char *path, size_t jobs, struct reading *reading) {
    *package = (struct package){image_open(path)};
    if (!package->image)
        return false;
    package->index = debug_section_find(package->image, ".debug_cu_index");
    if (!read_index(package)) {
        package_close(package);
        return false;
    }
    dwarf_file_find_sections(&package->whole, package->image, ".dwo");
    dwarf_file_load(&package->whole, jobs, reading);
    return true;
}

bool package_find(const struct package *package, uint64_t dwo_id, struct dwarf_file *file) {
    const struct table_entry *row = table_find(&package->rows, dwo_id, 0);
    if (!row)
        return false;
    file->sections[DEBUG_STR] = package->whole.sections[DEBUG_STR];
    for (size_t i = 0; i < package->column_count; i++) {
        uint32_t id = load_u32(package->columns.data + i * 4);
        enum dwarf_section section =
            id == DW_SECT_INFO          ? DEBUG_INFO
            : id == DW_SECT_ABBREV      ? DEBUG_ABBREV
            : id == DW_SECT_STR_OFFSETS ? DEBUG_STR_OFFSETS
            : id == DW_SECT_LOCLISTS    ? (package->version == 5 ? DEBUG_LOCLISTS : DEBUG_LOC)
            : id == DW_SECT_RNGLISTS && package->version == 5 ? DEBUG_RNGLISTS
                                                              : DWARF_SECTION_COUNT;
        size_t at = ((row->number - 1) * package->column_count + i) * 4;
        if (section != DWARF_SECTION_COUNT)
            file->sections[section] =
                bytes_slice(package->whole.sections[section], load_u32(package->offsets.data + at),
                            load_u32(package->sizes.data + at));
    }
    return true;
}

void package_close(struct package *package) {
    dwarf_file_free(&package->whole);
    debug_section_free(&package->index);
    table_free(&package->rows);
    image_close(package->image);
}
