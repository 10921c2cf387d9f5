/* Runs call frame instructions (DWARF 5, section 6.4.2) up to an address. They have no jumps, so
 * they end. */
#include "stages/decode/unwind/cfi_program.h"

#include <libdwarf/dwarf.h>

/* From AADWARF64, and newer than dwarf.h. */
enum { CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c };

enum {
    OPERAND_MASK = 0x3f, /* of DW_CFA_advance_loc, DW_CFA_offset and DW_CFA_restore */
    MOST_REMEMBERED = 8,
    LONGEST_PROGRAM = 1 << 18,
    LONGEST_EXPRESSION = 256
};

struct machine {
    const struct cfi_cie *cie;
    struct cursor program;
    uint64_t location; /* `row` holds from this address on */
    struct unwind_row row;
    struct unwind_row initial;                     /* valid once the CIE's instructions have run */
    struct unwind_row remembered[MOST_REMEMBERED]; /* the first `depth` are valid */
    size_t depth;
};

/* Rules for vector registers are read and dropped. */
static void set_rule(struct machine *machine, uint64_t number, enum recovery how, uint64_t value) {
    if (number < REGISTER_COUNT)
        machine->row.rules[number] =
            (struct register_rule){.value = (int32_t)value, .how = (uint8_t)how};
}

static void restore_rule(struct machine *machine, uint64_t number) {
    if (number < REGISTER_COUNT)
        machine->row.rules[number] = machine->initial.rules[number];
}

static struct bytes take_expression(struct cursor *program) {
    uint64_t size = cursor_varint(program);
    return cursor_take(program, size && size <= LONGEST_EXPRESSION ? size : UINT64_MAX);
}

static void change_register(struct machine *machine, unsigned opcode) {
    struct cursor *program = &machine->program;
    uint64_t number = cursor_varint(program), factor = machine->cie->data_alignment_factor;
    if (opcode == DW_CFA_offset_extended || opcode == DW_CFA_val_offset) {
        set_rule(machine, number, opcode == DW_CFA_val_offset ? RECOVER_VAL_OFFSET : RECOVER_OFFSET,
                 cursor_varint(program) * factor);
    } else if (opcode == DW_CFA_offset_extended_sf || opcode == DW_CFA_val_offset_sf) {
        set_rule(machine, number,
                 opcode == DW_CFA_offset_extended_sf ? RECOVER_OFFSET : RECOVER_VAL_OFFSET,
                 cursor_signed_varint(program) * factor);
    } else if (opcode == DW_CFA_expression || opcode == DW_CFA_val_expression) {
        struct bytes expression = take_expression(program);
        set_rule(machine, number,
                 opcode == DW_CFA_expression ? RECOVER_EXPRESSION : RECOVER_VAL_EXPRESSION,
                 expression.size);
        if (number < REGISTER_COUNT)
            machine->row.rules[number].expression = expression.data;
    } else if (opcode == DW_CFA_register) {
        set_rule(machine, number, RECOVER_REGISTER, cursor_varint(program));
    } else if (opcode == DW_CFA_restore_extended) {
        restore_rule(machine, number);
    } else {
        set_rule(machine, number,
                 opcode == DW_CFA_undefined ? RECOVER_UNDEFINED : RECOVER_SAME_VALUE, 0);
    }
}

static void define_cfa(struct machine *machine, unsigned opcode) {
    struct cursor *program = &machine->program;
    struct unwind_row *row = &machine->row;
    row->cfa_expression =
        opcode == DW_CFA_def_cfa_expression ? take_expression(program) : (struct bytes){0};
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
        opcode == DW_CFA_def_cfa_register)
        row->cfa_register = cursor_varint(program);
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        row->cfa_offset = cursor_varint(program);
    if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
        row->cfa_offset = cursor_signed_varint(program) * machine->cie->data_alignment_factor;
}

static void advance(struct machine *machine, uint64_t delta) {
    machine->location = span_end(machine->location, delta * machine->cie->code_alignment_factor);
}

static bool run_extended(struct machine *machine, unsigned opcode) {
    struct cursor *program = &machine->program;
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped */
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        return true;
    case DW_CFA_GNU_args_size:
        cursor_varint(program);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, opcode == DW_CFA_advance_loc1   ? cursor_u8(program)
                         : opcode == DW_CFA_advance_loc2 ? cursor_u16(program)
                                                         : cursor_u32(program));
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case DW_CFA_restore_state:
        if (!machine->depth)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_expression:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_offset_sf:
        define_cfa(machine, opcode);
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_register:
    case DW_CFA_expression:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
    case DW_CFA_val_expression:
        change_register(machine, opcode);
        return true;
    default:
        return false;
    }
}

static bool run(struct machine *machine, struct bytes program, uint64_t address) {
    machine->program = cursor_over(program);
    while (machine->program.left && machine->location <= address) {
        unsigned opcode = cursor_u8(&machine->program), operand = opcode & OPERAND_MASK;
        if (opcode >= DW_CFA_restore)
            restore_rule(machine, operand);
        else if (opcode >= DW_CFA_offset)
            set_rule(machine, operand, RECOVER_OFFSET,
                     cursor_varint(&machine->program) * machine->cie->data_alignment_factor);
        else if (opcode >= DW_CFA_advance_loc)
            advance(machine, operand);
        else if (!run_extended(machine, opcode))
            return false;
    }
    return !machine->program.overrun;
}

bool cfi_row_at(const struct cfi *cfi, const struct cfi_entry *entry, uint64_t address,
                struct unwind_row *row) {
    const struct cfi_cie *cie = &cfi->cies.items[entry->cie];
    struct machine machine = {
        cie, .location = entry->start,
        .row = {.cfa_register = REGISTER_SP, .return_register = (uint8_t)cie->return_register}};
    if (cie->return_register >= REGISTER_COUNT || entry->program.size > LONGEST_PROGRAM ||
        !run(&machine, cie->program, address))
        return false;
    machine.initial = machine.row;
    bool ok = run(&machine, entry->program, address);
    *row = machine.row;
    return ok;
}
