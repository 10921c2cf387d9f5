/* The encoding of ETMv4 (Arm IHI 0064) and ETE (Arm DDI 0608) packets. Readers rely on
 * ENGINE_PADDING, and return the end of what they read. */
#ifndef TRACEMILL_DECODE_ETM_PROTOCOL_PACKETS_H
#define TRACEMILL_DECODE_ETM_PROTOCOL_PACKETS_H

#include "pipeline/base/bytes.h"

/* Addresses are of instruction set 0 (A64 and A32), unless they are named IS1 (T32). */
enum packet_header {
    HEADER_EXTENSION = 0x00,
    HEADER_TRACE_INFO = 0x01,
    HEADER_TIMESTAMP = 0x02,
    HEADER_TIMESTAMP_CYCLES = 0x03,
    HEADER_TRACE_ON = 0x04,
    HEADER_EXCEPTION = 0x06,
    HEADER_EXCEPTION_RETURN = 0x07,   /* ETMv4 only */
    HEADER_INSTRUMENTATION = 0x09,    /* from ETE 1.3 */
    HEADER_TRANSACTION_START = 0x0a,  /* ETE only */
    HEADER_TRANSACTION_COMMIT = 0x0b, /* ETE only */
    HEADER_CYCLE_COUNT_F2 = 0x0c,
    HEADER_CYCLE_COUNT_F1 = 0x0e,
    HEADER_CYCLE_COUNT_F1_UNKNOWN = 0x0f, /* it has no count */
    HEADER_CYCLE_COUNT_F3 = 0x10,
    HEADER_CYCLE_COUNT_F3_LAST = 0x1f,
    HEADER_COMMIT = 0x2d, /* Cancel and Mispredict follow */
    HEADER_CANCEL_F3_LAST = 0x3f,
    HEADER_IGNORE = 0x70, /* from ETMv4.3 */
    HEADER_EVENT = 0x71,
    HEADER_EVENT_LAST = 0x7f,
    HEADER_SAME_CONTEXT = 0x80,
    HEADER_CONTEXT = 0x81,
    HEADER_ADDRESS_32_CONTEXT = 0x82,
    HEADER_ADDRESS_32_CONTEXT_IS1 = 0x83,
    HEADER_ADDRESS_64_CONTEXT = 0x85,
    HEADER_ADDRESS_64_CONTEXT_IS1 = 0x86,
    HEADER_TIMESTAMP_MARKER = 0x88, /* from ETMv4.6 */
    HEADER_ADDRESS_MATCH = 0x90,    /* Exact Match: plus the entry of the address history */
    HEADER_ADDRESS_SHORT = 0x95,
    HEADER_ADDRESS_SHORT_IS1 = 0x96,
    HEADER_ADDRESS_32 = 0x9a,
    HEADER_ADDRESS_32_IS1 = 0x9b,
    HEADER_ADDRESS_64 = 0x9d,
    HEADER_ADDRESS_64_IS1 = 0x9e,
    HEADER_Q = 0xa0,
    HEADER_Q_LAST = 0xaf,
    HEADER_SOURCE_ADDRESS = 0xb0, /* ETE only */
    HEADER_SOURCE_ADDRESS_LAST = 0xb9,
    HEADER_FIRST_ATOMS = 0xc0, /* every header from here up is an Atom packet */
};

/* The C bit: another byte of the field follows. The other bits hold its value, lowest first. */
enum { CONTINUATION = 0x80, CONTINUED_BITS = 7, CONTINUED_MASK = CONTINUATION - 1 };

/* The byte after HEADER_EXTENSION, if the packet is no A-sync. */
enum { EXTENSION_DISCARD = 0x03, EXTENSION_OVERFLOW = 0x05 };

/* A-sync, the alignment synchronization packet. Decoding can start nowhere else. */
enum { ASYNC_SIZE = 12 };
extern const uint8_t async_packet[ASYNC_SIZE];

/* The information byte of a context. */
enum {
    CONTEXT_SF = 1 << 4, /* AArch64 */
    CONTEXT_V = 1 << 6,  /* a VMID follows */
    CONTEXT_C = 1 << 7,  /* a context ID follows */
};

/* The information bytes of an Exception packet. */
enum {
    EXCEPTION_E0 = 1 << 0,
    EXCEPTION_TYPE_LOW = 0x1f << 1,
    EXCEPTION_E1 = 1 << 6,      /* without E0: the address is also the last branch's target */
    EXCEPTION_TYPE_HIGH = 0x1f, /* in the second byte */
    EXCEPTION_TYPE_LOW_BITS = 5,
};

/* In bytes. */
enum { INSTRUMENTATION_SIZE = 10, MAX_CYCLE_COUNT_SIZE = 3, MAX_COMMIT_SIZE = 5 };

enum { MAX_PACKET_ATOMS = 24, ATOM_COUNT_BITS = 8 };

/* For each header from HEADER_FIRST_ATOMS: its atoms, shifted above their count. The oldest is in
 * the lowest bit, and 1 is an E atom. */
extern const uint32_t packet_atoms[UINT8_MAX + 1 - HEADER_FIRST_ATOMS];

/* The headers of the address packets with no context differ only in these bits. */
enum { ADDRESS_FORM_MASK = 0x0f, ADDRESS_FORMS = ADDRESS_FORM_MASK + 1 };
/* The lowest bit of the address that the first and the second byte after the header hold. */
enum { ADDRESS_FIRST_BIT = 2, ADDRESS_SECOND_BIT = ADDRESS_FIRST_BIT + CONTINUED_BITS };
/* The trace unit compresses an address against this many earlier ones. */
enum { ADDRESS_HISTORY = 3 };

/* Where the bits of a packet's address come from. It fills one cache line. */
struct address_form {
    _Alignas(64) uint64_t kept[ADDRESS_HISTORY]; /* from each earlier address */
    uint64_t whole;  /* from the packet's third byte on, where they lie as in the address */
    uint64_t packed; /* from its first two bytes */
    uint8_t size;    /* 0 if it is no A64 address */
};

/* By the header's ADDRESS_FORM_MASK bits, and the C bit of the byte after it. */
extern const struct address_form address_forms[ADDRESS_FORMS][2];

static inline const uint8_t *read_address(const struct address_form *form, const uint8_t *header,
                                          const uint64_t history[ADDRESS_HISTORY],
                                          uint64_t *address) {
    uint64_t field = load_u64(header + 1);
    uint64_t packed = ((field & CONTINUED_MASK) << ADDRESS_FIRST_BIT) +
                      ((uint64_t)header[2] << ADDRESS_SECOND_BIT);
    *address = (history[0] & form->kept[0]) | (history[1] & form->kept[1]) |
               (history[2] & form->kept[2]) | (field & form->whole) | (packed & form->packed);
    return header + form->size;
}

/* NULL unless it is an address packet with no context. */
static inline const uint8_t *read_plain_address(const uint8_t *header,
                                                const uint64_t history[ADDRESS_HISTORY],
                                                uint64_t *address) {
    const struct address_form *form =
        &address_forms[*header & ADDRESS_FORM_MASK][header[1] >> CONTINUED_BITS];
    return (*header & ~ADDRESS_FORM_MASK) == HEADER_ADDRESS_MATCH && form->size
               ? read_address(form, header, history, address)
               : NULL;
}

static inline void push_address(uint64_t history[ADDRESS_HISTORY], uint64_t address) {
    history[2] = history[1];
    history[1] = history[0];
    history[0] = address;
}

/* What a Cycle Count packet has above the threshold. In format 1 it is the `size` bytes at `field`,
 * and in format 2 a part of the byte there. It does not branch on the format. */
static inline uint32_t read_cycle_count(uint8_t header, const uint8_t *field, unsigned size) {
    enum { FORMAT_2_MASK = 0xf, FORMAT_3_MASK = 0x3 };
    uint32_t word = load_u32(field);
    uint32_t number = (word & CONTINUED_MASK) | (word >> 1 & CONTINUED_MASK << CONTINUED_BITS) |
                      (word >> 2 & CONTINUED_MASK << 2 * CONTINUED_BITS);
    uint32_t mask =
        header == HEADER_CYCLE_COUNT_F1 ? (1U << CONTINUED_BITS * size) - 1 : FORMAT_2_MASK;
    uint32_t is_short = -(uint32_t)(header >= HEADER_CYCLE_COUNT_F3);
    return (header & FORMAT_3_MASK & is_short) | (number & mask & ~is_short);
}

/* Skips a number of at most `limit` bytes, each but the last with its C bit set. NULL if it is
 * longer, or if `at` is NULL. */
const uint8_t *skip_number(const uint8_t *at, unsigned limit);
/* Replaces as many low bits of `*ticks` as the packet holds. */
const uint8_t *read_timestamp(const uint8_t *at, uint64_t *ticks);
/* NULL if it has sections that are not known, or tells of speculation. */
const uint8_t *read_trace_info(const uint8_t *at, uint32_t *threshold);
const uint8_t *read_little_endian(const uint8_t *at, unsigned size, uint32_t *value);

#endif
