/* What turns the bytes of DWARF into DIEs, ranges and rows. There are two: the fast engine, which
 * any number of threads may use, and libdwarf, the reference. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_FORMAT_ENGINE_H
#define TRACEMILL_SYMBOLIZE_DWARF_FORMAT_ENGINE_H

#include "stages/symbolize/dwarf/format/die.h"

enum { MAX_NESTING = 400, DWARF_MD5_SIZE = 16 };

/* Gets each DIE of which die_may_hold_code() holds, and returns whether to go on to its children.
 * `depth` is 1 for a child of the unit's first DIE, and at most MAX_NESTING. */
typedef bool die_visitor(void *context, const struct die *die, unsigned depth);

/* The strings point into the file, and may be NULL. */
struct file_entry {
    const char *name, *folder;
    bool is_in_build_folder; /* its folder has the number 0 */
    bool has_md5;
    uint8_t md5[DWARF_MD5_SIZE];
};

struct file_entries {
    struct file_entry *items;
    size_t count, capacity;
    uint64_t first; /* the number of the first */
};

struct table_row {
    uint64_t address, file, line;
    uint32_t column, discriminator;
    bool is_statement, ends_sequence;
};

struct table_rows {
    struct table_row *items;
    size_t count, capacity;
};

/* Each gives what can be read, and tells `reading` of the rest. The last three append. */
struct dwarf_engine {
    bool (*read_die)(struct die_place place, struct die *die, struct reading *reading);
    void (*walk)(struct unit *unit, die_visitor *visit, void *context, struct reading *reading);
    /* The list that DW_AT_ranges names, in its order. */
    void (*read_ranges)(const struct die *die, struct address_set *spans, struct reading *reading);
    void (*read_files)(const struct unit *unit, struct file_entries *files,
                       struct reading *reading);
    void (*read_rows)(const struct unit *unit, struct table_rows *rows, struct reading *reading);
};

/* Appends the addresses of a DIE, in the order given; some may be empty. */
static inline void engine_read_spans(const struct dwarf_engine *engine, const struct die *die,
                                     struct address_set *spans, struct reading *reading) {
    if (die_has(die, AT_RANGES)) {
        engine->read_ranges(die, spans, reading);
    } else if (die_has(die, AT_LOW_PC) && die_has(die, AT_HIGH_PC)) {
        uint64_t low = die_address(die, AT_LOW_PC, reading);
        uint64_t high = form_is_address(die->forms[AT_HIGH_PC])
                            ? die_address(die, AT_HIGH_PC, reading)
                            : low + die_number(die, AT_HIGH_PC);
        vec_push(spans, (struct address_span){low, high});
    }
}

#endif
