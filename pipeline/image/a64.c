/* Encodings are from the Arm Architecture Reference Manual (DDI 0487), "Branches, Exception
 * Generating and System instructions". One that names a form with key A takes in key B too. */
#include "pipeline/image/a64.h"

#include "pipeline/image/a64_encoding.h"

static const struct a64_encoding B_BL = {0x7c000000, 0x14000000};
static const struct a64_encoding B_COND = {0xff000000, 0x54000000};
static const struct a64_encoding CBZ_CBNZ = {0x7e000000, 0x34000000};
static const struct a64_encoding TBZ_TBNZ = {0x7e000000, 0x36000000};
static const struct a64_encoding CB_CC = {0x7e000000, 0x74000000}; /* also CBB<cc> and CBH<cc> */
static const struct a64_encoding RETAASPPC = {0xffc0001f, 0x5500001f};

static const struct a64_encoding BRANCH_TO_REGISTER = {0xfe000000, 0xd6000000};
static const struct a64_encoding BR_BLR = {0xffdffc1f, 0xd61f0000};
static const struct a64_encoding BRAA_BLRAA = {0xffdff800, 0xd71f0800};
static const struct a64_encoding BRAAZ_BLRAAZ = {0xffdff81f, 0xd61f081f};
static const struct a64_encoding RET = {0xfffffc1f, 0xd65f0000};
static const struct a64_encoding RETAA_RETAASPPCR = {0xfffffbe0, 0xd65f0be0};
static const struct a64_encoding ERET = {0xffffffff, 0xd69f03e0};
static const struct a64_encoding ERETAA = {0xfffffbff, 0xd69f0bff};

static const struct a64_encoding ISB = {0xfffff0ff, 0xd50330df};
static const struct a64_encoding TSTART = {0xffffffe0, 0xd5233060};
static const struct a64_encoding WFE_WFI = {0xffffffdf, 0xd503205f};
static const struct a64_encoding WFET_WFIT = {0xffffffc0, 0xd5031000};

/* The bits that tell BL from B, and BLR from BR. */
static const struct a64_field BL_OP = {31, 1}, BLR_OP = {21, 1};
static const struct a64_field CB_IMM9 = {5, 9};

static struct a64_instruction conditional(uint32_t word, struct a64_field distance) {
    return (struct a64_instruction){A64_DIRECT, .is_conditional = true,
                                    .displacement = a64_get_signed(word, distance) * A64_WIDTH};
}

static struct a64_instruction register_branch(uint32_t word) {
    struct a64_instruction branch = {A64_INDIRECT};
    if (a64_is(word, BR_BLR) || a64_is(word, BRAA_BLRAA) || a64_is(word, BRAAZ_BLRAAZ))
        branch.is_call = a64_get(word, BLR_OP);
    else if (a64_is(word, RET) || a64_is(word, RETAA_RETAASPPCR))
        branch.is_return = true;
    else if (a64_is(word, ERET) || a64_is(word, ERETAA))
        branch.is_exception_return = true;
    else
        branch.flow = A64_STRAIGHT;
    return branch;
}

struct a64_instruction a64_classify(uint32_t word) {
    if (a64_is(word, B_BL))
        return (struct a64_instruction){A64_DIRECT, .is_call = a64_get(word, BL_OP),
                                        .displacement =
                                            a64_get_signed(word, A64_IMM26) * A64_WIDTH};
    if (a64_is(word, CBZ_CBNZ) || a64_is(word, B_COND))
        return conditional(word, A64_IMM19);
    if (a64_is(word, TBZ_TBNZ))
        return conditional(word, A64_IMM14);
    if (a64_is(word, CB_CC))
        return conditional(word, CB_IMM9);
    if (a64_is(word, BRANCH_TO_REGISTER))
        return register_branch(word);
    if (a64_is(word, RETAASPPC))
        return (struct a64_instruction){A64_INDIRECT, .is_return = true};
    if (a64_is(word, ISB) || a64_is(word, TSTART))
        return (struct a64_instruction){A64_BARRIER};
    if (a64_is(word, WFE_WFI) || a64_is(word, WFET_WFIT))
        return (struct a64_instruction){A64_WAIT};
    return (struct a64_instruction){A64_STRAIGHT};
}

bool a64_stores(uint32_t word) {
    const uint32_t loads_and_stores_mask = 0x0a000000, loads_and_stores = 0x08000000;
    const uint32_t class_mask = 0x38000000, literal = 0x18000000, single_register = 0x38000000;
    const uint32_t bit_l = 1U << 22, bit_opc1 = 1U << 23, bit_v = 1U << 26;
    if ((word & loads_and_stores_mask) != loads_and_stores || (word & class_mask) == literal ||
        word & bit_l)
        return false;
    /* Without L, opc<1> makes an integer register's a signed load or a prefetch. */
    return (word & class_mask) != single_register || word & bit_v || !(word & bit_opc1);
}

bool a64_is_based_on_stack(uint32_t word) {
    enum { RN_SHIFT = 5, FP = 29, SP = 31 };
    unsigned base = word >> RN_SHIFT & SP;
    return base == SP || base == FP;
}

bool a64_selects(uint32_t word) {
    const uint32_t integer_mask = 0x1fe00000, csel = 0x1a800000, ccmp = 0x1a400000;
    const uint32_t float_mask = 0x5f200400, fcsel_or_fccmp = 0x1e200400;
    return (word & integer_mask) == csel || (word & integer_mask) == ccmp ||
           (word & float_mask) == fcsel_or_fccmp;
}
