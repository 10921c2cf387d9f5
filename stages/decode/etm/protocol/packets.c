#include "stages/decode/etm/protocol/packets.h"

#define ATOMS(bits, count) ((uint32_t)(bits) << ATOM_COUNT_BITS | (count))
/* Three or more taken atoms, and then one more with the outcome `last`. */
#define RUN(extra, last) ATOMS(((1U << ((extra) + 3)) - 1) | (last) << ((extra) + 3), (extra) + 4)
#define SEVEN_RUNS(first, last)                                                                    \
    RUN(first, last), RUN((first) + 1, last), RUN((first) + 2, last), RUN((first) + 3, last),      \
        RUN((first) + 4, last), RUN((first) + 5, last), RUN((first) + 6, last)
#define ALL_RUNS(last) SEVEN_RUNS(0, last), SEVEN_RUNS(7, last), SEVEN_RUNS(14, last)

/* clang-format off */
const uint32_t packet_atoms[64] = {
    /* c0 */ ALL_RUNS(1U),
    /* d5 */ ATOMS(0x00, 5), ATOMS(0x0a, 5), ATOMS(0x15, 5),
    /* d8 */ ATOMS(0, 2), ATOMS(1, 2), ATOMS(2, 2), ATOMS(3, 2),
    /* dc */ ATOMS(0xe, 4), ATOMS(0x0, 4), ATOMS(0xa, 4), ATOMS(0x5, 4),
    /* e0 */ ALL_RUNS(0U),
    /* f5 */ ATOMS(0x1e, 5), ATOMS(0, 1), ATOMS(1, 1),
    /* f8 */ ATOMS(0, 3), ATOMS(1, 3), ATOMS(2, 3), ATOMS(3, 3),
    /* fc */ ATOMS(4, 3), ATOMS(5, 3), ATOMS(6, 3), ATOMS(7, 3),
};

#define MATCH(entry) {{{[entry] = UINT64_MAX}, 0, 0, 1}, {{[entry] = UINT64_MAX}, 0, 0, 1}}
#define SHORT(bits, size) {{~(uint64_t)(bits)}, 0, bits, size}
#define LONG(bits, size) {{~(uint64_t)(bits)}, (bits) & ~0xffffULL, 0xffff, size}

const struct address_form address_forms[16][2] = {
    MATCH(0), MATCH(1), MATCH(2),
    [HEADER_ADDRESS_SHORT & 15] = {SHORT(0x1ff, 2), SHORT(0x1ffff, 3)},
    [HEADER_ADDRESS_32 & 15] = {LONG(UINT32_MAX, 5), LONG(UINT32_MAX, 5)},
    [HEADER_ADDRESS_64 & 15] = {LONG(UINT64_MAX, 9), LONG(UINT64_MAX, 9)},
};
/* clang-format on */

enum {
    TRACE_INFO_SECTIONS = 5,
    SECTION_SPECULATION = 2,
    MAX_NUMBER_SIZE = 5,
    TIMESTAMP_LAST_SHIFT = 56
};

const uint8_t *skip_number(const uint8_t *at, unsigned limit) {
    for (; at && limit; limit--)
        if (*at++ < 0x80)
            return at;
    return NULL;
}

const uint8_t *read_timestamp(const uint8_t *at, uint64_t *ticks) {
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = *at++, mask = shift == TIMESTAMP_LAST_SHIFT ? 0xff : 0x7f;
        *ticks = (*ticks & ~(mask << shift)) | (byte & mask) << shift;
        if (shift == TIMESTAMP_LAST_SHIFT || byte < 0x80)
            return at;
    }
}

const uint8_t *skip_trace_info(const uint8_t *at) {
    unsigned sections = *at;
    at = sections >> TRACE_INFO_SECTIONS ? NULL : at + 1;
    for (unsigned i = 0; at && i < TRACE_INFO_SECTIONS; i++)
        if (sections >> i & 1 && i == SECTION_SPECULATION && *at)
            at = NULL;
        else if (sections >> i & 1)
            at = skip_number(at, MAX_NUMBER_SIZE);
    return at;
}

const uint8_t *read_little_endian(const uint8_t *at, unsigned size, uint32_t *value) {
    *value = (uint32_t)(load_u32(at) & ((1ULL << 8 * size) - 1));
    return at + size;
}
