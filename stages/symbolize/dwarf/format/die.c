/* Forms are those of DWARF 5, 7.5.5, and GNU's forerunners of them. */
#include "stages/symbolize/dwarf/format/die.h"

enum attribute attribute_of(uint64_t name) {
    /* clang-format off */
    switch (name) {
    case DW_AT_name: return AT_NAME;
    case DW_AT_linkage_name: case DW_AT_MIPS_linkage_name: return AT_LINKAGE_NAME;
    case DW_AT_decl_file: return AT_DECL_FILE;
    case DW_AT_decl_line: return AT_DECL_LINE;
    case DW_AT_call_file: return AT_CALL_FILE;
    case DW_AT_call_line: return AT_CALL_LINE;
    case DW_AT_call_column: return AT_CALL_COLUMN;
    case DW_AT_abstract_origin: return AT_ABSTRACT_ORIGIN;
    case DW_AT_specification: return AT_SPECIFICATION;
    case DW_AT_low_pc: return AT_LOW_PC;
    case DW_AT_high_pc: return AT_HIGH_PC;
    case DW_AT_ranges: return AT_RANGES;
    case DW_AT_entry_pc: return AT_ENTRY_PC;
    case DW_AT_external: return AT_EXTERNAL;
    case DW_AT_artificial: return AT_ARTIFICIAL;
    case DW_AT_declaration: return AT_DECLARATION;
    case DW_AT_inline: return AT_INLINE;
    case DW_AT_sibling: return AT_SIBLING;
    case DW_AT_import: return AT_IMPORT;
    case DW_AT_language: return AT_LANGUAGE;
    case DW_AT_producer: return AT_PRODUCER;
    case DW_AT_comp_dir: return AT_COMP_DIR;
    case DW_AT_stmt_list: return AT_STMT_LIST;
    case DW_AT_addr_base: case DW_AT_GNU_addr_base: return AT_ADDR_BASE;
    case DW_AT_str_offsets_base: return AT_STR_OFFSETS_BASE;
    case DW_AT_rnglists_base: return AT_RNGLISTS_BASE;
    case DW_AT_GNU_ranges_base: return AT_GNU_RANGES_BASE;
    case DW_AT_dwo_name: case DW_AT_GNU_dwo_name: return AT_DWO_NAME;
    case DW_AT_GNU_dwo_id: return AT_GNU_DWO_ID;
    case DW_AT_loclists_base: return AT_LOCLISTS_BASE;
    case DW_AT_type: return AT_TYPE;
    case DW_AT_location: return AT_LOCATION;
    case DW_AT_frame_base: return AT_FRAME_BASE;
    case DW_AT_byte_size: return AT_BYTE_SIZE;
    case DW_AT_data_member_location: return AT_DATA_MEMBER_LOCATION;
    case DW_AT_data_bit_offset: return AT_DATA_BIT_OFFSET;
    case DW_AT_bit_offset: return AT_BIT_OFFSET;
    case DW_AT_bit_size: return AT_BIT_SIZE;
    case DW_AT_upper_bound: return AT_UPPER_BOUND;
    case DW_AT_count: return AT_COUNT;
    case DW_AT_call_return_pc: return AT_CALL_RETURN_PC;
    case DW_AT_call_origin: return AT_CALL_ORIGIN;
    case DW_AT_signature: return AT_SIGNATURE;
    default: return AT_OTHER;
    }
    /* clang-format on */
}

bool die_may_hold_code(uint64_t tag, uint64_t present) {
    switch (tag) {
    case DW_TAG_subprogram:
        return !(present >> AT_DECLARATION & 1);
    case DW_TAG_inlined_subroutine:
    case DW_TAG_imported_unit:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return true;
    default:
        return false;
    }
}

bool form_is_address(unsigned form) {
    return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

bool unit_table_entry(const struct unit *unit, enum dwarf_section section, uint64_t base,
                      uint64_t index, uint64_t *value) {
    unsigned size = section == DEBUG_ADDR ? unit->address_size : unit->offset_size;
    struct cursor table = section_from(unit->file, section, base);
    cursor_take(&table, min_u64(index, table.left) * size);
    *value = cursor_number(&table, size);
    return !table.overrun;
}

static const char *string_in(const struct dwarf_file *file, enum dwarf_section section,
                             uint64_t offset, struct reading *reading) {
    if (!file) /* a supplement that is missing, which has been told */
        return NULL;
    if (offset < file->sections[section].size)
        return (const char *)file->sections[section].data + offset;
    reading_fail(reading, "a string lies outside its section");
    return NULL;
}

const char *form_string(const struct unit *unit, unsigned form, union form_value value,
                        struct reading *reading) {
    switch (form) {
    case DW_FORM_string:
        return value.string;
    case DW_FORM_strp:
        return string_in(unit->file, DEBUG_STR, value.number, reading);
    case DW_FORM_line_strp:
        return string_in(unit->file, DEBUG_LINE_STR, value.number, reading);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return string_in(unit->file->supplement, DEBUG_STR, value.number, reading);
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        if (!unit_table_entry(unit, DEBUG_STR_OFFSETS, unit->str_offsets_base, value.number,
                              &value.number))
            value.number = UINT64_MAX;
        return string_in(unit->file, DEBUG_STR, value.number, reading);
    default:
        reading_fail(reading, "a name is not a string");
        return NULL;
    }
}

const char *die_string(const struct die *die, enum attribute name, struct reading *reading) {
    return die_has(die, name) ? form_string(die->unit, die->forms[name], die->values[name], reading)
                              : NULL;
}

struct bytes die_block(const struct die *die, enum attribute name) {
    if (!die_has(die, name) || !form_is_block(die->forms[name]))
        return (struct bytes){0};
    unsigned form = die->forms[name];
    const uint8_t *start = (const uint8_t *)die->values[name].string,
                  *end = die->unit->file->sections[DEBUG_INFO].data + die->end;
    struct cursor rest = cursor_over((struct bytes){start, (size_t)(end - start)});
    return cursor_take(&rest, form == DW_FORM_block1   ? cursor_u8(&rest)
                              : form == DW_FORM_block2 ? cursor_u16(&rest)
                              : form == DW_FORM_block4 ? cursor_u32(&rest)
                                                       : cursor_varint(&rest));
}

uint64_t unit_address(const struct unit *unit, uint64_t index, struct reading *reading) {
    uint64_t address;
    if (!unit_table_entry(unit, DEBUG_ADDR, unit->addr_base, index, &address))
        reading_fail(reading, "an address lies outside .debug_addr");
    return address;
}

uint64_t die_address(const struct die *die, enum attribute name, struct reading *reading) {
    if (!die_has(die, name))
        return 0;
    if (die->forms[name] == DW_FORM_addr)
        return die->values[name].number;
    if (form_is_address(die->forms[name]))
        return unit_address(die->unit, die->values[name].number, reading);
    reading_fail(reading, "an address has the form of something else");
    return 0;
}

struct die_place die_reference(const struct die *die, enum attribute name,
                               struct reading *reading) {
    if (!die_has(die, name))
        return (struct die_place){0};
    struct unit *unit = die->unit;
    uint64_t offset = die->values[name].number;
    switch (die->forms[name]) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        offset += unit->offset;
        unit = offset >= unit->root && offset < unit->end ? unit : NULL;
        break;
    case DW_FORM_ref_addr:
        unit = dwarf_file_unit_at(unit->file, offset);
        break;
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
        if (!unit->file->supplement)
            return (struct die_place){0};
        unit = dwarf_file_unit_at(unit->file->supplement, offset);
        break;
    case DW_FORM_ref_sig8: {
        const struct table *signatures = unit->file->signatures;
        const struct table_entry *entry = signatures ? table_find(signatures, offset, 0) : NULL;
        unit = entry ? entry->pointer : NULL;
        return (struct die_place){unit, unit ? unit->type_offset : 0};
    }
    default:
        unit = NULL;
    }
    /* The linker zeroes a reference to what it has discarded. */
    if (!unit && offset)
        reading_fail(reading, "a reference leads outside every unit");
    return (struct die_place){unit, offset};
}
