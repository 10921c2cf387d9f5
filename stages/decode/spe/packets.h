/* Reads the packets of Arm SPE, one record at a time. Names and numbers are from the Arm
 * Architecture Reference Manual (DDI 0487), "Statistical Profiling Extension Sample Record
 * Specification". */
#ifndef TRACEMILL_DECODE_SPE_PACKETS_H
#define TRACEMILL_DECODE_SPE_PACKETS_H

#include "pipeline/stream/spe_figures.h"

/* The INDEX of an Address packet. */
enum spe_address {
    ADDRESS_PC,
    ADDRESS_TARGET,
    ADDRESS_DATA,
    ADDRESS_PHYSICAL,
    ADDRESS_PREVIOUS_TARGET,
    ADDRESS_COUNT
};

/* The payload of an Address packet: ADDR, and above it a tag or the exception level. */
enum { ADDRESS_TOP_BITS = 8, ADDRESS_EL_SHIFT = 61, ADDRESS_EL_MASK = 3 };

/* The INDEX of a Context packet. */
enum spe_context { CONTEXTIDR_EL1, CONTEXTIDR_EL2, CONTEXT_COUNT };

/* The CLASS of an Operation Type packet. The last value is reserved. */
enum spe_class { SPE_CLASS_OTHER, SPE_CLASS_LOAD_STORE, SPE_CLASS_BRANCH, SPE_CLASS_COUNT = 4 };

/* Of the SUBCLASS of a load or store. AT, EXCL and AR count only in the extended form. */
enum {
    LDST_STORE = 1 << 0,
    LDST_AT = 1 << 2,   /* atomic */
    LDST_EXCL = 1 << 3, /* exclusive */
    LDST_AR = 1 << 4,   /* acquire or release */
    LDST_EXTENDED_MASK = 0xe2,
    LDST_EXTENDED = 0x02,
};

/* The bits of an Events packet. */
enum spe_event {
    EVENT_RETIRED = 1 << 1,
    EVENT_L1D_ACCESS = 1 << 2,
    EVENT_L1D_REFILL = 1 << 3,
    EVENT_TLB_ACCESS = 1 << 4,
    EVENT_TLB_WALK = 1 << 5,
    EVENT_NOT_TAKEN = 1 << 6,
    EVENT_MISPREDICTED = 1 << 7,
    EVENT_LLC_ACCESS = 1 << 8,
    EVENT_LLC_MISS = 1 << 9,
    EVENT_REMOTE_ACCESS = 1 << 10,
};

/* The payloads of one record. Those of absent packets are 0. */
struct packets {
    uint64_t addresses[ADDRESS_COUNT];
    uint64_t events, source, ticks;
    uint32_t contexts[CONTEXT_COUNT];
    uint16_t latencies[3];              /* by enum spe_latency_kind */
    uint8_t operation_class, operation; /* CLASS and SUBCLASS */
    uint32_t present;                   /* enum spe_field */
};

struct packet_reader {
    const uint8_t *start, *next, *end;
    bool is_snapshot;      /* so its first and last records may be cut on purpose */
    uint64_t damaged, cut; /* records that were dropped */
};

/* `from` is 0, or what packets_find_boundary() gave. */
struct packet_reader packet_reader_over(struct bytes data, size_t from, bool is_snapshot);
/* A place after `from` at which a record ends, or else the end of the data. */
size_t packets_find_boundary(struct bytes data, size_t from);
/* False at the end of the data. */
bool packets_read(struct packet_reader *reader, struct packets *record);

/* Without its tag or exception level, and with the kernel's upper bits. */
static inline uint64_t packets_address(const struct packets *record, enum spe_address index) {
    uint64_t bits = record->addresses[index] << ADDRESS_TOP_BITS;
    return index == ADDRESS_PHYSICAL ? bits >> ADDRESS_TOP_BITS
                                     : (uint64_t)((int64_t)bits >> ADDRESS_TOP_BITS);
}

static inline unsigned packets_level(const struct packets *record) {
    return record->addresses[ADDRESS_PC] >> ADDRESS_EL_SHIFT & ADDRESS_EL_MASK;
}

static inline enum spe_operation packets_operation(const struct packets *record) {
    static const uint8_t operations[SPE_CLASS_COUNT][2] = {
        [SPE_CLASS_LOAD_STORE] = {OPERATION_LOAD, OPERATION_STORE},
        [SPE_CLASS_BRANCH] = {OPERATION_BRANCH, OPERATION_BRANCH}};
    return operations[record->operation_class][record->operation & LDST_STORE];
}

/* Whether a load or store writes, as an atomic one does even if it is called a load. */
static inline bool packets_write(const struct packets *record) {
    return (record->operation & LDST_STORE) |
           ((record->operation & (LDST_EXTENDED_MASK | LDST_AT)) == (LDST_EXTENDED | LDST_AT));
}

/* What more the operation packet says, as interned words: "conditional", "sve 256-bit gather". */
const char *packets_detail(const struct packets *record);

#endif
