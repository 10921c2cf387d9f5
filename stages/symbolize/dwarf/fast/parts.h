/* What the parts of the fast engine share. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_FAST_PARTS_H
#define TRACEMILL_SYMBOLIZE_DWARF_FAST_PARTS_H

#include "stages/symbolize/dwarf/format/engine.h"

/* How a form is stored. 1 to 8 are numbers of that many bytes. */
enum encoding {
    ENCODING_NONE,
    ENCODING_ULEB = 9,
    ENCODING_SLEB,
    ENCODING_STRING,
    ENCODING_BLOCK1,
    ENCODING_BLOCK2,
    ENCODING_BLOCK4,
    ENCODING_BLOCK,
    ENCODING_UNKNOWN,
    ENCODING_16_BYTES,
};

/* Passes `skip` bytes of attributes that are of no use, and reads one. */
struct step {
    uint32_t skip;
    uint16_t form;
    uint8_t attribute, encoding;
    uint64_t constant; /* for ENCODING_NONE */
};

enum { SIZE_VARIES = UINT32_MAX };

struct abbreviation {
    uint64_t code;
    uint64_t present;
    uint32_t tag;
    uint32_t first_step, step_count;
    uint32_t size;       /* of all its attributes, or SIZE_VARIES */
    uint32_t sibling_at; /* of a DW_AT_sibling in DW_FORM_ref4, or SIZE_VARIES */
    bool has_children, may_hold_code;
};

struct abbreviations {
    const struct unit *unit;       /* the first that uses them */
    uint64_t end;                  /* where the next table starts */
    VEC(struct abbreviation) list; /* by code */
    VEC(struct step) steps;
    bool is_declined;
};

enum encoding encoding_of(uint64_t form, const struct unit *unit);
void abbreviations_read(struct abbreviations *table);

static inline uint64_t take_uleb(struct cursor *cursor) {
    if (cursor->left && *cursor->next < 0x80)
        return cursor_u8(cursor);
    return cursor_varint(cursor);
}

static inline __attribute__((always_inline)) union form_value take_value(struct cursor *cursor,
                                                                         unsigned encoding) {
    union form_value value = {0};
    if (encoding - 1 < 8) {
        value.number = cursor_number(cursor, encoding);
        return value;
    }
    if (encoding >= ENCODING_BLOCK1 && encoding <= ENCODING_BLOCK)
        value.string = (const char *)cursor->next;
    /* clang-format off */
    switch (encoding) {
    case ENCODING_ULEB: value.number = take_uleb(cursor); break;
    case ENCODING_SLEB: value.number = cursor_signed_varint(cursor); break;
    case ENCODING_STRING: value.string = (const char *)cursor_string(cursor).data; break;
    case ENCODING_BLOCK1: cursor_take(cursor, cursor_u8(cursor)); break;
    case ENCODING_BLOCK2: cursor_take(cursor, cursor_u16(cursor)); break;
    case ENCODING_BLOCK4: cursor_take(cursor, cursor_u32(cursor)); break;
    case ENCODING_BLOCK: cursor_take(cursor, take_uleb(cursor)); break;
    case ENCODING_16_BYTES: cursor_take(cursor, 16); break;
    default: break;
    }
    /* clang-format on */
    return value;
}

bool fast_read_die(struct die_place place, struct die *die, struct reading *reading);
void fast_walk(struct unit *unit, die_visitor *visit, void *context, struct reading *reading);
void fast_read_ranges(const struct die *die, struct address_set *spans, struct reading *reading);
void fast_read_files(const struct unit *unit, struct file_entries *files, struct reading *reading);
void fast_read_rows(const struct unit *unit, struct table_rows *rows, struct reading *reading);

#endif
