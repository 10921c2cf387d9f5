/* Reads the packets of Arm SPE, one record at a time. */
#ifndef TRACEMILL_DECODE_SPE_PACKETS_H
#define TRACEMILL_DECODE_SPE_PACKETS_H

#include "pipeline/stream/spe_figures.h"

enum spe_address {
    ADDRESS_PC,
    ADDRESS_TARGET,
    ADDRESS_DATA,
    ADDRESS_PHYSICAL,
    ADDRESS_PREVIOUS_TARGET,
    ADDRESS_COUNT
};

enum spe_event {
    EVENT_L1D_ACCESS = 1 << 2,
    EVENT_L1D_MISS = 1 << 3,
    EVENT_TLB_ACCESS = 1 << 4,
    EVENT_TLB_MISS = 1 << 5,
    EVENT_BRANCH_MISS = 1 << 7,
    EVENT_LLC_ACCESS = 1 << 8,
    EVENT_LLC_MISS = 1 << 9,
    EVENT_REMOTE = 1 << 10,
};

/* The payloads of one record. Those of absent packets are 0. */
struct packets {
    uint64_t addresses[ADDRESS_COUNT];
    uint64_t events, source, ticks;
    uint32_t contexts[2];
    uint16_t latencies[3]; /* by enum spe_latency_kind */
    uint8_t operation_class, operation;
    uint32_t present; /* enum spe_field */
};

struct packet_reader {
    const uint8_t *start, *next, *end;
    bool is_snapshot;      /* so its first and last records may be cut on purpose */
    uint64_t damaged, cut; /* records that were dropped */
};

struct packet_reader packet_reader_over(struct bytes data, bool is_snapshot);
/* False at the end of the data. */
bool packets_read(struct packet_reader *reader, struct packets *record);

/* Without its tag or exception level, and with the kernel's upper bits. */
static inline uint64_t packets_address(const struct packets *record, enum spe_address index) {
    uint64_t bits = record->addresses[index] << 8;
    return index == ADDRESS_PHYSICAL ? bits >> 8 : (uint64_t)((int64_t)bits >> 8);
}

static inline unsigned packets_level(const struct packets *record) {
    return record->addresses[ADDRESS_PC] >> 61 & 3;
}

static inline enum spe_operation packets_operation(const struct packets *record) {
    static const uint8_t operations[4][2] = {
        [1] = {OPERATION_LOAD, OPERATION_STORE}, [2] = {OPERATION_BRANCH, OPERATION_BRANCH}};
    return operations[record->operation_class][record->operation & 1];
}

/* Of a load or store: whether it writes, as an atomic operation does even if it is called a load.
 */
static inline bool packets_write(const struct packets *record) {
    return (record->operation & 1) | ((record->operation & 0xe6) == 0x06);
}

/* What more the operation packet says, as interned words: "conditional", "sve 256-bit gather". */
const char *packets_detail(const struct packets *record);

#endif
