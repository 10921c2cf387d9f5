/* Runs an unwind program up to an address. It has no jumps, so it ends. */
#include "stages/decode/unwind/cfi.h"

enum operation {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    IN_REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    FRAME,
    FRAME_REGISTER,
    FRAME_OFFSET,
    FRAME_EXPRESSION,
    AT_EXPRESSION,
    OFFSET_SIGNED,
    FRAME_SIGNED,
    FRAME_OFFSET_SIGNED,
    VALUE_OFFSET,
    VALUE_OFFSET_SIGNED,
    VALUE_EXPRESSION,
    NEGATE_SIGNING_WITH_PC = 0x2c,
    NEGATE_SIGNING,
    ARGUMENTS_SIZE,
    /* These hold an operand in their low six bits. */
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum {
    OPERAND_MASK = 0x3f,
    MOST_REMEMBERED = 8,
    LONGEST_PROGRAM = 1 << 18,
    LONGEST_EXPRESSION = 256
};

struct machine {
    const struct cfi_common *common;
    struct cursor program;
    uint64_t location;
    struct unwind_row row, initial, remembered[MOST_REMEMBERED];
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

static void change_register(struct machine *machine, unsigned operation) {
    struct cursor *program = &machine->program;
    uint64_t number = cursor_varint(program), unit = machine->common->data_unit;
    if (operation == OFFSET_EXTENDED || operation == VALUE_OFFSET) {
        set_rule(machine, number, operation == VALUE_OFFSET ? RECOVER_OFFSET : RECOVER_AT_OFFSET,
                 cursor_varint(program) * unit);
    } else if (operation == OFFSET_SIGNED || operation == VALUE_OFFSET_SIGNED) {
        set_rule(machine, number, operation == OFFSET_SIGNED ? RECOVER_AT_OFFSET : RECOVER_OFFSET,
                 cursor_signed_varint(program) * unit);
    } else if (operation == AT_EXPRESSION || operation == VALUE_EXPRESSION) {
        struct bytes expression = take_expression(program);
        set_rule(machine, number,
                 operation == AT_EXPRESSION ? RECOVER_AT_EXPRESSION : RECOVER_EXPRESSION,
                 expression.size);
        if (number < REGISTER_COUNT)
            machine->row.rules[number].expression = expression.data;
    } else if (operation == IN_REGISTER) {
        set_rule(machine, number, RECOVER_REGISTER, cursor_varint(program));
    } else if (operation == RESTORE_EXTENDED) {
        restore_rule(machine, number);
    } else {
        set_rule(machine, number, operation == UNDEFINED ? RECOVER_NEVER : RECOVER_SAME, 0);
    }
}

static void change_frame(struct machine *machine, unsigned operation) {
    struct cursor *program = &machine->program;
    struct unwind_row *row = &machine->row;
    row->frame_expression =
        operation == FRAME_EXPRESSION ? take_expression(program) : (struct bytes){0};
    if (operation == FRAME || operation == FRAME_SIGNED || operation == FRAME_REGISTER)
        row->frame_register = cursor_varint(program);
    if (operation == FRAME || operation == FRAME_OFFSET)
        row->frame_offset = cursor_varint(program);
    if (operation == FRAME_SIGNED || operation == FRAME_OFFSET_SIGNED)
        row->frame_offset = cursor_signed_varint(program) * machine->common->data_unit;
}

static void advance(struct machine *machine, uint64_t units) {
    machine->location = span_end(machine->location, units * machine->common->code_unit);
}

static bool run_plain(struct machine *machine, unsigned operation) {
    struct cursor *program = &machine->program;
    switch (operation) {
    case NOP:
    case NEGATE_SIGNING: /* every return address is stripped */
    case NEGATE_SIGNING_WITH_PC:
        return true;
    case ARGUMENTS_SIZE:
        cursor_varint(program);
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        advance(machine, operation == ADVANCE_1   ? cursor_u8(program)
                         : operation == ADVANCE_2 ? cursor_u16(program)
                                                  : cursor_u32(program));
        return true;
    case REMEMBER_STATE:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case RESTORE_STATE:
        if (!machine->depth)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case FRAME ... FRAME_EXPRESSION:
    case FRAME_SIGNED:
    case FRAME_OFFSET_SIGNED:
        change_frame(machine, operation);
        return true;
    case OFFSET_EXTENDED ... IN_REGISTER:
    case AT_EXPRESSION:
    case OFFSET_SIGNED:
    case VALUE_OFFSET ... VALUE_EXPRESSION:
        change_register(machine, operation);
        return true;
    default:
        return false;
    }
}

static bool run(struct machine *machine, struct bytes program, uint64_t address) {
    machine->program = cursor_over(program);
    while (machine->program.left && machine->location <= address) {
        unsigned operation = cursor_u8(&machine->program), operand = operation & OPERAND_MASK;
        if (operation >= RESTORE)
            restore_rule(machine, operand);
        else if (operation >= OFFSET)
            set_rule(machine, operand, RECOVER_AT_OFFSET,
                     cursor_varint(&machine->program) * machine->common->data_unit);
        else if (operation >= ADVANCE)
            advance(machine, operand);
        else if (!run_plain(machine, operation))
            return false;
    }
    return !machine->program.overrun;
}

bool cfi_row_at(const struct cfi *cfi, const struct cfi_entry *entry, uint64_t address,
                struct unwind_row *row) {
    const struct cfi_common *common = &cfi->commons.items[entry->common];
    struct machine machine = {common, .location = entry->start,
                              .row = {.frame_register = REGISTER_SP,
                                      .return_register = (uint8_t)common->return_register}};
    if (entry->program.size > LONGEST_PROGRAM || !run(&machine, common->program, address))
        return false;
    machine.initial = machine.row;
    bool ok = run(&machine, entry->program, address);
    *row = machine.row;
    return ok;
}
