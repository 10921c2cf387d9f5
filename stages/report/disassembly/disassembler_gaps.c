#include "stages/report/disassembly/disassembler_gaps.h"

#include "pipeline/image/a64.h"

#include <stdio.h>

/* Where each register field starts. */
enum { RT = 0, RN = 5, RT2 = 10, RS = 16, REGISTER_31 = 31 };

static unsigned field(uint32_t word, unsigned at) {
    return word >> at & REGISTER_31;
}

static uint32_t with_field(uint32_t word, unsigned at, unsigned value) {
    return (word & ~((uint32_t)REGISTER_31 << at)) | value << at;
}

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

static void add_register(struct disassembly *result, uint32_t word, unsigned at) {
    const char *width = word >> 31 ? "x" : "w";
    if (field(word, at) == REGISTER_31)
        add_operand(result, width, "zr");
    else
        add_number(result, width, (int)field(word, at));
}

/* FEAT_CSSC, which came after LLVM 15. */
static struct disassembly short_sequence(uint32_t word) {
    static const char *const extremes[] = {"smax", "umax", "smin", "umin"};
    static const char *const unary[] = {"ctz", "cnt", "abs"};
    bool has_immediate = (word & 0x7ff00000) == 0x11c00000;
    bool has_register = (word & 0x7fe0f000) == 0x1ac06000;
    uint32_t operation = ((word & 0x7ffffc00) - 0x5ac01800) >> 10;
    const char *mnemonic = has_immediate   ? extremes[word >> 18 & 3]
                           : has_register  ? extremes[word >> 10 & 3]
                           : operation < 3 ? unary[operation]
                                           : NULL;
    if (!mnemonic)
        return (struct disassembly){0};
    struct disassembly result = {.size = A64_WIDTH};
    snprintf(result.mnemonic, sizeof result.mnemonic, "%s", mnemonic);
    add_register(&result, word, RT);
    add_register(&result, word, RN);
    int immediate = (int)(word >> 10 & 0xff);
    if (has_immediate)
        add_number(&result, "#",
                   *mnemonic == 's' && immediate >= 0x80 ? immediate - 0x100 : immediate);
    else if (has_register)
        add_register(&result, word, RS);
    return result;
}

static unsigned spare_register(uint32_t word) {
    unsigned spare = 0;
    while (spare == field(word, RT) || spare == field(word, RN) || spare == field(word, RT2) ||
           spare == field(word, RS))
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
    bool is_exclusive = (word & 0x3f000000) == 0x08000000;
    bool is_single = is_exclusive && !(word >> 21 & 1);
    bool loads_exclusive_pair = (word & 0xbfe00000) == 0x88600000;
    bool is_pair = (word & 0x38000000) == 0x28000000 || loads_exclusive_pair;
    uint32_t plain = is_single ? with_field(word, RT2, REGISTER_31) : word;
    if (loads_exclusive_pair || (is_single && word >> 22 & 3))
        plain = with_field(plain, RS, REGISTER_31);
    bool repeats_target = is_pair && field(word, RT) == field(word, RT2);
    if (repeats_target)
        plain = with_field(plain, RT2, spare_register(plain));
    if (field(word, RN) != REGISTER_31)
        plain = with_field(plain, RN, spare_register(plain));

    struct disassembly result = decode(plain);
    const char *second = strchr(result.operands, ' ');
    if (repeats_target && second)
        rename_register(&result, second + 1, result.operands);
    const char *base = strstr(result.operands, "[x");
    if (base) {
        char name[8];
        snprintf(name, sizeof name, "x%u", field(word, RN));
        rename_register(&result, base + 1, name);
    }
    return base || field(word, RN) == REGISTER_31 ? result : (struct disassembly){0};
}

struct disassembly disassemble_gap(uint32_t word, word_decoder *decode) {
    return (word & 0x0a000000) == 0x08000000 ? load_or_store(word, decode) : short_sequence(word);
}
