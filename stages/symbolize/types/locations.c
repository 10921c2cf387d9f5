/* DWARF 5, 2.5, 2.6 and 7.7; and the lists of DWARF 4, with GNU's for split units. */
#include "stages/symbolize/types/locations.h"

static bool take_constant(struct cursor *rest, unsigned operation, uint64_t *constant) {
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        *constant = operation - DW_OP_lit0;
    } else if (operation == DW_OP_constu || operation == DW_OP_plus_uconst) {
        *constant = cursor_varint(rest);
    } else if (operation == DW_OP_consts) {
        *constant = cursor_signed_varint(rest);
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        unsigned width = 1U << (operation - DW_OP_const1u) / 2;
        uint64_t sign = (uint64_t)((operation - DW_OP_const1u) % 2) << (8 * width - 1);
        *constant = (cursor_number(rest, width) ^ sign) - sign;
    } else {
        return false;
    }
    return true;
}

/* Takes the operation that names a place. Some that name none are passed over, for the sake of the
 * variable's later pieces. */
static void take_base(struct cursor *rest, const struct unit *unit, struct location *location) {
    unsigned operation = cursor_u8(rest);
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31) {
        location->base = operation - DW_OP_reg0;
        location->is_value = true;
    } else if (operation == DW_OP_regx) { /* a SIMD register */
        cursor_varint(rest);
    } else if ((operation >= DW_OP_breg0 && operation <= DW_OP_breg31) ||
               operation == DW_OP_fbreg) {
        location->base = operation == DW_OP_fbreg ? BASE_FRAME : operation - DW_OP_breg0;
        location->offset = cursor_signed_varint(rest);
    } else if (operation == DW_OP_call_frame_cfa) {
        location->base = BASE_CFA;
    } else if (operation == DW_OP_addr) {
        location->base = BASE_IMAGE;
        location->offset = cursor_number(rest, unit->address_size);
    } else if (operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index) {
        location->base = BASE_IMAGE;
        location->offset = unit_address(unit, cursor_varint(rest), &(struct reading){0});
    } else if (operation == DW_OP_implicit_value || operation == DW_OP_entry_value ||
               operation == DW_OP_GNU_entry_value) {
        cursor_take(rest, cursor_varint(rest));
    } else if (!take_constant(rest, operation, &(uint64_t){0})) {
        rest->overrun = true;
    }
}

/* Takes a constant and the addition or subtraction after it. */
static bool take_term(struct cursor *rest, unsigned operation, uint64_t *sum) {
    uint64_t constant = 0;
    if (!take_constant(rest, operation, &constant))
        return false;
    operation = operation == DW_OP_plus_uconst ? DW_OP_plus : cursor_u8(rest);
    *sum += operation == DW_OP_minus ? -constant : constant;
    return operation == DW_OP_plus || operation == DW_OP_minus;
}

bool location_next(struct cursor *expression, const struct unit *unit, struct location *location,
                   uint64_t *next_piece) {
    if (!expression->left)
        return false;
    *location = (struct location){BASE_UNKNOWN, .piece = *next_piece};
    if (*expression->next != DW_OP_piece)
        take_base(expression, unit, location);
    while (expression->left && !expression->overrun) {
        unsigned operation = cursor_u8(expression);
        if (operation == DW_OP_piece) {
            *next_piece += cursor_varint(expression);
            break;
        }
        if (operation == DW_OP_stack_value)
            location->is_value = true;
        else if (operation != DW_OP_GNU_uninit &&
                 !take_term(expression, operation, &location->offset))
            return false;
    }
    return !expression->overrun;
}

struct location location_of(const struct die *die, enum attribute name) {
    struct cursor expression = cursor_over(die_block(die, name));
    struct location location;
    uint64_t next_piece = 0;
    return location_next(&expression, die->unit, &location, &next_piece)
               ? location
               : (struct location){BASE_UNKNOWN};
}

struct location_list location_list_of(const struct die *die) {
    const struct unit *unit = die->unit;
    uint64_t offset = die_number(die, AT_LOCATION);
    if (die->forms[AT_LOCATION] == DW_FORM_loclistx)
        offset = unit_table_entry(unit, DEBUG_LOCLISTS, unit->loclists_base, offset, &offset)
                     ? unit->loclists_base + offset
                     : UINT64_MAX;
    return (struct location_list){
        unit, section_from(unit->file, unit->version >= 5 ? DEBUG_LOCLISTS : DEBUG_LOC, offset),
        unit->base};
}

static bool take_old_span(struct location_list *list, struct address_span *span) {
    unsigned size = list->unit->address_size;
    for (;;) {
        uint64_t start = cursor_number(&list->rest, size), end = cursor_number(&list->rest, size);
        *span = (struct address_span){list->base + start, list->base + end};
        if (start != (size < sizeof start ? (1ULL << 8 * size) - 1 : UINT64_MAX))
            return start || end;
        list->base = end;
    }
}

static bool take_span(struct location_list *list, struct address_span *span) {
    const struct unit *unit = list->unit;
    struct cursor *rest = &list->rest;
    struct reading ignored = {0};
    for (;;) {
        uint8_t kind = cursor_u8(rest);
        switch (kind) {
        case DW_LLE_base_address:
            list->base = cursor_number(rest, unit->address_size);
            continue;
        case DW_LLE_base_addressx:
            list->base = unit_address(unit, cursor_varint(rest), &ignored);
            continue;
        case DW_LLE_offset_pair:
            span->start = list->base + cursor_varint(rest);
            span->end = list->base + cursor_varint(rest);
            return true;
        case DW_LLE_startx_endx:
            span->start = unit_address(unit, cursor_varint(rest), &ignored);
            span->end = unit_address(unit, cursor_varint(rest), &ignored);
            return true;
        case DW_LLE_startx_length:
            span->start = unit_address(unit, cursor_varint(rest), &ignored);
            span->end = span->start + (unit->version >= 5 ? cursor_varint(rest) : cursor_u32(rest));
            return true;
        case DW_LLE_start_end:
        case DW_LLE_start_length:
            span->start = cursor_number(rest, unit->address_size);
            span->end = kind == DW_LLE_start_end ? cursor_number(rest, unit->address_size)
                                                 : span->start + cursor_varint(rest);
            return true;
        default:
            return false;
        }
    }
}

bool location_list_next(struct location_list *list, struct address_span *span,
                        struct bytes *expression) {
    bool is_old = list->unit->version < 5;
    if (!(is_old && list->unit->type != DW_UT_split_compile ? take_old_span(list, span)
                                                            : take_span(list, span)))
        return false;
    *expression =
        cursor_take(&list->rest, is_old ? cursor_u16(&list->rest) : cursor_varint(&list->rest));
    return !list->rest.overrun;
}
