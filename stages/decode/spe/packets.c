#include "stages/decode/spe/packets.h"

#include "pipeline/base/memory.h"

/* Headers are from the Arm Architecture Reference Manual (DDI 0487), "Statistical Profiling
 * Extension Sample Record Specification". */
enum header {
    HEADER_PADDING = 0x00,
    HEADER_END = 0x01,
    HEADER_EXTENDED = 0x20,       /* | the upper bits of the next header's INDEX */
    HEADER_EVENTS = 0x42,         /* | SZ */
    HEADER_DATA_SOURCE = 0x43,    /* | SZ */
    HEADER_OPERATION_TYPE = 0x48, /* | CLASS */
    HEADER_CONTEXT = 0x64,        /* | INDEX */
    HEADER_TIMESTAMP = 0x71,
    HEADER_COUNTER = 0x98, /* | INDEX */
    HEADER_ADDRESS = 0xb0, /* | INDEX */
};

/* The fields of a header. SZ gives the bytes of the payload. */
enum {
    SZ_SHIFT = 4,
    SZ_1 = 0 << SZ_SHIFT,
    SZ_2 = 1 << SZ_SHIFT,
    SZ_4 = 2 << SZ_SHIFT,
    SZ_8 = 3 << SZ_SHIFT,
    SZ_MASK = SZ_8,
    INDEX_BITS = 3, /* of an address or a counter */
    INDEX_MASK = (1 << INDEX_BITS) - 1,
    CONTEXT_INDEX_MASK = 3,
    EXTENDED_INDEX_MASK = 3,
    CLASS_MASK = 3,
};

enum outcome { PACKET_READ, RECORD_ENDED, RECORD_DAMAGED, RECORD_CUT };

/* No core writes a longer record, padding aside. The limit keeps the search after damage linear. */
enum { MOST_PACKETS = 128 };
enum { USUAL_SIZE = 96, READ_AHEAD = 1024 };
/* A reader that has read this many whole records in a row is in step with them. */
enum { RECORDS_IN_STEP = 16 };

#define ALWAYS_INLINE inline __attribute__((always_inline))

static inline size_t payload_size(uint8_t header) {
    return (size_t)1 << ((header & SZ_MASK) >> SZ_SHIFT);
}

static inline const uint8_t *skip_padding(const uint8_t *at, const uint8_t *end) {
    for (; end - at >= 8; at += 8) {
        uint64_t word = load_u64(at);
        if (word)
            return at + __builtin_ctzll(word) / 8;
    }
    while (at < end && *at == HEADER_PADDING)
        at++;
    return at;
}

static inline uint64_t load_payload(const uint8_t *at, const uint8_t *end, size_t size) {
    if (end - at >= 8)
        return load_u64(at) & UINT64_MAX >> (64 - 8 * size);
    uint8_t bytes[8] = {0};
    memcpy(bytes, at, size);
    return load_u64(bytes);
}

/* A packet that a record already has belongs to the next record, so this one lost its end. */
static inline enum outcome claim(uint32_t *present, uint32_t field) {
    if (*present & field)
        return RECORD_DAMAGED;
    *present |= field;
    return PACKET_READ;
}

static inline enum outcome take_operation(struct packets *record, uint32_t *present, uint8_t header,
                                          uint8_t payload) {
    record->operation_class = header & CLASS_MASK;
    record->operation = payload;
    return claim(present, HAS_OPERATION);
}

/* `present` stands for the record's own, so that it can stay in a register. `index` holds the upper
 * bits that an extended header gives to an address or a counter. */
static ALWAYS_INLINE enum outcome take(struct packets *record, uint32_t *present, uint8_t header,
                                       unsigned index, uint64_t payload) {
    index |= header & (unsigned)INDEX_MASK;
    switch (header) {
    case HEADER_ADDRESS ... HEADER_ADDRESS + INDEX_MASK:
        if (index >= ADDRESS_COUNT)
            return PACKET_READ;
        record->addresses[index] = payload;
        return claim(present, (uint32_t)HAS_PC << index);
    case HEADER_COUNTER ... HEADER_COUNTER + INDEX_MASK:
        if (index >= COUNT_OF(record->latencies))
            return PACKET_READ;
        record->latencies[index] = (uint16_t)payload;
        return claim(present, (uint32_t)HAS_TOTAL_LATENCY << index);
    case HEADER_CONTEXT ... HEADER_CONTEXT + CONTEXT_INDEX_MASK:
        index = header & (unsigned)CONTEXT_INDEX_MASK;
        if (index >= CONTEXT_COUNT)
            return PACKET_READ;
        record->contexts[index] = (uint32_t)payload;
        return claim(present, (uint32_t)HAS_CONTEXT_EL1 << index);
    case HEADER_OPERATION_TYPE ... HEADER_OPERATION_TYPE + CLASS_MASK:
        return take_operation(record, present, header, (uint8_t)payload);
    case HEADER_EVENTS | SZ_1:
    case HEADER_EVENTS | SZ_2:
    case HEADER_EVENTS | SZ_4:
    case HEADER_EVENTS | SZ_8:
        record->events = payload;
        return claim(present, HAS_EVENTS);
    case HEADER_DATA_SOURCE | SZ_1:
    case HEADER_DATA_SOURCE | SZ_2:
    case HEADER_DATA_SOURCE | SZ_4:
    case HEADER_DATA_SOURCE | SZ_8:
        record->source = payload;
        return claim(present, HAS_SOURCE);
    case HEADER_TIMESTAMP:
        record->ticks = payload;
        *present |= HAS_TIMESTAMP;
        return RECORD_ENDED;
    default:
        return RECORD_DAMAGED;
    }
}

static ALWAYS_INLINE enum outcome read_payload(const uint8_t **at, const uint8_t *end,
                                               uint8_t header, unsigned index,
                                               struct packets *record) {
    size_t size = payload_size(header);
    if ((size_t)(end - *at) < size)
        return RECORD_CUT;
    uint64_t payload = load_payload(*at, end, size);
    *at += size;
    return take(record, &record->present, header, index, payload);
}

/* `reader->next` is past the first byte of the header. */
static __attribute__((noinline)) enum outcome
read_extended(struct packet_reader *reader, unsigned low_bits, struct packets *record) {
    if (reader->next == reader->end)
        return RECORD_CUT;
    uint8_t header = *reader->next++;
    if (header == HEADER_PADDING) { /* an Alignment packet, which is obsolete */
        size_t skip = -(size_t)(reader->next - reader->start) & (((size_t)2 << low_bits) - 1);
        reader->next += min_u64(skip, (size_t)(reader->end - reader->next));
        return PACKET_READ;
    }
    if ((header & ~INDEX_MASK) != HEADER_ADDRESS && (header & ~INDEX_MASK) != HEADER_COUNTER)
        return RECORD_DAMAGED;
    return read_payload(&reader->next, reader->end, header, low_bits << INDEX_BITS, record);
}

static ALWAYS_INLINE const uint8_t *take_if(uint8_t header, const uint8_t *at,
                                            struct packets *record, uint32_t *present) {
    if (*at != header)
        return at;
    size_t size = payload_size(header);
    take(record, present, header, 0, load_u64(at + 1) & UINT64_MAX >> (64 - 8 * size));
    return at + 1 + size;
}

/* Reads as many packets as come in the order that cores use, with no dispatch and no bounds to
 * check: there must be USUAL_SIZE bytes. */
static ALWAYS_INLINE const uint8_t *take_usual(const uint8_t *restrict at,
                                               struct packets *restrict record, uint32_t *present) {
    at = take_if(HEADER_ADDRESS + ADDRESS_PC, at, record, present);
    at = take_if(HEADER_CONTEXT + CONTEXTIDR_EL1, at, record, present);
    at = take_if(HEADER_CONTEXT + CONTEXTIDR_EL2, at, record, present);
    if ((*at & ~CLASS_MASK) == HEADER_OPERATION_TYPE) {
        take_operation(record, present, *at, at[1]);
        at += 2;
    }
    at = take_if(HEADER_EVENTS | SZ_2, at, record, present);
    at = take_if(HEADER_COUNTER + LATENCY_ISSUE, at, record, present);
    at = take_if(HEADER_COUNTER + LATENCY_TOTAL, at, record, present);
    if (*at != HEADER_ADDRESS + ADDRESS_DATA)
        return take_if(HEADER_ADDRESS + ADDRESS_TARGET, at, record, present);
    at = take_if(HEADER_ADDRESS + ADDRESS_DATA, at, record, present);
    at = take_if(HEADER_COUNTER + LATENCY_TRANSLATION, at, record, present);
    at = take_if(HEADER_ADDRESS + ADDRESS_PHYSICAL, at, record, present);
    at = take_if(HEADER_DATA_SOURCE | SZ_1, at, record, present);
    return take_if(HEADER_DATA_SOURCE | SZ_2, at, record, present);
}

static __attribute__((noinline)) enum outcome read_rest(struct packet_reader *reader,
                                                        const uint8_t *at, struct packets *record) {
    const uint8_t *end = reader->end;
    enum outcome outcome = PACKET_READ;
    for (unsigned count = 0; outcome == PACKET_READ; count++) {
        at = skip_padding(at, end);
        if (at == end || count == MOST_PACKETS)
            return at == end ? RECORD_CUT : RECORD_DAMAGED;
        uint8_t header = *at++;
        switch (header) {
        case HEADER_TIMESTAMP:
            outcome = read_payload(&at, end, HEADER_TIMESTAMP, 0, record);
            break;
        case HEADER_END:
            outcome = RECORD_ENDED;
            break;
        case HEADER_EXTENDED ... HEADER_EXTENDED + EXTENDED_INDEX_MASK:
            reader->next = at;
            outcome = read_extended(reader, header & (unsigned)EXTENDED_INDEX_MASK, record);
            at = reader->next;
            break;
        default:
            outcome = read_payload(&at, end, header, 0, record);
        }
    }
    reader->next = at;
    return outcome;
}

static ALWAYS_INLINE enum outcome read_record(struct packet_reader *restrict reader,
                                              struct packets *restrict record) {
    const uint8_t *at = reader->next, *end = reader->end;
    __builtin_prefetch(at + READ_AHEAD);
    /* In two parts, since gcc clears anything larger with a string instruction that is slow. */
    memset(record, 0, offsetof(struct packets, ticks));
    memset(&record->ticks, 0, sizeof *record - offsetof(struct packets, ticks));
    if (end - at < USUAL_SIZE)
        return read_rest(reader, at, record);
    uint32_t present = 0;
    at = take_usual(at, record, &present);
    record->present = present;
    if (*at == HEADER_PADDING && end - (at = skip_padding(at, end)) < USUAL_SIZE)
        return read_rest(reader, at, record);
    if (*at != HEADER_END && *at != HEADER_TIMESTAMP)
        return read_rest(reader, at, record);
    reader->next = *at == HEADER_END ? at + 1 : take_if(HEADER_TIMESTAMP, at, record, &present);
    record->present = present;
    return RECORD_ENDED;
}

/* Nothing marks the start of a record. But each core starts it with the instruction's address, and
 * the bytes of a payload hardly ever read as a whole record. */
static __attribute__((noinline)) bool find_record(struct packet_reader *reader, const uint8_t *from,
                                                  struct packets *record) {
    const uint32_t telling = HAS_OPERATION | HAS_EVENTS;
    while (from < reader->end &&
           (from = memchr(from, HEADER_ADDRESS, (size_t)(reader->end - from)))) {
        reader->next = from++;
        if (read_record(reader, record) == RECORD_ENDED && (record->present & telling) == telling)
            return true;
    }
    reader->next = reader->end;
    return false;
}

struct packet_reader packet_reader_over(struct bytes data, size_t from, bool is_snapshot) {
    return (struct packet_reader){data.data, data.data + from, data.data + data.size, is_snapshot};
}

size_t packets_find_boundary(struct bytes data, size_t from) {
    struct packet_reader reader = packet_reader_over(data, from, false);
    struct packets record;
    for (unsigned in_step = 0; in_step < RECORDS_IN_STEP;) {
        const uint8_t *start = reader.next = skip_padding(reader.next, reader.end);
        if (in_step && read_record(&reader, &record) == RECORD_ENDED && record.present & HAS_PC)
            in_step++;
        else if (find_record(&reader, start, &record))
            in_step = 1;
        else
            break;
    }
    return (size_t)(reader.next - data.data);
}

bool packets_read(struct packet_reader *reader, struct packets *record) {
    for (;;) {
        bool is_first = reader->next == reader->start;
        const uint8_t *start = reader->next;
        if (start == reader->end || *start == HEADER_PADDING)
            start = reader->next = skip_padding(start, reader->end);
        if (start == reader->end)
            return false;
        if (is_first && reader->is_snapshot)
            return find_record(reader, start, record);
        enum outcome outcome = read_record(reader, record);
        if (outcome == RECORD_ENDED) {
            /* Without an address, a fragment's first packets are the rest of a cut record. */
            if (record->present & HAS_PC || (record->present & HAS_OPERATION && !is_first))
                return true;
            if (!(record->present & ~(uint32_t)HAS_TIMESTAMP))
                continue;
        }
        bool is_found = find_record(reader, start + 1, record);
        if (outcome == RECORD_CUT && !is_found)
            reader->cut += !reader->is_snapshot;
        else
            ++*(outcome == RECORD_ENDED && is_first ? &reader->cut : &reader->damaged);
        return is_found;
    }
}
