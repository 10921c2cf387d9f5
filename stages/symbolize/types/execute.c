/* The classes are those of Arm DDI 0487, "A64 Instruction Set Encoding". */
#include "stages/symbolize/types/execute.h"

#include "pipeline/image/a64_encoding.h"
#include "stages/symbolize/elf/effects.h"
#include "stages/symbolize/types/die_index.h"

static const struct a64_encoding PC_RELATIVE = {0x1f000000, 0x10000000},
                                 ADD_IMMEDIATE = {0x1f800000, 0x11000000},
                                 LOGICAL_IMMEDIATE = {0x1f800000, 0x12000000},
                                 MOVE_WIDE = {0x1f800000, 0x12800000},
                                 BITFIELD = {0x1f800000, 0x13000000},
                                 MOVE = {0x7fe0ffe0, 0x2a0003e0},
                                 ADD_SHIFTED = {0x1f200000, 0x0b000000},
                                 ADD_EXTENDED = {0x1fe00000, 0x0b200000},
                                 SELECT = {0x7fe00800, 0x1a800000},
                                 MULTIPLY_ADD = {0x7f400000, 0x1b000000},
                                 READ_TPIDR_EL1 = {0xffffffe0, 0xd538d080},
                                 READ_TPIDR_EL2 = {0xffffffe0, 0xd53cd040},
                                 READ_SP_EL0 = {0xffffffe0, 0xd5384100},
                                 SVE = {0x1e000000, 0x04000000};
/* Those of SVE that write a general register: counts, ADDVL, LASTA, and counts of predicates. */
static const struct a64_encoding SVE_TO_GENERAL[] = {{0xff20e000, 0x0420e000},
                                                     {0xff20f000, 0x04205000},
                                                     {0xff2ee000, 0x0520a000},
                                                     {0xff30c000, 0x25208000}};
static const struct a64_field OPC = {29, 2}, IS_SUB = {30, 1}, SETS_FLAGS = {29, 1}, SH = {22, 1},
                              N = {22, 1}, IMMR = {16, 6}, IMMS = {10, 6}, HW = {21, 2},
                              IMM16 = {5, 16}, SHIFT = {22, 2}, IMM6 = {10, 6}, IMM3 = {10, 3},
                              INCREMENTS = {10, 1}, RA = {10, 5}, SUBTRACTS = {15, 1};

enum { OPC_AND = 0, OPC_ORR = 1, OPC_ANDS = 3 };
enum { OPC_MOVN = 0, OPC_MOVK = 3, OPC_BFM = 1 };
enum { LAST_VOLATILE_REGISTER = 18 };

static struct value unknown(void) {
    return value_unknown(UNNAMED_UNTYPED);
}

static struct value either(uint64_t stride) {
    return (struct value){.stride = stride, .reason = UNNAMED_UNTYPED, .is_either = true};
}

static struct value times(struct value value, uint64_t factor) {
    return factor == 1 ? value : value_product(value, value_constant(factor));
}

static struct value operand(struct machine *machine, uint32_t word, struct a64_field field) {
    return machine_get(machine, a64_get(word, field));
}

static uint64_t lowest_bit(uint64_t value) {
    return value & -value;
}

/* DecodeBitMasks(). */
static uint64_t bit_mask(uint32_t word) {
    unsigned imms = a64_get(word, IMMS), length = a64_get(word, N) << 6 | (~imms & 63);
    if (length < 2)
        return 0;
    unsigned width = 1U << (31 - __builtin_clz(length)), turn = a64_get(word, IMMR) % width;
    uint64_t ones = UINT64_MAX >> (63 - imms % width);
    uint64_t mask = (ones >> turn | ones << (width - turn) % 64) & UINT64_MAX >> (64 - width);
    for (; width < 64; width *= 2)
        mask |= mask << width;
    return a64_get(word, A64_SF) ? mask : (uint32_t)mask;
}

static struct value logical(struct value value, unsigned opc, uint64_t mask) {
    enum { TAG_BITS = 7 };
    if (opc == OPC_ORR && value.kind == VALUE_NUMBER && !(value.offset & mask) &&
        (!value.stride || mask < lowest_bit(value.stride)))
        return value_moved(value, mask);
    if (opc != OPC_AND && opc != OPC_ANDS)
        return unknown();
    if (value.kind == VALUE_POINTER && !(~mask & ~(uint64_t)TAG_BITS))
        return value;
    return mask == lowest_bit(mask)
               ? either(mask)
               : (struct value){.stride = lowest_bit(mask), .reason = UNNAMED_UNTYPED};
}

static struct value move_wide(struct machine *machine, uint32_t word) {
    unsigned shift = 16 * a64_get(word, HW), opc = a64_get(word, OPC);
    uint64_t bits = (uint64_t)a64_get(word, IMM16) << shift;
    if (opc != OPC_MOVK)
        return value_constant(opc == OPC_MOVN ? ~bits : bits);
    struct value old = operand(machine, word, A64_RD);
    return value_is_constant(old) ? value_constant((old.offset & ~(0xffffULL << shift)) | bits)
                                  : unknown();
}

static struct value bitfield(struct machine *machine, uint32_t word) {
    unsigned immr = a64_get(word, IMMR), imms = a64_get(word, IMMS),
             width = a64_get(word, A64_SF) ? 64 : 32;
    struct value value = operand(machine, word, A64_RN);
    if (a64_get(word, OPC) == OPC_BFM || value.kind != VALUE_NUMBER || immr >= width)
        return unknown();
    if (imms < immr) /* a shift to the left */
        return times(imms ? value : either(1), 1ULL << (width - immr));
    if (imms == immr && a64_get(word, OPC))
        return either(1);
    return immr ? unknown() : value;
}

static struct value add(struct machine *machine, uint32_t word) {
    struct value left = a64_is(word, ADD_SHIFTED)
                            ? operand(machine, word, A64_RN)
                            : machine_get_or_sp(machine, a64_get(word, A64_RN)),
                 right;
    if (a64_is(word, ADD_IMMEDIATE))
        right = value_constant((uint64_t)a64_get(word, A64_IMM12) << 12 * a64_get(word, SH));
    else if (a64_is(word, ADD_EXTENDED))
        right = times(operand(machine, word, A64_RM), 1ULL << a64_get(word, IMM3));
    else if (a64_get(word, SHIFT))
        right = unknown();
    else
        right = times(operand(machine, word, A64_RM), 1ULL << a64_get(word, IMM6));
    if (a64_get(word, IS_SUB) && right.kind != VALUE_NUMBER)
        return unknown();
    struct value sum = value_sum(left, a64_get(word, IS_SUB) ? times(right, UINT64_MAX) : right);
    /* What is added in 32 bits is the source's own arithmetic, and not the offset of a member. */
    if (!a64_get(word, A64_SF) && sum.stride && !sum.is_either && sum.offset) {
        sum.stride = lowest_bit(sum.stride | sum.offset);
        sum.offset = sum.origin = 0;
    }
    return sum;
}

static struct value read_system_register(const struct machine *machine, uint32_t word) {
    const struct locals *locals = machine->locals;
    if (!locals->reader->typing->is_kernel)
        return value_unknown(UNNAMED_NO_VARIABLE);
    if (!a64_is(word, READ_SP_EL0))
        return (struct value){.kind = VALUE_PER_CPU};
    struct die_place root = {locals->unit, locals->unit->root};
    struct type *task =
        type_at(locals->reader, index_find_definition(locals->reader, root, "task_struct"));
    return task ? (struct value){task, .kind = VALUE_POINTER} : value_unknown(UNNAMED_INCOMPLETE);
}

/* False if the instruction is none of those that addresses are made with. */
static bool compute(struct machine *machine, uint32_t word, struct value *result) {
    if (a64_is(word, MOVE)) {
        *result = operand(machine, word, A64_RM);
    } else if (a64_is(word, ADD_IMMEDIATE) || a64_is(word, ADD_SHIFTED) ||
               a64_is(word, ADD_EXTENDED)) {
        *result = add(machine, word);
    } else if (a64_is(word, PC_RELATIVE)) {
        *result = (struct value){.offset = a64_pc_relative_address(word, machine->address),
                                 .kind = VALUE_ADDRESS};
        return true;
    } else if (a64_is(word, MOVE_WIDE)) {
        *result = move_wide(machine, word);
    } else if (a64_is(word, LOGICAL_IMMEDIATE)) {
        *result = logical(operand(machine, word, A64_RN), a64_get(word, OPC), bit_mask(word));
    } else if (a64_is(word, BITFIELD)) {
        *result = bitfield(machine, word);
    } else if (a64_is(word, SELECT)) {
        *result = machine_join(
            machine, operand(machine, word, A64_RN),
            value_moved(operand(machine, word, A64_RM), a64_get(word, INCREMENTS)), false);
    } else if (a64_is(word, MULTIPLY_ADD)) {
        struct value product =
            value_product(operand(machine, word, A64_RN), operand(machine, word, A64_RM));
        *result = value_sum(operand(machine, word, RA),
                            times(product, a64_get(word, SUBTRACTS) ? UINT64_MAX : 1));
    } else if (a64_is(word, READ_TPIDR_EL1) || a64_is(word, READ_TPIDR_EL2) ||
               a64_is(word, READ_SP_EL0)) {
        *result = read_system_register(machine, word);
    } else {
        return false;
    }
    if (!a64_get(word, A64_SF) && result->kind != VALUE_NUMBER)
        *result = unknown();
    return true;
}

/* A register that the callee may overwrite keeps its value: gcc knows which ones it leaves alone.
 */
static void call(struct machine *machine, uint32_t word, struct a64_instruction branch) {
    struct type *returned = locals_returned(
        machine->locals, machine->address + A64_WIDTH,
        branch.flow == A64_DIRECT ? machine->address + (uint64_t)branch.displacement : 0);
    const struct value *target = &machine->values[a64_get(word, A64_RN)];
    if (branch.flow != A64_DIRECT && target->kind == VALUE_POINTER &&
        target->type->kind == TYPE_FUNCTION)
        returned = type_target(target->type);
    for (unsigned number = 1; number <= LAST_VOLATILE_REGISTER; number++)
        machine->values[number].is_stale = true;
    /* A small structure comes back in two registers. */
    for (unsigned number = 0; number < 2; number++) {
        struct type *piece = number ? NULL : returned;
        if (returned && returned->kind == TYPE_STRUCT)
            piece =
                type_size(returned) > 2 * sizeof(uint64_t)
                    ? NULL
                    : fields_find(returned, (struct reach){(int64_t)(number * sizeof(uint64_t))},
                                  sizeof(uint64_t), false)
                          .leaf;
        struct value value = value_of_type(piece);
        value.is_stale = !piece;
        machine_set(machine, number, value);
    }
}

static bool writes_rd(uint32_t word) {
    if (!a64_is(word, SVE))
        return effects_may_write(word, a64_get(word, A64_RD));
    for (size_t i = 0; i < COUNT_OF(SVE_TO_GENERAL); i++)
        if (a64_is(word, SVE_TO_GENERAL[i]))
            return true;
    return false;
}

void execute(struct machine *machine, uint32_t word) {
    struct transfer transfer;
    struct value result;
    unsigned rd = a64_get(word, A64_RD);
    machine->written = 0;
    if (compute(machine, word, &result)) {
        bool may_be_sp = (a64_is(word, ADD_IMMEDIATE) || a64_is(word, ADD_EXTENDED)) &&
                         !a64_get(word, SETS_FLAGS);
        (may_be_sp ? machine_set_or_sp : machine_set)(machine, rd, result);
    } else if (transfer_decode(word, &transfer)) {
        machine_transfer(machine, &transfer);
    } else if (a64_may_branch(word) && a64_classify(word).is_call) {
        call(machine, word, a64_classify(word));
    } else if (writes_rd(word)) {
        machine_set(machine, rd,
                    a64_may_branch(word) ? value_unknown(UNNAMED_NO_VARIABLE) : unknown());
    }
}
