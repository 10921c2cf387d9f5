/* A debugging information entry, with those of its attributes that symbolize has a use for. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_FORMAT_DIE_H
#define TRACEMILL_SYMBOLIZE_DWARF_FORMAT_DIE_H

#include "stages/symbolize/dwarf/format/unit.h"

#include <libdwarf/dwarf.h>

/* Each stands for the DW_AT_* of its name, and for any older spelling of that. */
enum attribute {
    AT_NAME,
    AT_LINKAGE_NAME,
    AT_DECL_FILE,
    AT_DECL_LINE,
    AT_CALL_FILE,
    AT_CALL_LINE,
    AT_CALL_COLUMN,
    AT_ABSTRACT_ORIGIN,
    AT_SPECIFICATION,
    AT_LOW_PC,
    AT_HIGH_PC,
    AT_RANGES,
    AT_ENTRY_PC,
    AT_EXTERNAL,
    AT_ARTIFICIAL,
    AT_DECLARATION,
    AT_INLINE,
    AT_SIBLING,
    AT_IMPORT,
    AT_LANGUAGE,
    AT_PRODUCER,
    AT_COMP_DIR,
    AT_STMT_LIST,
    AT_ADDR_BASE,
    AT_STR_OFFSETS_BASE,
    AT_RNGLISTS_BASE,
    AT_LOCLISTS_BASE,
    AT_GNU_RANGES_BASE,
    AT_DWO_NAME,
    AT_GNU_DWO_ID,
    /* From here on, only the fast engine reads them. */
    AT_TYPE,
    AT_LOCATION,
    AT_FRAME_BASE,
    AT_BYTE_SIZE,
    AT_DATA_MEMBER_LOCATION,
    AT_DATA_BIT_OFFSET,
    AT_BIT_OFFSET,
    AT_BIT_SIZE,
    AT_UPPER_BOUND,
    AT_COUNT,
    AT_CALL_RETURN_PC,
    AT_CALL_ORIGIN,
    AT_SIGNATURE,
    AT_OTHER
};

struct die {
    struct unit *unit;
    uint64_t offset;
    uint32_t tag;
    bool has_children; /* this and `end` are set by the fast engine's read_die alone */
    uint64_t end;
    uint64_t present; /* a bit for each attribute; the arrays are unset for the others */
    uint16_t forms[AT_OTHER + 1];
    union form_value {
        uint64_t number;
        const char *string; /* for DW_FORM_string; for a block, where its length is */
    } values[AT_OTHER + 1];
};

/* Where a reference leads. `unit` is NULL if nowhere. */
struct die_place {
    struct unit *unit;
    uint64_t offset;
};

enum attribute attribute_of(uint64_t name);
/* Whether a DIE may be a function with a body, a copy of one, or may lead to those. */
bool die_may_hold_code(uint64_t tag, uint64_t present);
bool form_is_address(unsigned form);

static inline bool die_has(const struct die *die, enum attribute name) {
    return die->present >> name & 1;
}

static inline bool form_is_block(unsigned form) {
    return form == DW_FORM_exprloc || form == DW_FORM_block || form == DW_FORM_block1 ||
           form == DW_FORM_block2 || form == DW_FORM_block4;
}

/* Each gives 0 or NULL if the DIE lacks the attribute, or it cannot be read. */
static inline uint64_t die_number(const struct die *die, enum attribute name) {
    if (!die_has(die, name) || die->forms[name] == DW_FORM_string ||
        form_is_block(die->forms[name]))
        return 0;
    bool is_signed =
        die->forms[name] == DW_FORM_sdata || die->forms[name] == DW_FORM_implicit_const;
    return is_signed && die->values[name].number > INT64_MAX ? 0 : die->values[name].number;
}
/* Points into the DIE's file. */
const char *die_string(const struct die *die, enum attribute name, struct reading *reading);
struct bytes die_block(const struct die *die, enum attribute name);
uint64_t die_address(const struct die *die, enum attribute name, struct reading *reading);
struct die_place die_reference(const struct die *die, enum attribute name, struct reading *reading);

const char *form_string(const struct unit *unit, unsigned form, union form_value value,
                        struct reading *reading);
/* An entry of .debug_addr. */
uint64_t unit_address(const struct unit *unit, uint64_t index, struct reading *reading);
/* Entry `index` of a table at `base`; false if the section ends before that. */
bool unit_table_entry(const struct unit *unit, enum dwarf_section section, uint64_t base,
                      uint64_t index, uint64_t *value);

#endif
