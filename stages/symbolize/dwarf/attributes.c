#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/dwarf/reader.h"

/* NULL also if the value is in the supplementary file that dwz makes, which is not read. */
static Dwarf_Attribute find(Dwarf_Die die, Dwarf_Half name, Dwarf_Half *form) {
    Dwarf_Attribute attribute;
    if (!DWARF_TRY(dwarf_attr, die, name, &attribute))
        return NULL;
    if (DWARF_TRY(dwarf_whatform, attribute, form) && *form != DW_FORM_GNU_ref_alt &&
        *form != DW_FORM_GNU_strp_alt && *form != DW_FORM_strp_sup && *form != DW_FORM_ref_sup4 &&
        *form != DW_FORM_ref_sup8 && *form != DW_FORM_ref_sig8)
        return attribute;
    dwarf_dealloc_attribute(attribute);
    return NULL;
}

uint64_t die_number(Dwarf_Die die, Dwarf_Half name) {
    Dwarf_Half form;
    Dwarf_Attribute attribute = find(die, name, &form);
    Dwarf_Unsigned value = 0;
    Dwarf_Signed signed_value = 0;
    if (!attribute)
        return 0;
    if (form == DW_FORM_implicit_const || form == DW_FORM_sdata) {
        if (DWARF_TRY(dwarf_formsdata, attribute, &signed_value) && signed_value > 0)
            value = (Dwarf_Unsigned)signed_value;
    } else if (!DWARF_TRY(dwarf_formudata, attribute, &value)) {
        value = 0;
    }
    dwarf_dealloc_attribute(attribute);
    return value;
}

const char *die_string(Dwarf_Die die, Dwarf_Half name) {
    Dwarf_Half form;
    Dwarf_Attribute attribute = find(die, name, &form);
    char *value = NULL;
    if (!attribute)
        return intern("");
    if (!DWARF_TRY(dwarf_formstring, attribute, &value))
        value = NULL;
    dwarf_dealloc_attribute(attribute);
    return intern(value);
}

uint64_t die_reference(Dwarf_Die die, Dwarf_Half name) {
    Dwarf_Half form;
    Dwarf_Attribute attribute = find(die, name, &form);
    Dwarf_Off offset = 0;
    if (!attribute)
        return 0;
    if (!DWARF_TRY(dwarf_global_formref, attribute, &offset))
        offset = 0;
    dwarf_dealloc_attribute(attribute);
    return offset;
}

uint64_t die_entry(Dwarf_Die die, uint64_t start) {
    Dwarf_Half form;
    Dwarf_Attribute attribute = find(die, DW_AT_entry_pc, &form);
    Dwarf_Addr entry = start;
    if (!attribute)
        return start;
    if (form == DW_FORM_data1 || form == DW_FORM_data2 || form == DW_FORM_data4 ||
        form == DW_FORM_data8 || form == DW_FORM_udata)
        entry += die_number(die, DW_AT_entry_pc);
    else if (!DWARF_TRY(dwarf_formaddr, attribute, &entry))
        entry = start;
    dwarf_dealloc_attribute(attribute);
    return entry;
}

bool die_has(Dwarf_Die die, Dwarf_Half name) {
    Dwarf_Bool present = false;
    return DWARF_TRY(dwarf_hasattr, die, name, &present) && present;
}

uint64_t die_offset(Dwarf_Die die) {
    Dwarf_Off offset = 0;
    return DWARF_TRY(dwarf_dieoffset, die, &offset) ? offset : 0;
}

uint64_t die_unit_offset(Dwarf_Die die) {
    Dwarf_Off offset = 0;
    return DWARF_TRY(dwarf_CU_dieoffset_given_die, die, &offset) ? offset : 0;
}

bool unit_has_code(Dwarf_Die unit) {
    return die_has(unit, DW_AT_ranges) || die_has(unit, DW_AT_high_pc);
}

bool unit_is_of_lto(Dwarf_Die unit) {
    return string_starts_with(die_string(unit, DW_AT_producer), "GNU GIMPLE");
}

Dwarf_Die die_at(struct dwarf_reader *reader, uint64_t offset) {
    Dwarf_Die die = NULL;
    return offset && DWARF_TRY(dwarf_offdie_b, reader->file.debug, offset, true, &die) ? die : NULL;
}
