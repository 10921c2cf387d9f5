#include "stages/report/disassembly/disassembler_gaps.h"

#include "pipeline/base/memory.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"

#include <stdio.h>

/* Encodings are from the Arm Architecture Reference Manual, DDI 0487. */
static const struct a64_encoding MIN_MAX_IMMEDIATE = {0x7ff00000, 0x11c00000};
static const struct a64_encoding MIN_MAX_REGISTER = {0x7fe0f000, 0x1ac06000};
static const struct a64_encoding LOAD_STORE_EXCLUSIVE = {0x3f000000, 0x08000000}; /* and ordered */
static const struct a64_encoding LDXP_LDAXP = {0xbfe00000, 0x88600000};
static const struct a64_encoding LOAD_STORE_PAIR = {0x38000000, 0x28000000};
static const struct a64_encoding ONE_SOURCE = {0x7fff0000, 0x5ac00000}; /* data-processing */

static const struct a64_field IMMEDIATE_OPC = {18, 2}, REGISTER_OPC = {10, 2}, IMM8 = {10, 8};
static const struct a64_field OPCODE = {10, 6}; /* of ONE_SOURCE */
/* Of LOAD_STORE_EXCLUSIVE: o1 marks a pair, o2 an ordered access and L a load. */
static const struct a64_field O1 = {21, 1}, O2_L = {22, 2};

enum { OPCODE_CTZ = 6, REGISTER_31 = 31 };

static void add_operand(struct disassembly *result, const char *prefix, const char *value) {
    size_t used = strlen(result->operands);
    snprintf(result->operands + used, sizeof result->operands - used, "%s%s%s", used ? ", " : "",
             prefix, value);
}

static void add_number(struct disassembly *result, const char *prefix, int number) {
    char digits[16];
    snprintf(digits, sizeof digits, "%d", number);
    add_operand(result, prefix, digits);
}

static void add_register(struct disassembly *result, uint32_t word, struct a64_field at) {
    const char *width = a64_get(word, A64_SF) ? "x" : "w";
    if (a64_get(word, at) == REGISTER_31)
        add_operand(result, width, "zr");
    else
        add_number(result, width, (int)a64_get(word, at));
}

/* FEAT_CSSC, which came after LLVM 15. */
static struct disassembly common_short_sequence(uint32_t word) {
    static const char *const extremes[] = {"smax", "umax", "smin", "umin"};
    static const char *const unary[] = {"ctz", "cnt", "abs"};
    bool has_immediate = a64_is(word, MIN_MAX_IMMEDIATE);
    bool has_register = a64_is(word, MIN_MAX_REGISTER);
    uint32_t operation = a64_is(word, ONE_SOURCE) ? a64_get(word, OPCODE) - OPCODE_CTZ : UINT32_MAX;
    const char *mnemonic = has_immediate                 ? extremes[a64_get(word, IMMEDIATE_OPC)]
                           : has_register                ? extremes[a64_get(word, REGISTER_OPC)]
                           : operation < COUNT_OF(unary) ? unary[operation]
                                                         : NULL;
    if (!mnemonic)
        return (struct disassembly){0};
    struct disassembly result = {.size = A64_WIDTH};
    snprintf(result.mnemonic, sizeof result.mnemonic, "%s", mnemonic);
    add_register(&result, word, A64_RD);
    add_register(&result, word, A64_RN);
    if (has_immediate)
        add_number(&result, "#",
                   *mnemonic == 's' ? (int)a64_get_signed(word, IMM8) : (int)a64_get(word, IMM8));
    else if (has_register)
        add_register(&result, word, A64_RM);
    return result;
}

static unsigned spare_register(uint32_t word) {
    unsigned spare = 0;
    while (spare == a64_get(word, A64_RT) || spare == a64_get(word, A64_RN) ||
           spare == a64_get(word, A64_RT2) || spare == a64_get(word, A64_RS))
        spare++;
    return spare;
}

/* Replaces the register name that starts at `at`. */
static void rename_register(struct disassembly *result, const char *at, const char *name) {
    char operands[sizeof result->operands];
    snprintf(operands, sizeof operands, "%.*s%.*s%s", (int)(at - result->operands),
             result->operands, (int)strcspn(name, ","), name, at + strcspn(at, ",]"));
    memcpy(result->operands, operands, sizeof operands);
}

/* LLVM refuses a load or store that names one register twice, even some that are well defined, and
 * one whose unused fields are not all ones. So it is asked about a word without these traits. */
static struct disassembly load_or_store(uint32_t word, word_decoder *decode) {
    bool is_exclusive = a64_is(word, LOAD_STORE_EXCLUSIVE);
    bool is_single = is_exclusive && !a64_get(word, O1);
    bool loads_exclusive_pair = a64_is(word, LDXP_LDAXP);
    bool is_pair = a64_is(word, LOAD_STORE_PAIR) || loads_exclusive_pair;
    uint32_t plain = is_single ? a64_set(word, A64_RT2, REGISTER_31) : word;
    if (loads_exclusive_pair || (is_single && a64_get(word, O2_L)))
        plain = a64_set(plain, A64_RS, REGISTER_31);
    bool repeats_target = is_pair && a64_get(word, A64_RT) == a64_get(word, A64_RT2);
    if (repeats_target)
        plain = a64_set(plain, A64_RT2, spare_register(plain));
    if (a64_get(word, A64_RN) != REGISTER_31)
        plain = a64_set(plain, A64_RN, spare_register(plain));

    struct disassembly result = decode(plain);
    const char *second = strchr(result.operands, ' ');
    if (repeats_target && second)
        rename_register(&result, second + 1, result.operands);
    const char *base = strstr(result.operands, "[x");
    if (base) {
        char name[8];
        snprintf(name, sizeof name, "x%u", a64_get(word, A64_RN));
        rename_register(&result, base + 1, name);
    }
    return base || a64_get(word, A64_RN) == REGISTER_31 ? result : (struct disassembly){0};
}

struct disassembly disassemble_gap(uint32_t word, word_decoder *decode) {
    return a64_is(word, A64_LOADS_AND_STORES) ? load_or_store(word, decode)
                                              : common_short_sequence(word);
}
