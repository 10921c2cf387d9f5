#include "stages/decode/etm/protocol/packets.h"

const uint8_t async_packet[ASYNC_SIZE] = {[ASYNC_SIZE - 1] = 0x80};

#define ATOMS(bits, count) ((uint32_t)(bits) << ATOM_COUNT_BITS | (count))
/* Atom format 6: three or more E atoms, and then one more with the outcome `last`. */
#define RUN(extra, last) ATOMS(((1U << ((extra) + 3)) - 1) | (last) << ((extra) + 3), (extra) + 4)
#define SEVEN_RUNS(first, last)                                                                    \
    RUN(first, last), RUN((first) + 1, last), RUN((first) + 2, last), RUN((first) + 3, last),      \
        RUN((first) + 4, last), RUN((first) + 5, last), RUN((first) + 6, last)
#define ALL_RUNS(last) SEVEN_RUNS(0, last), SEVEN_RUNS(7, last), SEVEN_RUNS(14, last)

/* clang-format off */
const uint32_t packet_atoms[] = {
    /* c0, format 6 */ ALL_RUNS(1U),
    /* d5, format 5 */ ATOMS(0x00, 5), ATOMS(0x0a, 5), ATOMS(0x15, 5),
    /* d8, format 2 */ ATOMS(0, 2), ATOMS(1, 2), ATOMS(2, 2), ATOMS(3, 2),
    /* dc, format 4 */ ATOMS(0xe, 4), ATOMS(0x0, 4), ATOMS(0xa, 4), ATOMS(0x5, 4),
    /* e0, format 6 */ ALL_RUNS(0U),
    /* f5, format 5 */ ATOMS(0x1e, 5),
    /* f6, format 1 */ ATOMS(0, 1), ATOMS(1, 1),
    /* f8, format 3 */ ATOMS(0, 3), ATOMS(1, 3), ATOMS(2, 3), ATOMS(3, 3),
    /* fc, format 3 */ ATOMS(4, 3), ATOMS(5, 3), ATOMS(6, 3), ATOMS(7, 3),
};

#define MATCH(entry) {{{[entry] = UINT64_MAX}, 0, 0, 1}, {{[entry] = UINT64_MAX}, 0, 0, 1}}
#define LOW(bits) (UINT64_MAX >> (64 - (bits)))
/* Each replaces the low `bits` of the newest address, and is `size` bytes long with its header. */
#define SHORT(bits, size) {{~LOW(bits)}, 0, LOW(bits), size}
#define LONG(bits, size) {{~LOW(bits)}, LOW(bits) & ~LOW(16), LOW(16), size}

const struct address_form address_forms[ADDRESS_FORMS][2] = {
    MATCH(0), MATCH(1), MATCH(2),
    [HEADER_ADDRESS_SHORT & ADDRESS_FORM_MASK] = {SHORT(9, 2), SHORT(17, 3)},
    [HEADER_ADDRESS_32 & ADDRESS_FORM_MASK] = {LONG(32, 5), LONG(32, 5)},
    [HEADER_ADDRESS_64 & ADDRESS_FORM_MASK] = {LONG(64, 9), LONG(64, 9)},
};
/* clang-format on */

/* The bits of a Trace Info packet's PLCTL byte, which say what sections follow. WNDW is ETE's. */
enum { SECTION_INFO, SECTION_KEY, SECTION_SPEC, SECTION_CYCT, SECTION_WNDW, TRACE_INFO_SECTIONS };
enum { MAX_SECTION_SIZE = 5 };
/* A timestamp's ninth byte has no C bit. */
enum { TIMESTAMP_LAST_SHIFT = 8 * CONTINUED_BITS };

const uint8_t *skip_number(const uint8_t *at, unsigned limit) {
    for (; at && limit; limit--)
        if (*at++ < CONTINUATION)
            return at;
    return NULL;
}

const uint8_t *read_timestamp(const uint8_t *at, uint64_t *ticks) {
    for (unsigned shift = 0;; shift += CONTINUED_BITS) {
        uint64_t byte = *at++, mask = shift == TIMESTAMP_LAST_SHIFT ? UINT8_MAX : CONTINUED_MASK;
        *ticks = (*ticks & ~(mask << shift)) | (byte & mask) << shift;
        if (shift == TIMESTAMP_LAST_SHIFT || byte < CONTINUATION)
            return at;
    }
}

const uint8_t *read_trace_info(const uint8_t *at, uint32_t *threshold) {
    *threshold = 0;
    unsigned sections = *at;
    at = sections >> TRACE_INFO_SECTIONS ? NULL : at + 1;
    for (unsigned i = 0; at && i < TRACE_INFO_SECTIONS; i++) {
        if (!(sections >> i & 1))
            continue;
        const uint8_t *start = at;
        at = i == SECTION_SPEC && *at ? NULL : skip_number(at, MAX_SECTION_SIZE);
        for (const uint8_t *byte = at; i == SECTION_CYCT && at && byte > start;)
            *threshold = *threshold << CONTINUED_BITS | (*--byte & CONTINUED_MASK);
    }
    return at;
}

const uint8_t *read_little_endian(const uint8_t *at, unsigned size, uint32_t *value) {
    *value = (uint32_t)(load_u32(at) & ((1ULL << 8 * size) - 1));
    return at + size;
}
