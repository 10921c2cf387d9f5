#include "pipeline/image/a64.h"

static int64_t displacement(uint32_t word, unsigned lowest_bit, unsigned bits) {
    int64_t field = word >> lowest_bit & ((1U << bits) - 1);
    int64_t sign = (int64_t)1 << (bits - 1);
    return ((field ^ sign) - sign) * A64_WIDTH;
}

static struct a64_instruction conditional(uint32_t word, unsigned bits) {
    return (struct a64_instruction){A64_DIRECT, .is_conditional = true,
                                    .displacement = displacement(word, 5, bits)};
}

static struct a64_instruction register_branch(uint32_t word) {
    struct a64_instruction branch = {A64_INDIRECT};
    if ((word & 0xffdffc1f) == 0xd61f0000 || /* BR, BLR */
        (word & 0xffdff800) == 0xd71f0800 || /* BRAA, BLRAA and the B keys */
        (word & 0xffdff81f) == 0xd61f081f)   /* BRAAZ, BLRAAZ and the B keys */
        branch.is_call = word >> 21 & 1;
    else if ((word & 0xfffffc1f) == 0xd65f0000 || /* RET */
             (word & 0xfffffbe0) == 0xd65f0be0)   /* RETAA, RETAASPPCR and the B keys */
        branch.is_return = true;
    else if (word == 0xd69f03e0 || (word & 0xfffffbff) == 0xd69f0bff) /* ERET, ERETAA, ERETAB */
        branch.is_exception_return = true;
    else
        branch.flow = A64_STRAIGHT;
    return branch;
}

struct a64_instruction a64_classify(uint32_t word) {
    if ((word & 0x7c000000) == 0x14000000) /* B, BL */
        return (struct a64_instruction){A64_DIRECT, .is_call = word >> 31,
                                        .displacement = displacement(word, 0, 26)};
    if ((word & 0x7e000000) == 0x34000000 || (word & 0xff000000) == 0x54000000) /* CBZ, B.cond */
        return conditional(word, 19);
    if ((word & 0x7e000000) == 0x36000000) /* TBZ, TBNZ */
        return conditional(word, 14);
    if ((word & 0x7e000000) == 0x74000000) /* CB<cc>, CBB<cc>, CBH<cc> */
        return conditional(word, 9);
    if ((word & 0xfe000000) == 0xd6000000)
        return register_branch(word);
    if ((word & 0xffc0001f) == 0x5500001f) /* RETAASPPC, RETABSPPC */
        return (struct a64_instruction){A64_INDIRECT, .is_return = true};
    if ((word & 0xfffff0ff) == 0xd50330df || (word & 0xffffffe0) == 0xd5233060)
        return (struct a64_instruction){A64_BARRIER};
    if ((word & 0xffffffdf) == 0xd503205f || (word & 0xffffffc0) == 0xd5031000)
        return (struct a64_instruction){A64_WAIT};
    return (struct a64_instruction){A64_STRAIGHT};
}
