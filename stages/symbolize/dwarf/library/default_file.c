#include "stages/symbolize/dwarf/library/default_file.h"

#include <libdwarf/dwarf.h>

/* Returns the opcodes, and how many operands each standard one has. */
static struct cursor skip_header(struct bytes table, struct bytes *operand_counts) {
    struct cursor rest = cursor_over(table);
    uint64_t size = cursor_u32(&rest);
    bool is_64_bit = size == UINT32_MAX;
    struct cursor unit = cursor_over(cursor_take(&rest, is_64_bit ? cursor_u64(&rest) : size));
    cursor_take(&unit, 4); /* the version, and the sizes of an address and a segment */
    struct cursor header =
        cursor_over(cursor_take(&unit, is_64_bit ? cursor_u64(&unit) : cursor_u32(&unit)));
    cursor_take(&header, 5); /* what the special opcodes mean */
    uint8_t first_special = cursor_u8(&header);
    *operand_counts = cursor_take(&header, first_special ? first_special - 1U : 0);
    return unit;
}

void find_default_file_rows(struct bytes table, bool *is_default, size_t count) {
    struct bytes operand_counts;
    struct cursor program = skip_header(table, &operand_counts);
    bool has_file = false;
    for (size_t row = 0; row < count && program.left;) {
        uint8_t opcode = cursor_u8(&program);
        if (opcode > operand_counts.size || opcode == DW_LNS_copy) {
            is_default[row++] = !has_file;
        } else if (opcode == 0) {
            struct bytes extended = cursor_take(&program, cursor_varint(&program));
            if (extended.size && extended.data[0] == DW_LNE_end_sequence) {
                row++;
                has_file = false;
            }
        } else if (opcode == DW_LNS_fixed_advance_pc) {
            cursor_u16(&program);
        } else {
            has_file |= opcode == DW_LNS_set_file;
            for (unsigned i = 0; i < operand_counts.data[opcode - 1]; i++)
                cursor_varint(&program);
        }
    }
}
