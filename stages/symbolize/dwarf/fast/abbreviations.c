/* Turns each abbreviation (DWARF 5, 7.5.3) into the few steps that read a DIE of it. */
#include "stages/symbolize/dwarf/fast/parts.h"

enum { MOST_ATTRIBUTES = 255, FIRST_VENDOR_FORM = 0x1f00 };

enum encoding encoding_of(uint64_t form, const struct unit *unit) {
    /* clang-format off */
    switch (form) {
    case DW_FORM_flag_present: case DW_FORM_implicit_const:
        return ENCODING_NONE;
    case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_flag: case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3: case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_ref_sup4: case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sup8: case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_addr:
        return unit->address_size;
    case DW_FORM_ref_addr:
        return unit->version == 2 ? unit->address_size : unit->offset_size;
    case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_strp_sup: case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt:
        return unit->offset_size;
    case DW_FORM_udata: case DW_FORM_ref_udata: case DW_FORM_strx: case DW_FORM_addrx:
    case DW_FORM_loclistx: case DW_FORM_rnglistx: case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return ENCODING_ULEB;
    case DW_FORM_sdata: return ENCODING_SLEB;
    case DW_FORM_string: return ENCODING_STRING;
    case DW_FORM_block1: return ENCODING_BLOCK1;
    case DW_FORM_block2: return ENCODING_BLOCK2;
    case DW_FORM_block4: return ENCODING_BLOCK4;
    case DW_FORM_block: case DW_FORM_exprloc: return ENCODING_BLOCK;
    case DW_FORM_data16: return ENCODING_16_BYTES;
    default: return ENCODING_UNKNOWN;
    }
    /* clang-format on */
}

/* False if it is damaged. */
static bool read_attributes(struct abbreviations *table, struct abbreviation *entry,
                            struct cursor *rest) {
    uint32_t skip = 0;
    for (unsigned count = 0;; count++) {
        uint64_t name = take_uleb(rest), form = take_uleb(rest);
        if (!name && !form)
            break;
        struct step step = {skip, (uint16_t)form, (uint8_t)attribute_of(name),
                            (uint8_t)encoding_of(form, table->unit),
                            form == DW_FORM_implicit_const ? cursor_signed_varint(rest) : 1};
        bool is_fixed = step.encoding <= 8;
        if (step.encoding == ENCODING_UNKNOWN || count > MOST_ATTRIBUTES) {
            table->is_declined = form == DW_FORM_indirect || form >= FIRST_VENDOR_FORM;
            return false;
        }
        entry->present |= 1ULL << step.attribute;
        if (step.attribute == AT_SIBLING && form == DW_FORM_ref4)
            entry->sibling_at = entry->size;
        entry->size =
            is_fixed && entry->size != SIZE_VARIES ? entry->size + step.encoding : SIZE_VARIES;
        skip = is_fixed && step.attribute == AT_OTHER ? skip + step.encoding : 0;
        if (!is_fixed || step.attribute != AT_OTHER)
            vec_push(&table->steps, step);
    }
    if (skip)
        vec_push(&table->steps, (struct step){skip, .attribute = AT_OTHER});
    return true;
}

void abbreviations_read(struct abbreviations *table) {
    uint64_t offset = table->unit->abbrev_offset;
    struct bytes section = table->unit->file->sections[DEBUG_ABBREV];
    struct cursor rest = cursor_over(bytes_slice(section, offset, table->end - offset));
    bool is_sorted = true;
    for (uint64_t code; (code = take_uleb(&rest));) {
        struct abbreviation entry = {code, .tag = (uint32_t)take_uleb(&rest),
                                     .first_step = (uint32_t)table->steps.count,
                                     .sibling_at = SIZE_VARIES};
        entry.has_children = cursor_u8(&rest);
        if (!read_attributes(table, &entry, &rest))
            break;
        entry.step_count = (uint32_t)table->steps.count - entry.first_step;
        entry.may_hold_code = die_may_hold_code(entry.tag, entry.present);
        is_sorted &= !table->list.count || vec_last(&table->list)->code < code;
        if (!rest.overrun)
            vec_push(&table->list, entry);
    }
    /* It shares its end with the next table. */
    table->is_declined |= rest.overrun && table->end < section.size;
    if (!is_sorted)
        vec_sort(&table->list, compare_leading_u64);
}
