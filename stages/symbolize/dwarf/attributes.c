#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/reader.h"

/* NULL also if the value is in the supplementary file that dwz makes, which is not read. */
static Dwarf_Attribute find(Dwarf_Die die, Dwarf_Half name, Dwarf_Half *form) {
    Dwarf_Attribute attribute;
    if (dwarf_attr(die, name, &attribute, NULL) != DW_DLV_OK)
        return NULL;
    if (dwarf_whatform(attribute, form, NULL) == DW_DLV_OK && *form != DW_FORM_GNU_ref_alt &&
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
        if (dwarf_formsdata(attribute, &signed_value, NULL) == DW_DLV_OK && signed_value > 0)
            value = (Dwarf_Unsigned)signed_value;
    } else if (dwarf_formudata(attribute, &value, NULL) != DW_DLV_OK) {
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
    if (dwarf_formstring(attribute, &value, NULL) != DW_DLV_OK)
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
    if (dwarf_global_formref(attribute, &offset, NULL) != DW_DLV_OK)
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
    else if (dwarf_formaddr(attribute, &entry, NULL) != DW_DLV_OK)
        entry = start;
    dwarf_dealloc_attribute(attribute);
    return entry;
}

bool die_has(Dwarf_Die die, Dwarf_Half name) {
    Dwarf_Bool present = false;
    return dwarf_hasattr(die, name, &present, NULL) == DW_DLV_OK && present;
}

uint64_t die_offset(Dwarf_Die die) {
    Dwarf_Off offset = 0;
    return dwarf_dieoffset(die, &offset, NULL) == DW_DLV_OK ? offset : 0;
}

Dwarf_Die die_at(struct dwarf_reader *reader, uint64_t offset) {
    Dwarf_Die die = NULL;
    return offset && dwarf_offdie_b(reader->file.debug, offset, true, &die, NULL) == DW_DLV_OK
               ? die
               : NULL;
}
