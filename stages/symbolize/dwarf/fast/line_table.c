/* The header and the program of a line table: DWARF 5, 6.2. */
#include "stages/symbolize/dwarf/fast/parts.h"

#define BAD_HEADER "the header of a line table is invalid"

struct line_header {
    struct unit unit; /* with the table's own version and sizes */
    uint8_t minimum_instruction_length, line_range, opcode_base;
    int8_t line_base;
    bool default_is_stmt;
    struct bytes standard_opcode_lengths;
    struct cursor names, program;
};

static bool read_header(const struct unit *unit, struct line_header *header,
                        struct reading *reading) {
    struct cursor rest = section_from(unit->file, DEBUG_LINE, unit->stmt_list);
    header->unit = *unit;
    struct cursor table = cursor_contribution(&rest, &header->unit.offset_size);
    uint16_t version = cursor_u16(&table);
    if (table.overrun || version < 2 || version > 5) {
        reading_fail(reading, BAD_HEADER);
        return false;
    }
    header->unit.version = (uint8_t)version;
    cursor_take(&table, version >= 5 ? 2 : 0); /* address_size, segment_selector_size */
    struct cursor fields =
        cursor_over(cursor_take(&table, cursor_number(&table, header->unit.offset_size)));
    header->minimum_instruction_length = cursor_u8(&fields);
    uint8_t maximum_operations_per_instruction = version >= 4 ? cursor_u8(&fields) : 1;
    if (maximum_operations_per_instruction > 1) {
        reading_decline(reading);
        return false;
    }
    header->default_is_stmt = cursor_u8(&fields);
    header->line_base = (int8_t)cursor_u8(&fields);
    header->line_range = cursor_u8(&fields);
    header->opcode_base = cursor_u8(&fields);
    header->standard_opcode_lengths = cursor_take(&fields, header->opcode_base - 1ULL);
    header->names = fields;
    header->program = table;
    if (fields.overrun || !header->line_range)
        reading_fail(reading, BAD_HEADER);
    return !fields.overrun && header->line_range;
}

static void put_in_folder(struct file_entry *file, const struct file_entries *folders,
                          uint64_t number) {
    file->is_in_build_folder = !number;
    if (number - folders->first < folders->count)
        file->folder = folders->items[number - folders->first].name;
}

static void read_old_names(struct cursor *names, struct file_entries *folders,
                           struct file_entries *files) {
    folders->first = files->first = 1;
    for (struct bytes name; (name = cursor_string(names)).size && !names->overrun;)
        vec_push(folders, (struct file_entry){(const char *)name.data});
    for (struct bytes name; (name = cursor_string(names)).size && !names->overrun;) {
        vec_push(files, (struct file_entry){(const char *)name.data});
        put_in_folder(vec_last(files), folders, take_uleb(names));
        take_uleb(names); /* its time */
        take_uleb(names); /* its size */
    }
}

static void read_entries(struct line_header *header, const struct file_entries *folders,
                         struct file_entries *entries, struct reading *reading) {
    struct cursor *names = &header->names;
    struct {
        uint64_t content, form;
        enum encoding encoding;
    } fields[UINT8_MAX];
    unsigned field_count = cursor_u8(names);
    for (unsigned i = 0; i < field_count; i++) {
        fields[i].content = take_uleb(names);
        fields[i].form = take_uleb(names);
        fields[i].encoding = encoding_of(fields[i].form, &header->unit);
        names->overrun |= !fields[i].encoding || fields[i].encoding == ENCODING_UNKNOWN;
    }
    for (uint64_t left = take_uleb(names); left && field_count && !names->overrun; left--) {
        struct file_entry entry = {0};
        uint64_t folder = 0;
        for (unsigned i = 0; i < field_count; i++) {
            const uint8_t *start = names->next;
            union form_value value = take_value(names, fields[i].encoding);
            if (names->overrun)
                return;
            if (fields[i].content == DW_LNCT_path)
                entry.name = form_string(&header->unit, (unsigned)fields[i].form, value, reading);
            if (fields[i].content == DW_LNCT_directory_index)
                folder = value.number;
            if (fields[i].content == DW_LNCT_MD5 && fields[i].form == DW_FORM_data16) {
                entry.has_md5 = true;
                memcpy(entry.md5, start, sizeof entry.md5);
            }
        }
        put_in_folder(&entry, folders, folder);
        vec_push(entries, entry);
    }
}

void fast_read_files(const struct unit *unit, struct file_entries *files, struct reading *reading) {
    struct line_header header;
    struct file_entries folders = {0};
    if (!read_header(unit, &header, reading))
        return;
    if (header.unit.version < 5) {
        read_old_names(&header.names, &folders, files);
    } else {
        read_entries(&header, &(struct file_entries){0}, &folders, reading);
        read_entries(&header, &folders, files, reading);
    }
    if (header.names.overrun)
        reading_fail(reading, BAD_HEADER);
    vec_free(&folders);
}

static inline void add_row(struct table_rows *rows, struct table_row *row) {
    vec_push(rows, *row);
    row->discriminator = 0;
}

/* Returns whether it ends a sequence. */
static inline bool run_extended(struct cursor operands, struct table_row *row,
                                struct reading *reading) {
    uint8_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_set_address && operands.left)
        row->address = cursor_number(&operands, (unsigned)min_u64(operands.left, 8));
    else if (opcode == DW_LNE_set_discriminator)
        row->discriminator = (uint32_t)take_uleb(&operands);
    else if (opcode == DW_LNE_define_file)
        reading_decline(reading);
    return opcode == DW_LNE_end_sequence;
}

static inline void skip_operands(struct cursor *program, struct bytes lengths, unsigned opcode) {
    for (unsigned i = 0; opcode - 1 < lengths.size && i < lengths.data[opcode - 1]; i++)
        take_uleb(program);
}

void fast_read_rows(const struct unit *unit, struct table_rows *rows, struct reading *reading) {
    struct line_header header;
    if (!read_header(unit, &header, reading))
        return;
    const struct table_row initial = {.file = 1, .line = 1, .is_statement = header.default_is_stmt};
    struct table_row row = initial;
    struct cursor program = header.program;
    uint64_t width = header.minimum_instruction_length;
    while (program.left) {
        unsigned opcode = cursor_u8(&program);
        if (opcode >= header.opcode_base) {
            opcode -= header.opcode_base;
            row.address += width * (opcode / header.line_range);
            row.line += (uint64_t)(header.line_base + (int)(opcode % header.line_range));
            add_row(rows, &row);
            continue;
        }
        switch (opcode) {
        case 0:
            if (run_extended(cursor_over(cursor_take(&program, take_uleb(&program))), &row,
                             reading)) {
                row.ends_sequence = true;
                add_row(rows, &row);
                row = initial;
            }
            break;
        case DW_LNS_copy:
            add_row(rows, &row);
            break;
        case DW_LNS_advance_pc:
            row.address += width * take_uleb(&program);
            break;
        case DW_LNS_advance_line:
            row.line += cursor_signed_varint(&program);
            break;
        case DW_LNS_set_file:
            row.file = take_uleb(&program);
            break;
        case DW_LNS_set_column:
            row.column = (uint32_t)take_uleb(&program);
            break;
        case DW_LNS_negate_stmt:
            row.is_statement = !row.is_statement;
            break;
        case DW_LNS_const_add_pc:
            row.address += width * ((255U - header.opcode_base) / header.line_range);
            break;
        case DW_LNS_fixed_advance_pc:
            row.address += cursor_u16(&program);
            break;
        default:
            skip_operands(&program, header.standard_opcode_lengths, opcode);
        }
    }
    if (program.overrun || (rows->count && !vec_last(rows)->ends_sequence))
        reading_fail(reading, "a line table is cut short");
}
