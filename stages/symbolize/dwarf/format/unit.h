/* The sections of a file with DWARF, and the units in them (DWARF 5, 7.5.1). */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_FORMAT_UNIT_H
#define TRACEMILL_SYMBOLIZE_DWARF_FORMAT_UNIT_H

#include "pipeline/base/table.h"
#include "pipeline/image/debug_section.h"

/* The largest come first, so that they start to inflate first. */
enum dwarf_section {
    DEBUG_INFO,
    DEBUG_STR,
    DEBUG_LOCLISTS,
    DEBUG_LOC,
    DEBUG_LINE,

    DEBUG_RNGLISTS,
    DEBUG_RANGES,
    DEBUG_ABBREV,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DWARF_SECTION_COUNT
};

extern const char *const dwarf_section_names[DWARF_SECTION_COUNT];

static inline bool section_has_locations(size_t section) {
    return section == DEBUG_LOCLISTS || section == DEBUG_LOC;
}

struct unit {
    uint64_t offset, root, end; /* in .debug_info: of its header, its first DIE and its end */
    struct dwarf_file *file;
    uint8_t version, type, address_size, offset_size; /* type: DW_UT_*, even before DWARF 5 */
    uint64_t abbrev_offset;
    uint64_t signature, type_offset;           /* of a type unit; the latter in its section */
    const struct abbreviations *abbreviations; /* the fast engine's */

    /* From its first DIE. Strings are interned. */
    uint64_t dwo_id;
    uint64_t base; /* DW_AT_low_pc */
    uint64_t addr_base, str_offsets_base, rnglists_base, loclists_base, ranges_base;
    uint64_t language, stmt_list;
    const char *name, *build_folder, *producer, *dwo_name;
    bool is_readable, has_lines, has_code;
    bool is_of_lto;           /* gcc's link-time optimizer made it */
    struct unit_files *files; /* NULL if it has no line table */
};

/* Before DWARF 5, type units have a section of their own. */
enum unit_choice { UNITS_OF_CODE, UNITS_OF_TYPES, UNITS_OF_OLD_TYPES };

/* Zero it to start. It must not move once it has units. */
struct dwarf_file {
    struct bytes sections[DWARF_SECTION_COUNT];
    struct debug_section stored[DWARF_SECTION_COUNT]; /* those that it owns */
    bool is_64_bit;
    bool skips_locations; /* they are large, and only types need them */
    enum unit_choice choice;
    VEC(struct unit) units;
    const struct table *signatures; /* → type units; NULL unless they are open */
    struct dwarf_file *supplement;  /* the file that dwz moved shared parts to */
    struct table abbreviations;     /* the fast engine's */
    struct dwarf_library *library;  /* the other engine's */
};

/* What reading has met so far. */
struct reading {
    const char *damage; /* the first thing that went wrong, or NULL */
    bool is_declined;   /* the fast engine met something that it does not know */
};

/* Both return false. */
bool reading_fail(struct reading *reading, const char *damage);
bool reading_decline(struct reading *reading);

/* `suffix` is ".dwo" for the sections of split units, and else empty. */
void dwarf_file_find_sections(struct dwarf_file *file, const struct image *image,
                              const char *suffix);
void dwarf_file_load(struct dwarf_file *file, size_t jobs, struct reading *reading);
void dwarf_file_list_units(struct dwarf_file *file, struct reading *reading);
/* The unit whose DIEs hold that offset, or NULL. */
struct unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset);
void dwarf_file_free(struct dwarf_file *file);
/* `otherwise` is for a unit that does not say, as a skeleton does not. */
bool unit_is_c(const struct unit *unit, bool otherwise);

static inline struct cursor section_from(const struct dwarf_file *file, enum dwarf_section section,
                                         uint64_t offset) {
    return cursor_over(bytes_slice(file->sections[section], offset, UINT64_MAX));
}

/* 1 to 8 bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, unsigned size) {
    struct bytes field = cursor_take(cursor, size);
    if (field.size + cursor->left >= 8 && field.size)
        return load_u64(field.data) & UINT64_MAX >> (64 - 8 * size);
    uint64_t value = 0;
    for (size_t i = field.size; i--;)
        value = value << 8 | field.data[i];
    return value;
}

/* Signed LEB128, in two's complement. */
static inline uint64_t cursor_signed_varint(struct cursor *cursor) {
    size_t before = cursor->left;
    uint64_t value = cursor_varint(cursor), bits = 7 * (before - cursor->left);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

/* Takes an initial length and the bytes that it counts. */
static inline struct cursor cursor_contribution(struct cursor *rest, uint8_t *offset_size) {
    uint64_t length = cursor_u32(rest);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cursor_over(cursor_take(rest, *offset_size == 8 ? cursor_u64(rest) : length));
}

#endif
