/* Words for the SUBCLASS of an Operation Type packet, from the Arm Architecture Reference Manual
 * (DDI 0487), "Statistical Profiling Extension Sample Record Specification". */
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"
#include "stages/decode/spe/packets.h"

/* SUBCLASS has several forms. A form's mask leaves out the flags that follow it here. */
enum {
    GENERAL_MASK = 0xf8,
    GENERAL = 0x00,
    GENERAL_COND = 1 << 0,
    GENERAL_FP = 1 << 1,
    GENERAL_ASE = 1 << 2,

    VECTOR_MASK = 0x89,
    VECTOR_SVE = 0x08,
    VECTOR_SME = 0x88,
    VECTOR_EITHER_MASK = VECTOR_MASK & ~(VECTOR_SVE ^ VECTOR_SME),
    VECTOR_FP = 1 << 1,
    VECTOR_PRED = 1 << 2,
    SME_ETS_LOW_SHIFT = 2, /* the lowest bit of the tile size, whose others lie where EVL does */
    EVL_SHIFT = 4,         /* the effective vector length, also of an SVE load or store */
    EVL_MASK = 7,
};

enum {
    LDST_KIND_MASK = 0xff & ~LDST_STORE,
    LDST_SIMD_FP = 0x04,
    LDST_UNSPECIFIED = 0x10,
    LDST_ALLOCATION_TAG = 0x14,
    LDST_MEMORY_COPY = 0x20,
    LDST_MEMORY_SET = 0x24, /* only as a store */
    LDST_SYSTEM_REGISTER = 0x30,

    LDST_SVE_MASK = 0x0a,
    LDST_SVE = 0x08,
    LDST_SVE_PRED = 1 << 2,
    LDST_SVE_SG = 1 << 7,

    LDST_GCS_MASK = 0xfa,
    LDST_GCS = 0x40,
    LDST_GCS_COMM = 1 << 2,
};

enum {
    BRANCH_COND = 1 << 0,
    BRANCH_IND = 1 << 1,
    BRANCH_GCS = 1 << 2,
    BRANCH_CR_MASK = 3 << 3,
    BRANCH_CR_CALL = 1 << 3,
    BRANCH_CR_RETURN = 2 << 3,
};

/* A row adds its word if the class is its own, `subclass & mask` is `form`, and `flag` is set. */
static const struct rule {
    const char *word;
    uint8_t operation_class, mask, form, flag;
} rules[] = {
    {"conditional", SPE_CLASS_OTHER, GENERAL_MASK, GENERAL, GENERAL_COND},
    {"floating-point", SPE_CLASS_OTHER, GENERAL_MASK, GENERAL, GENERAL_FP},
    {"simd", SPE_CLASS_OTHER, GENERAL_MASK, GENERAL, GENERAL_ASE},
    {"sve", SPE_CLASS_OTHER, VECTOR_MASK, VECTOR_SVE},
    {"sme", SPE_CLASS_OTHER, VECTOR_MASK, VECTOR_SME},
    {"floating-point", SPE_CLASS_OTHER, VECTOR_EITHER_MASK, VECTOR_SVE, VECTOR_FP},
    {"predicated", SPE_CLASS_OTHER, VECTOR_MASK, VECTOR_SVE, VECTOR_PRED},
    {"simd-fp", SPE_CLASS_LOAD_STORE, LDST_KIND_MASK, LDST_SIMD_FP},
    {"unspecified", SPE_CLASS_LOAD_STORE, LDST_KIND_MASK, LDST_UNSPECIFIED},
    {"allocation-tag", SPE_CLASS_LOAD_STORE, LDST_KIND_MASK, LDST_ALLOCATION_TAG},
    {"memory-copy", SPE_CLASS_LOAD_STORE, LDST_KIND_MASK, LDST_MEMORY_COPY},
    {"memory-set", SPE_CLASS_LOAD_STORE, LDST_KIND_MASK, LDST_MEMORY_SET, LDST_STORE},
    {"system-register", SPE_CLASS_LOAD_STORE, LDST_KIND_MASK, LDST_SYSTEM_REGISTER},
    {"atomic", SPE_CLASS_LOAD_STORE, LDST_EXTENDED_MASK, LDST_EXTENDED, LDST_AT},
    {"exclusive", SPE_CLASS_LOAD_STORE, LDST_EXTENDED_MASK, LDST_EXTENDED, LDST_EXCL},
    {"acquire-release", SPE_CLASS_LOAD_STORE, LDST_EXTENDED_MASK, LDST_EXTENDED, LDST_AR},
    {"sve", SPE_CLASS_LOAD_STORE, LDST_SVE_MASK, LDST_SVE},
    {"predicated", SPE_CLASS_LOAD_STORE, LDST_SVE_MASK, LDST_SVE, LDST_SVE_PRED},
    {"gather-scatter", SPE_CLASS_LOAD_STORE, LDST_SVE_MASK, LDST_SVE, LDST_SVE_SG},
    {"gcs", SPE_CLASS_LOAD_STORE, LDST_GCS_MASK, LDST_GCS},
    {"common", SPE_CLASS_LOAD_STORE, LDST_GCS_MASK, LDST_GCS, LDST_GCS_COMM},
    {"conditional", SPE_CLASS_BRANCH, .flag = BRANCH_COND},
    {"indirect", SPE_CLASS_BRANCH, .flag = BRANCH_IND},
    {"gcs", SPE_CLASS_BRANCH, .flag = BRANCH_GCS},
    {"call", SPE_CLASS_BRANCH, BRANCH_CR_MASK, BRANCH_CR_CALL},
    {"return", SPE_CLASS_BRANCH, BRANCH_CR_MASK, BRANCH_CR_RETURN},
};

/* 0 unless it is a vector operation. */
static unsigned vector_bits(unsigned operation_class, unsigned subclass) {
    unsigned length = subclass >> EVL_SHIFT & EVL_MASK;
    if (operation_class == SPE_CLASS_OTHER && (subclass & VECTOR_MASK) == VECTOR_SME)
        return 128U << (2 * length + (subclass >> SME_ETS_LOW_SHIFT & 1));
    bool is_sve =
        (operation_class == SPE_CLASS_OTHER && (subclass & VECTOR_MASK) == VECTOR_SVE) ||
        (operation_class == SPE_CLASS_LOAD_STORE && (subclass & LDST_SVE_MASK) == LDST_SVE);
    return is_sve ? 32U << length : 0;
}

const char *packets_detail(const struct packets *record) {
    struct text words = {0};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule->operation_class == record->operation_class &&
            (record->operation & (rule->mask | rule->flag)) == (rule->form | rule->flag))
            text_format(&words, "%s%s", words.size ? " " : "", rule->word);
    unsigned bits = vector_bits(record->operation_class, record->operation);
    if (bits)
        text_format(&words, " %u-bit", bits);
    const char *detail = intern(text_string(&words));
    text_free(&words);
    return detail;
}
