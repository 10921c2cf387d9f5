#include "stages/report/disassembly/disassembler.h"

#include "pipeline/base/memory.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"
#include "stages/report/disassembly/disassembler_gaps.h"

#include <inttypes.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <stdio.h>

/* LLVM prints a warning for each feature that it does not know. */
#if LLVM_VERSION_MAJOR >= 15
#define A64_FEATURES "+all"
#elif LLVM_VERSION_MAJOR == 14
#define A64_FEATURES                                                                               \
    "+v9.3a,+crypto,+sha3,+sm4,+fullfp16,+fp16fml,+f32mm,+f64mm,+mte,+rand,+spe,+tme,+ls64,+brbe," \
    "+rme,+ete,+trbe,+sve2,+sve2-aes,+sve2-bitperm,+sve2-sha3,+sve2-sm4,+sme,+sme-f64,+sme-i64"
#else
#define A64_FEATURES "+v8.5a,+crypto,+sha3,+sm4,+fullfp16,+fp16fml,+mte,+rand,+spe,+tme,+sve2"
#endif
#define V7_FEATURES "+neon,+vfp4,+mp,+trustzone,+virtualization"
#define V8_FEATURES V7_FEATURES ",+fp-armv8,+crypto,+crc,+fullfp16,+dotprod,+ras"

enum { VARIANTS = 2, MOST_GOVERNED = 4 };

/* Encodings are from the Arm Architecture Reference Manual, DDI 0487. */
static const struct a64_encoding ADR_ADRP = {0x1f000000, 0x10000000};
static const struct a64_encoding LOAD_LITERAL = {0x3b000000, 0x18000000};
enum {
    T32_FIRST_WIDE = 0xe800, /* a halfword from here up starts a 32-bit instruction */
    T32_IT = 0xbf,           /* the high byte of IT, and of the hints, whose mask is 0 */
    T32_IT_MASK = 0x0f,      /* in the low byte */
};

/* Armv8 dropped some Armv7 instructions, so AArch32 has two variants, tried in turn. */
static struct variant {
    const char *triple, *features;
    LLVMDisasmContextRef context;
} variants[][VARIANTS] = {
    [SET_A64] = {{"aarch64", A64_FEATURES}},
    [SET_A32] = {{"armv8.5a", V8_FEATURES}, {"armv7a", V7_FEATURES}},
    [SET_T32] = {{"thumbv8.5a", V8_FEATURES}, {"thumbv7a", V7_FEATURES}},
};

static struct disassembly *in_progress;
static bool has_seen_it; /* LLVM keeps the conditions of a T32 IT for the instructions after it */

/* LLVM asks for the name of each AArch32 branch target. With none, it prints the address. */
static const char *note_target(void *unused, uint64_t value, uint64_t *type, uint64_t address,
                               const char **name) {
    (void)unused, (void)address;
    if (*type == LLVMDisassembler_ReferenceType_In_Branch) {
        in_progress->has_target = true;
        in_progress->target = (uint32_t)value;
    }
    *type = LLVMDisassembler_ReferenceType_InOut_None;
    *name = NULL;
    return NULL;
}

static LLVMDisasmContextRef context_of(enum instruction_set set, struct variant *variant) {
    if (variant->context || !variant->triple)
        return variant->context;
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    LLVMInitializeARMTargetInfo();
    LLVMInitializeARMTargetMC();
    LLVMInitializeARMDisassembler();
    variant->context = LLVMCreateDisasmCPUFeatures(variant->triple, "", variant->features, NULL, 0,
                                                   NULL, set == SET_A64 ? NULL : note_target);
    variant->triple = NULL; /* one attempt is enough */
    return variant->context;
}

static void copy_word(char *to, size_t room, const char *from, size_t size) {
    size = min_u64(size, room - 1);
    memcpy(to, from, size);
    to[size] = '\0';
}

static void split(struct disassembly *result, const char *text) {
    text += strspn(text, " \t");
    size_t size = strcspn(text, " \t\n");
    copy_word(result->mnemonic, sizeof result->mnemonic, text, size);
    text += size + strspn(text + size, " \t");
    copy_word(result->operands, sizeof result->operands, text, strcspn(text, "\t\n"));
}

/* LLVM gives the last operand of these as a distance; objdump gives the address. */
static void resolve_a64(struct disassembly *result, uint32_t word, uint64_t address) {
    struct a64_instruction instruction = a64_classify(word);
    if (instruction.flow == A64_DIRECT) {
        address += (uint64_t)instruction.displacement;
        result->has_target = true;
        result->target = address;
    } else if (a64_is(word, ADR_ADRP)) {
        address = a64_pc_relative_address(word, address);
    } else if (a64_is(word, LOAD_LITERAL)) {
        address += (uint64_t)(a64_get_signed(word, A64_IMM19) * A64_WIDTH);
    } else {
        return;
    }
    char *last = strrchr(result->operands, ' ');
    size_t kept = last ? (size_t)(last + 1 - result->operands) : 0;
    snprintf(result->operands + kept, sizeof result->operands - kept, "0x%" PRIx64, address);
}

struct disassembly disassemble_data(struct bytes code, size_t size) {
    struct disassembly result = {.size = min_u64(min_u64(size, 4), code.size)};
    uint32_t value = 0;
    for (size_t i = 0; i < result.size; i++)
        value |= (uint32_t)code.data[i] << 8 * i;
    snprintf(result.mnemonic, sizeof result.mnemonic, "%s", result.size == 4 ? ".word" : ".short");
    snprintf(result.operands, sizeof result.operands, "0x%0*" PRIx32, (int)result.size * 2, value);
    return result;
}

static struct disassembly ask_llvm(enum instruction_set set, struct bytes code, uint64_t address) {
    has_seen_it |= set == SET_T32 && disassemble_t32_governed(code);
    for (size_t i = 0; set < COUNT_OF(variants) && i < VARIANTS; i++) {
        LLVMDisasmContextRef context = context_of(set, &variants[set][i]);
        if (!context)
            continue;
        struct disassembly result = {0};
        char text[sizeof result.mnemonic + sizeof result.operands];
        in_progress = &result;
        result.size = LLVMDisasmInstruction(context, (uint8_t *)code.data, code.size, address, text,
                                            sizeof text);
        in_progress = NULL;
        if (!result.size)
            continue;
        split(&result, text);
        if (set == SET_A64)
            resolve_a64(&result, load_u32(code.data), address);
        return result;
    }
    return (struct disassembly){0};
}

static struct disassembly ask_llvm_for_word(uint32_t word) {
    uint32_t stored = htole32(word);
    return ask_llvm(SET_A64, (struct bytes){(const uint8_t *)&stored, sizeof stored}, 0);
}

struct disassembly disassemble(enum instruction_set set, struct bytes code, uint64_t address) {
    struct disassembly result = ask_llvm(set, code, address);
    if (!result.size && set == SET_A64 && code.size >= A64_WIDTH)
        result = disassemble_gap(load_u32(code.data), ask_llvm_for_word);
    if (result.size)
        return result;
    bool is_narrow = set == SET_T32 && code.size >= 2 && load_u16(code.data) < T32_FIRST_WIDE;
    struct disassembly unknown = disassemble_data(code, is_narrow ? 2 : 4);
    snprintf(unknown.mnemonic, sizeof unknown.mnemonic, ".inst");
    return unknown;
}

struct disassembly disassemble_word(uint32_t word, uint64_t address) {
    uint32_t stored = htole32(word);
    return disassemble(SET_A64, (struct bytes){(const uint8_t *)&stored, sizeof stored}, address);
}

size_t disassemble_t32_governed(struct bytes code) {
    unsigned mask =
        code.size >= 2 && code.data[1] == T32_IT ? code.data[0] & (unsigned)T32_IT_MASK : 0;
    return mask ? MOST_GOVERNED - (size_t)__builtin_ctz(mask) : 0;
}

void disassemble_t32_restart(void) {
    uint8_t nop[] = {0, T32_IT};
    char text[32];
    for (size_t i = 0; has_seen_it && i < VARIANTS; i++)
        for (size_t left = MOST_GOVERNED; variants[SET_T32][i].context && left; left--)
            LLVMDisasmInstruction(variants[SET_T32][i].context, nop, sizeof nop, 0, text,
                                  sizeof text);
    has_seen_it = false;
}
