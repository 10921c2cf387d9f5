#include "stages/decode/unwind/registers.h"

#include "stages/decode/unwind/cfi.h"

enum { SAMPLED_PC = 32, EXPRESSION_DEPTH = 16 };
/* After a siginfo_t, the start of a ucontext_t, and the fault address. */
enum { SIGNAL_FRAME_REGISTERS = 128 + 176 + 8 };

enum operation {
    OP_DEREF = 0x06,
    OP_CONST_1U = 0x08,
    OP_CONST_1S,
    OP_CONST_2U,
    OP_CONST_2S,
    OP_CONST_4U,
    OP_CONST_4S,
    OP_CONST_8U,
    OP_CONST_8S,
    OP_CONST_U,
    OP_CONST_S,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_CONST,
    OP_SHL,
    OP_LITERAL_0 = 0x30,
    OP_LITERAL_31 = 0x4f,
    OP_REGISTER_0 = 0x70,
    OP_REGISTER_31 = 0x8f,
    OP_REGISTER = 0x92,
};

/* A failed read gives 0 and sets `failure`, which stays set. */
struct reader {
    const struct registers *registers;
    enum unwinding failure;
};

static uint64_t give_up(struct reader *reader, enum unwinding failure) {
    if (reader->failure == UNWOUND)
        reader->failure = failure;
    return 0;
}

static uint64_t read_register(struct reader *reader, uint64_t number) {
    const struct registers *registers = reader->registers;
    if (number == REGISTER_VG && registers->vector_granules)
        return registers->vector_granules;
    return number < REGISTER_COUNT && registers->known >> number & 1
               ? registers->values[number]
               : give_up(reader, UNWIND_BEYOND_COPY);
}

static uint64_t read_stack(struct reader *reader, uint64_t address) {
    const struct registers *registers = reader->registers;
    if (address < registers->stack_address)
        return give_up(reader, UNWIND_DAMAGED);
    struct bytes word = bytes_slice(registers->stack, address - registers->stack_address, 8);
    return word.size == 8 ? load_u64(word.data) : give_up(reader, UNWIND_BEYOND_COPY);
}

static uint64_t read_operand(struct reader *reader, unsigned operation, struct cursor *code) {
    switch (operation) {
    case OP_CONST_1U:
        return cursor_u8(code);
    case OP_CONST_1S:
        return (uint64_t)(int8_t)cursor_u8(code);
    case OP_CONST_2U:
        return cursor_u16(code);
    case OP_CONST_2S:
        return (uint64_t)(int16_t)cursor_u16(code);
    case OP_CONST_4U:
        return cursor_u32(code);
    case OP_CONST_4S:
        return (uint64_t)(int32_t)cursor_u32(code);
    case OP_CONST_8U:
    case OP_CONST_8S:
        return cursor_u64(code);
    case OP_CONST_U:
        return cursor_varint(code);
    case OP_CONST_S:
        return cursor_signed_varint(code);
    case OP_LITERAL_0 ... OP_LITERAL_31:
        return operation - OP_LITERAL_0;
    case OP_REGISTER_0 ... OP_REGISTER_31:
    case OP_REGISTER: {
        uint64_t base = read_register(reader, operation == OP_REGISTER ? cursor_varint(code)
                                                                       : operation - OP_REGISTER_0);
        return base + cursor_signed_varint(code);
    }
    default:
        return give_up(reader, UNWIND_DAMAGED);
    }
}

static bool combine(unsigned operation, uint64_t *left, uint64_t right) {
    if (operation == OP_AND)
        *left &= right;
    else if (operation == OP_MINUS)
        *left -= right;
    else if (operation == OP_MUL)
        *left *= right;
    else if (operation == OP_PLUS)
        *left += right;
    else if (operation == OP_SHL)
        *left <<= right & 63;
    else
        return false;
    return true;
}

/* The DWARF expressions that compilers write for SVE and realigned frames. None has a jump. */
static uint64_t evaluate(struct reader *reader, struct bytes expression, uint64_t first) {
    uint64_t stack[EXPRESSION_DEPTH] = {first};
    size_t top = 0;
    struct cursor code = cursor_over(expression);
    while (code.left && top + 1 < EXPRESSION_DEPTH) {
        unsigned operation = cursor_u8(&code);
        if (operation == OP_DEREF)
            stack[top] = read_stack(reader, stack[top]);
        else if (operation == OP_PLUS_CONST)
            stack[top] += cursor_varint(&code);
        else if (top && combine(operation, &stack[top - 1], stack[top]))
            top--;
        else
            stack[++top] = read_operand(reader, operation, &code);
    }
    return code.left || code.overrun ? give_up(reader, UNWIND_DAMAGED) : stack[top];
}

static uint64_t recover(struct reader *reader, const struct register_rule *rule, uint64_t frame) {
    if (rule->how == RECOVER_NEVER)
        return give_up(reader, UNWOUND_ALL);
    if (rule->how == RECOVER_REGISTER)
        return read_register(reader, (uint64_t)rule->value);
    uint64_t value =
        rule->expression
            ? evaluate(reader, (struct bytes){rule->expression, (size_t)rule->value}, frame)
            : frame + (uint64_t)rule->value;
    return rule->how == RECOVER_OFFSET || rule->how == RECOVER_EXPRESSION
               ? value
               : read_stack(reader, value);
}

void registers_load(struct registers *registers, uint64_t mask, struct bytes packed,
                    struct bytes stack) {
    *registers = (struct registers){.stack = stack};
    for (struct cursor words = cursor_over(packed); mask && words.left >= 8; mask &= mask - 1) {
        int number = __builtin_ctzll(mask);
        uint64_t value = cursor_u64(&words);
        if (number < REGISTER_COUNT) {
            registers->values[number] = value;
            registers->known |= 1U << number;
        } else if (number == SAMPLED_PC) {
            registers->pc = value;
        } else if (number == REGISTER_VG) {
            registers->vector_granules = value;
        }
    }
    registers->stack_address = registers->values[REGISTER_SP];
}

enum unwinding registers_unwind(struct registers *registers, const struct unwind_row *row) {
    if (row->rules[row->return_register].how == RECOVER_NEVER)
        return UNWOUND_ALL;
    const struct registers callee = *registers;
    struct reader reader = {&callee};
    uint64_t frame = row->frame_expression.size
                         ? evaluate(&reader, row->frame_expression, 0)
                         : read_register(&reader, row->frame_register) + row->frame_offset;
    if (reader.failure != UNWOUND)
        return reader.failure;
    if (frame < callee.values[REGISTER_SP])
        return UNWIND_DAMAGED;
    /* The table of glibc's lazy binder leaves out the two words that the PLT pushed. */
    const struct register_rule *link = &row->rules[row->return_register];
    bool is_above = link->how == RECOVER_AT_OFFSET && link->value >= 0;
    registers->values[REGISTER_SP] = frame + (is_above ? (uint64_t)link->value + 8 : 0);
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (row->rules[number].how == RECOVER_SAME)
            continue;
        struct reader attempt = {&callee};
        uint64_t value = recover(&attempt, &row->rules[number], frame);
        /* A slot below SP has been popped, in an epilogue that the table does not describe. */
        if (attempt.failure == UNWIND_DAMAGED && row->rules[number].how == RECOVER_AT_OFFSET)
            continue;
        registers->values[number] = value;
        registers->known =
            (registers->known & ~(1U << number)) | (uint32_t)(attempt.failure == UNWOUND) << number;
    }
    reader.registers = registers;
    registers->pc = read_register(&reader, row->return_register);
    return reader.failure;
}

enum unwinding registers_leave_signal(struct registers *registers) {
    struct reader reader = {registers};
    uint64_t saved = read_register(&reader, REGISTER_SP) + SIGNAL_FRAME_REGISTERS;
    for (unsigned number = 0; number < REGISTER_COUNT; number++, saved += 8)
        registers->values[number] = read_stack(&reader, saved);
    registers->pc = read_stack(&reader, saved);
    registers->known = UINT32_MAX;
    return reader.failure;
}
