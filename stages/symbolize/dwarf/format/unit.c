#include "stages/symbolize/dwarf/format/unit.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/parallel.h"

#include <libdwarf/dwarf.h>

const char *const dwarf_section_names[DWARF_SECTION_COUNT] = {
    ".debug_info",     ".debug_str",         ".debug_loclists", ".debug_loc",
    ".debug_line",     ".debug_rnglists",    ".debug_ranges",   ".debug_abbrev",
    ".debug_line_str", ".debug_str_offsets", ".debug_addr"};

bool reading_fail(struct reading *reading, const char *damage) {
    if (!reading->damage)
        reading->damage = damage;
    return false;
}

bool reading_decline(struct reading *reading) {
    reading->is_declined = true;
    return false;
}

void dwarf_file_find_sections(struct dwarf_file *file, const struct image *image,
                              const char *suffix) {
    file->is_64_bit = image->is_64_bit;
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        file->stored[i] =
            debug_section_find(image, intern_format("%s%s", dwarf_section_names[i], suffix));
}

static void load_section(void *context, size_t index, size_t worker) {
    (void)worker;
    struct dwarf_file *file = context;
    if (file->skips_locations && section_has_locations(index))
        return;
    struct bytes content = debug_section_load(&file->stored[index]);
    /* So that a string which starts in the section ends there. */
    while ((index == DEBUG_STR || index == DEBUG_LINE_STR) && content.size &&
           content.data[content.size - 1])
        content.size--;
    file->sections[index] = content;
}

void dwarf_file_load(struct dwarf_file *file, size_t jobs, struct reading *reading) {
    parallel_for(file->stored[DEBUG_INFO].storage == STORED_PLAIN ? 1 : jobs, DWARF_SECTION_COUNT,
                 load_section, file);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        if (file->stored[i].size && file->stored[i].storage == STORED_UNREADABLE)
            reading_fail(reading, intern_format("%s cannot be decompressed", file->stored[i].name));
}

static bool read_header(struct unit *unit, struct cursor header) {
    uint16_t version = cursor_u16(&header);
    unit->version = (uint8_t)version;
    unit->type = version >= 5                               ? cursor_u8(&header)
                 : unit->file->choice == UNITS_OF_OLD_TYPES ? DW_UT_type
                                                            : DW_UT_compile;
    if (version >= 5)
        unit->address_size = cursor_u8(&header);
    unit->abbrev_offset = cursor_number(&header, unit->offset_size);
    if (version < 5)
        unit->address_size = cursor_u8(&header);
    if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
        unit->dwo_id = cursor_u64(&header);
    if (unit->type == DW_UT_type || unit->type == DW_UT_split_type) {
        unit->signature = cursor_u64(&header);
        unit->type_offset = span_end(unit->offset, cursor_number(&header, unit->offset_size));
    }
    unit->root = unit->end - header.left;
    return !header.overrun && version >= 2 && version <= 5 && unit->type >= DW_UT_compile &&
           unit->type <= DW_UT_split_type && (unit->address_size == 4 || unit->address_size == 8);
}

static bool is_chosen(const struct unit *unit) {
    if (unit->type != DW_UT_type && unit->type != DW_UT_split_type)
        return unit->file->choice == UNITS_OF_CODE && unit->root < unit->end;
    return unit->file->choice != UNITS_OF_CODE && unit->type_offset >= unit->root &&
           unit->type_offset < unit->end;
}

void dwarf_file_list_units(struct dwarf_file *file, struct reading *reading) {
    struct bytes info = file->sections[DEBUG_INFO];
    const char *none = intern("");
    for (struct cursor rest = cursor_over(info); rest.left;) {
        struct unit unit = {info.size - rest.left, .file = file,     .name = none,
                            .build_folder = none,  .producer = none, .dwo_name = none};
        struct cursor header = cursor_contribution(&rest, &unit.offset_size);
        unit.end = info.size - rest.left;
        if (rest.overrun)
            reading_fail(reading, "a unit runs past the end of .debug_info");
        else if (!read_header(&unit, header))
            reading_fail(reading, "the header of a unit is invalid");
        else if (is_chosen(&unit))
            vec_push(&file->units, unit);
    }
}

struct unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset) {
    size_t before = vec_rank(&file->units, root, offset);
    return before && offset < file->units.items[before - 1].end ? &file->units.items[before - 1]
                                                                : NULL;
}

void dwarf_file_free(struct dwarf_file *file) {
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        debug_section_free(&file->stored[i]);
    vec_free(&file->units);
    *file = (struct dwarf_file){0};
}

bool unit_is_c(const struct unit *unit, bool otherwise) {
    enum { LANGUAGE_C17 = 0x2c, LANGUAGE_C23 = 0x3e };
    uint64_t language = unit->language;
    if (!language)
        return otherwise;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23 ||
           language == DW_LANG_Mips_Assembler;
}
