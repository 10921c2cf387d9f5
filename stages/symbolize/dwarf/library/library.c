#include "stages/symbolize/dwarf/library/library.h"

#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/library/access.h"
#include "stages/symbolize/dwarf/library/default_file.h"

static Dwarf_Die die_at(const struct unit *unit, uint64_t offset, struct reading *reading) {
    Dwarf_Debug debug = access_enter(unit->file, reading);
    Dwarf_Die die = NULL;
    return debug && DWARF_TRY(dwarf_offdie_b, debug, offset, true, &die) ? die : NULL;
}

static bool is_string(unsigned form) {
    return form == DW_FORM_string || form == DW_FORM_strp || form == DW_FORM_line_strp ||
           form == DW_FORM_strx || (form >= DW_FORM_strx1 && form <= DW_FORM_strx4) ||
           form == DW_FORM_GNU_str_index;
}

static bool is_reference(unsigned form) {
    return form >= DW_FORM_ref_addr && form <= DW_FORM_ref_udata;
}

static bool is_offset(unsigned form) {
    return form == DW_FORM_sec_offset || form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 ||
           form == DW_FORM_ref_sup8 || form == DW_FORM_GNU_strp_alt || form == DW_FORM_strp_sup;
}

/* Changes the form to the plainest of its class, since libdwarf has done the looking up. */
static bool read_value(Dwarf_Attribute attribute, Dwarf_Half *form, union form_value *value) {
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    char *string = NULL;
    bool is_read = true;
    if (is_string(*form)) {
        *form = DW_FORM_string;
        is_read = DWARF_TRY(dwarf_formstring, attribute, &string);
        value->string = string;
        return is_read;
    }
    if (form_is_address(*form)) {
        *form = DW_FORM_addr;
        is_read = DWARF_TRY(dwarf_formaddr, attribute, &number);
    } else if (is_reference(*form) || is_offset(*form)) {
        *form = is_reference(*form) ? DW_FORM_ref_addr : *form;
        is_read = DWARF_TRY(dwarf_global_formref, attribute, &number);
    } else if (*form == DW_FORM_sdata || *form == DW_FORM_implicit_const) {
        is_read = DWARF_TRY(dwarf_formsdata, attribute, &signed_number);
        number = (Dwarf_Unsigned)signed_number;
    } else if (*form != DW_FORM_flag && *form != DW_FORM_flag_present &&
               *form != DW_FORM_ref_sig8) {
        is_read = DWARF_TRY(dwarf_formudata, attribute, &number);
    }
    value->number = number;
    return is_read;
}

static void add_attribute(Dwarf_Attribute attribute, struct die *die, struct reading *reading) {
    Dwarf_Half code, form;
    if (!DWARF_TRY(dwarf_whatattr, attribute, &code) ||
        !DWARF_TRY(dwarf_whatform, attribute, &form))
        return;
    enum attribute name = attribute_of(code);
    if (name >= AT_TYPE || name == AT_SIBLING)
        return;
    if (!access_reads_form(form)) {
        reading_fail(reading, "this version of libdwarf misreads one of its forms");
    } else if (read_value(attribute, &form, &die->values[name])) {
        die->forms[name] = form;
        die->present |= 1ULL << name;
    }
}

static bool convert(struct unit *unit, Dwarf_Die from, struct die *die, struct reading *reading) {
    Dwarf_Debug debug = access_enter(unit->file, reading);
    Dwarf_Half tag;
    Dwarf_Off offset;
    Dwarf_Attribute *attributes;
    Dwarf_Signed count;
    if (!DWARF_TRY(dwarf_tag, from, &tag) || !DWARF_TRY(dwarf_dieoffset, from, &offset))
        return false;
    *die = (struct die){unit, offset, tag};
    if (!DWARF_TRY(dwarf_attrlist, from, &attributes, &count))
        return true;
    for (Dwarf_Signed i = 0; i < count; i++) {
        add_attribute(attributes[i], die, reading);
        dwarf_dealloc_attribute(attributes[i]);
    }
    dwarf_dealloc(debug, attributes, DW_DLA_LIST);
    return true;
}

static bool read_die(struct die_place place, struct die *die, struct reading *reading) {
    Dwarf_Die found = die_at(place.unit, place.offset, reading);
    if (!found)
        return false;
    bool is_read = convert(place.unit, found, die, reading);
    dwarf_dealloc_die(found);
    return is_read;
}

struct walk {
    struct unit *unit;
    die_visitor *visit;
    void *context;
    struct reading *reading;
    struct die last;
};

static void walk_children(struct walk *walk, Dwarf_Die parent, unsigned depth) {
    Dwarf_Die die = NULL;
    access_enter(walk->unit->file, walk->reading);
    if (depth > MAX_NESTING || !DWARF_TRY(dwarf_child, parent, &die))
        return;
    while (die) {
        /* Damaged sibling links could lead back, and so never end. */
        Dwarf_Off offset = 0;
        bool advances = DWARF_TRY(dwarf_dieoffset, die, &offset) && offset > walk->last.offset &&
                        convert(walk->unit, die, &walk->last, walk->reading);
        if (advances && die_may_hold_code(walk->last.tag, walk->last.present) &&
            walk->visit(walk->context, &walk->last, depth))
            walk_children(walk, die, depth + 1);
        Dwarf_Die next = NULL;
        Dwarf_Debug debug = access_enter(walk->unit->file, walk->reading);
        if (!advances || !DWARF_TRY(dwarf_siblingof_b, debug, die, true, &next))
            next = NULL;
        dwarf_dealloc_die(die);
        die = next;
    }
}

static void walk_unit(struct unit *unit, die_visitor *visit, void *context,
                      struct reading *reading) {
    Dwarf_Die root = die_at(unit, unit->root, reading);
    if (!root)
        return;
    walk_children(&(struct walk){unit, visit, context, reading}, root, 1);
    dwarf_dealloc_die(root);
}

static void add_range_list(Dwarf_Attribute attribute, Dwarf_Half form, Dwarf_Unsigned value,
                           struct address_set *spans) {
    Dwarf_Rnglists_Head head;
    Dwarf_Unsigned count, offset, raw_start, raw_end, start, end;
    if (!DWARF_TRY(dwarf_rnglists_get_rle_head, attribute, form, value, &head, &count, &offset))
        return;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned size, kind;
        Dwarf_Bool unavailable = false;
        if (DWARF_TRY(dwarf_get_rnglists_entry_fields_a, head, i, &size, &kind, &raw_start,
                      &raw_end, &unavailable, &start, &end) &&
            !unavailable && kind != DW_RLE_end_of_list && kind != DW_RLE_base_address &&
            kind != DW_RLE_base_addressx)
            vec_push(spans, (struct address_span){start, end});
    }
    dwarf_dealloc_rnglists_head(head);
}

static void read_ranges(const struct die *die, struct address_set *spans, struct reading *reading) {
    Dwarf_Die found = die_at(die->unit, die->offset, reading);
    Dwarf_Attribute attribute;
    if (!found)
        return;
    if (die->unit->version < 5) {
        access_old_ranges(found, die_number(die, AT_RANGES), die->unit->base, spans);
    } else if (DWARF_TRY(dwarf_attr, found, DW_AT_ranges, &attribute)) {
        add_range_list(attribute, die->forms[AT_RANGES], die_number(die, AT_RANGES), spans);
        dwarf_dealloc_attribute(attribute);
    }
    dwarf_dealloc_die(found);
}

static Dwarf_Line_Context open_table(const struct unit *unit, Dwarf_Unsigned *version,
                                     struct reading *reading) {
    Dwarf_Die root = die_at(unit, unit->root, reading);
    Dwarf_Small table_count;
    Dwarf_Line_Context table = NULL;
    if (!root)
        return NULL;
    bool is_open = DWARF_TRY(dwarf_srclines_b, root, version, &table_count, &table);
    dwarf_dealloc_die(root);
    return is_open ? table : NULL;
}

static void read_files(const struct unit *unit, struct file_entries *files,
                       struct reading *reading) {
    Dwarf_Unsigned version, folder, time, size;
    Dwarf_Signed first = 0, count, end = 0;
    Dwarf_Line_Context table = open_table(unit, &version, reading);
    if (!table)
        return;
    DWARF_TRY(dwarf_srclines_files_indexes, table, &first, &count, &end);
    files->first = (uint64_t)first;
    for (Dwarf_Signed number = first; number < end; number++) {
        const char *name;
        Dwarf_Form_Data16 *md5 = NULL;
        struct file_entry file = {0};
        if (DWARF_TRY(dwarf_srclines_files_data_b, table, number, &name, &folder, &time, &size,
                      &md5))
            file = (struct file_entry){intern(name),
                                       intern(access_line_folder(table, version, folder)), !folder,
                                       md5 != NULL};
        if (file.has_md5)
            memcpy(file.md5, md5->fd_data, sizeof file.md5);
        vec_push(files, file);
    }
    dwarf_srclines_dealloc_b(table);
}

static struct table_row row_of(Dwarf_Line line, bool has_default_file) {
    Dwarf_Unsigned address = 0, number = 0, file = 1, column = 0, discriminator = 0, isa;
    Dwarf_Bool is_statement = false, ends = false, unused;
    DWARF_TRY(dwarf_lineaddr, line, &address);
    DWARF_TRY(dwarf_lineno, line, &number);
    if (!has_default_file)
        DWARF_TRY(dwarf_line_srcfileno, line, &file);
    DWARF_TRY(dwarf_lineoff_b, line, &column);
    DWARF_TRY(dwarf_prologue_end_etc, line, &unused, &unused, &isa, &discriminator);
    DWARF_TRY(dwarf_linebeginstatement, line, &is_statement);
    DWARF_TRY(dwarf_lineendsequence, line, &ends);
    return (struct table_row){address,      file, number, (uint32_t)column, (uint32_t)discriminator,
                              is_statement, ends};
}

static void read_rows(const struct unit *unit, struct table_rows *rows, struct reading *reading) {
    Dwarf_Unsigned version;
    Dwarf_Line *lines;
    Dwarf_Signed count;
    Dwarf_Line_Context table = open_table(unit, &version, reading);
    if (!table)
        return;
    if (DWARF_TRY(dwarf_srclines_from_linecontext, table, &lines, &count) && count > 0) {
        bool *has_default_file = memory_zeroed((size_t)count, sizeof(bool));
        if (version == 5)
            find_default_file_rows(
                bytes_slice(unit->file->sections[DEBUG_LINE], unit->stmt_list, UINT64_MAX),
                has_default_file, (size_t)count);
        for (Dwarf_Signed i = 0; i < count; i++)
            vec_push(rows, row_of(lines[i], has_default_file[i]));
        free(has_default_file);
    }
    dwarf_srclines_dealloc_b(table);
}

const struct dwarf_engine library_engine = {read_die, walk_unit, read_ranges, read_files,
                                            read_rows};

void library_close(struct dwarf_file *file) {
    access_close(file);
}
