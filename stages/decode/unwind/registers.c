/* Expressions are those of DWARF 5, section 2.5. */
#include "stages/decode/unwind/registers.h"

#include "pipeline/image/cfi.h"

#include <libdwarf/dwarf.h>

/* perf numbers the other registers as DWARF does. */
enum { PERF_REG_ARM64_PC = 32 };
enum { EXPRESSION_DEPTH = 16 };
/* In Linux's arm64 signal frame, the registers follow a siginfo_t, the part of a ucontext_t before
 * uc_mcontext, and the fault address. */
enum {
    SIGINFO_SIZE = 128,
    UC_MCONTEXT_OFFSET = 176,
    SIGNAL_FRAME_REGISTERS = SIGINFO_SIZE + UC_MCONTEXT_OFFSET + sizeof(uint64_t),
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

static uint64_t read_operand(struct reader *reader, unsigned opcode, struct cursor *code) {
    switch (opcode) {
    case DW_OP_const1u:
        return cursor_u8(code);
    case DW_OP_const1s:
        return (uint64_t)(int8_t)cursor_u8(code);
    case DW_OP_const2u:
        return cursor_u16(code);
    case DW_OP_const2s:
        return (uint64_t)(int16_t)cursor_u16(code);
    case DW_OP_const4u:
        return cursor_u32(code);
    case DW_OP_const4s:
        return (uint64_t)(int32_t)cursor_u32(code);
    case DW_OP_const8u:
    case DW_OP_const8s:
        return cursor_u64(code);
    case DW_OP_constu:
        return cursor_varint(code);
    case DW_OP_consts:
        return cursor_signed_varint(code);
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_breg0 ... DW_OP_breg31:
    case DW_OP_bregx: {
        uint64_t base = read_register(reader, opcode == DW_OP_bregx ? cursor_varint(code)
                                                                    : opcode - DW_OP_breg0);
        return base + cursor_signed_varint(code);
    }
    default:
        return give_up(reader, UNWIND_DAMAGED);
    }
}

static bool combine(unsigned opcode, uint64_t *left, uint64_t right) {
    if (opcode == DW_OP_and)
        *left &= right;
    else if (opcode == DW_OP_minus)
        *left -= right;
    else if (opcode == DW_OP_mul)
        *left *= right;
    else if (opcode == DW_OP_plus)
        *left += right;
    else if (opcode == DW_OP_shl)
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
        unsigned opcode = cursor_u8(&code);
        if (opcode == DW_OP_deref)
            stack[top] = read_stack(reader, stack[top]);
        else if (opcode == DW_OP_plus_uconst)
            stack[top] += cursor_varint(&code);
        else if (top && combine(opcode, &stack[top - 1], stack[top]))
            top--;
        else
            stack[++top] = read_operand(reader, opcode, &code);
    }
    return code.left || code.overrun ? give_up(reader, UNWIND_DAMAGED) : stack[top];
}

static uint64_t recover(struct reader *reader, const struct register_rule *rule, uint64_t cfa) {
    if (rule->how == RECOVER_UNDEFINED)
        return give_up(reader, UNWOUND_ALL);
    if (rule->how == RECOVER_REGISTER)
        return read_register(reader, (uint64_t)rule->value);
    uint64_t value =
        rule->expression
            ? evaluate(reader, (struct bytes){rule->expression, (size_t)rule->value}, cfa)
            : cfa + (uint64_t)rule->value;
    return rule->how == RECOVER_VAL_OFFSET || rule->how == RECOVER_VAL_EXPRESSION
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
        } else if (number == PERF_REG_ARM64_PC) {
            registers->pc = value;
        } else if (number == REGISTER_VG) {
            registers->vector_granules = value;
        }
    }
    registers->stack_address = registers->values[REGISTER_SP];
}

enum unwinding registers_unwind(struct registers *registers, const struct unwind_row *row) {
    if (row->rules[row->return_register].how == RECOVER_UNDEFINED)
        return UNWOUND_ALL;
    const struct registers callee = *registers;
    struct reader reader = {&callee};
    uint64_t cfa = row->cfa_expression.size
                       ? evaluate(&reader, row->cfa_expression, 0)
                       : read_register(&reader, row->cfa_register) + row->cfa_offset;
    if (reader.failure != UNWOUND)
        return reader.failure;
    if (cfa < callee.values[REGISTER_SP])
        return UNWIND_DAMAGED;
    /* The table of glibc's lazy binder leaves out the two words that the PLT pushed. */
    const struct register_rule *link = &row->rules[row->return_register];
    bool is_above = link->how == RECOVER_OFFSET && link->value >= 0;
    registers->values[REGISTER_SP] = cfa + (is_above ? (uint64_t)link->value + 8 : 0);
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (row->rules[number].how == RECOVER_SAME_VALUE)
            continue;
        struct reader attempt = {&callee};
        uint64_t value = recover(&attempt, &row->rules[number], cfa);
        /* A slot below SP has been popped, in an epilogue that the table does not describe. */
        if (attempt.failure == UNWIND_DAMAGED && row->rules[number].how == RECOVER_OFFSET)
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
