/* The encoding of ETMv4 and ETE packets. Readers rely on ENGINE_PADDING, and return the end of what
 * they read. */
#ifndef TRACEMILL_DECODE_ETM_PROTOCOL_PACKETS_H
#define TRACEMILL_DECODE_ETM_PROTOCOL_PACKETS_H

#include "pipeline/base/bytes.h"

enum packet_header {
    HEADER_EXTENSION = 0x00,
    HEADER_TRACE_INFO = 0x01,
    HEADER_TIMESTAMP = 0x02,
    HEADER_TIMESTAMP_CYCLES = 0x03,
    HEADER_TRACE_ON = 0x04,
    HEADER_EXCEPTION = 0x06,
    HEADER_EXCEPTION_RETURN = 0x07,
    HEADER_INSTRUMENTATION = 0x09,
    HEADER_IGNORE = 0x70,
    HEADER_SAME_CONTEXT = 0x80,
    HEADER_CONTEXT = 0x81,
    HEADER_ADDRESS_32_CONTEXT = 0x82,
    HEADER_ADDRESS_64_CONTEXT = 0x85,
    HEADER_TIMESTAMP_MARKER = 0x88,
    HEADER_ADDRESS_MATCH = 0x90, /* and the next two */
    HEADER_ADDRESS_SHORT = 0x95,
    HEADER_ADDRESS_32 = 0x9a,
    HEADER_ADDRESS_64 = 0x9d,
    HEADER_FIRST_ATOMS = 0xc0,
};

enum { EXTENSION_DISCARD = 0x03, EXTENSION_OVERFLOW = 0x05 };
enum { CONTEXT_64_BIT = 0x10, CONTEXT_HAS_VMID = 0x40, CONTEXT_HAS_ID = 0x80 };
enum { EXCEPTION_RESET = 0, EXCEPTION_TRANSACTION_FAILED = 0x18 };
enum { MAX_PACKET_ATOMS = 24, ATOM_COUNT_BITS = 8 };

/* For each header from HEADER_FIRST_ATOMS: its atoms, shifted above their count. */
extern const uint32_t packet_atoms[64];

enum { ADDRESS_HISTORY = 3 };

/* Where the bits of a packet's address come from. */
struct address_form {
    _Alignas(64) uint64_t kept[ADDRESS_HISTORY]; /* from each earlier address */
    uint64_t whole;  /* from the packet's third byte on, where they lie as in the address */
    uint64_t packed; /* from its first two bytes */
    uint8_t size;    /* 0 if it is no A64 address */
};

/* By the low half of a header from HEADER_ADDRESS_MATCH, and the top bit of the byte after it. */
extern const struct address_form address_forms[16][2];

static inline const uint8_t *read_address(const struct address_form *form, const uint8_t *header,
                                          const uint64_t history[ADDRESS_HISTORY],
                                          uint64_t *address) {
    uint64_t field = load_u64(header + 1), packed = (field & 0x7f) * 4 + (uint64_t)header[2] * 512;
    *address = (history[0] & form->kept[0]) | (history[1] & form->kept[1]) |
               (history[2] & form->kept[2]) | (field & form->whole) | (packed & form->packed);
    return header + form->size;
}

/* NULL unless it is an address packet with no context. */
static inline const uint8_t *read_plain_address(const uint8_t *header,
                                                const uint64_t history[ADDRESS_HISTORY],
                                                uint64_t *address) {
    const struct address_form *form = &address_forms[*header & 15][header[1] >> 7];
    return (*header & 0xf0) == HEADER_ADDRESS_MATCH && form->size
               ? read_address(form, header, history, address)
               : NULL;
}

static inline void push_address(uint64_t history[ADDRESS_HISTORY], uint64_t address) {
    history[2] = history[1];
    history[1] = history[0];
    history[0] = address;
}

/* Skips a number of at most `limit` bytes, each but the last with bit 7 set. NULL if it is longer,
 * or if `at` is NULL. */
const uint8_t *skip_number(const uint8_t *at, unsigned limit);
/* Replaces as many low bits of `*ticks` as the packet holds. */
const uint8_t *read_timestamp(const uint8_t *at, uint64_t *ticks);
/* NULL if it has sections that are not known, or tells of speculation. */
const uint8_t *skip_trace_info(const uint8_t *at);
const uint8_t *read_little_endian(const uint8_t *at, unsigned size, uint32_t *value);

#endif
