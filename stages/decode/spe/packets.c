#include "stages/decode/spe/packets.h"

#include "pipeline/base/memory.h"

enum header {
    HEADER_PADDING = 0x00,
    HEADER_END = 0x01,
    HEADER_EXTENDED = 0x20, /* to 0x23 */
    HEADER_OPERATION = 0x48,
    HEADER_CONTEXT = 0x64,
    HEADER_TIMESTAMP = 0x71,
    HEADER_COUNTER = 0x98,
    HEADER_ADDRESS = 0xb0,
};

enum outcome { PACKET_READ, RECORD_ENDED, RECORD_DAMAGED, RECORD_CUT };

/* No core writes a longer record, padding aside. The limit keeps the search after damage linear. */
enum { MOST_PACKETS = 128 };
enum { USUAL_SIZE = 64, READ_AHEAD = 1024 };

#define ALWAYS_INLINE inline __attribute__((always_inline))

static inline size_t payload_size(uint8_t header) {
    return (size_t)1 << (header >> 4 & 3);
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
static inline enum outcome claim(struct packets *record, uint32_t field) {
    if (record->present & field)
        return RECORD_DAMAGED;
    record->present |= field;
    return PACKET_READ;
}

static inline enum outcome take_operation(struct packets *record, uint8_t header, uint8_t payload) {
    record->operation_class = header & 3;
    record->operation = payload;
    return claim(record, HAS_OPERATION);
}

/* `index` holds the upper bits that an extended header gives to an address or a counter. */
static ALWAYS_INLINE enum outcome take(struct packets *record, uint8_t header, unsigned index,
                                       uint64_t payload) {
    index |= header & 7U;
    switch (header) {
    case HEADER_ADDRESS ... HEADER_ADDRESS + 7:
        if (index >= ADDRESS_COUNT)
            return PACKET_READ;
        record->addresses[index] = payload;
        return claim(record, (uint32_t)HAS_PC << index);
    case HEADER_COUNTER ... HEADER_COUNTER + 7:
        if (index >= COUNT_OF(record->latencies))
            return PACKET_READ;
        record->latencies[index] = (uint16_t)payload;
        return claim(record, (uint32_t)HAS_TOTAL_LATENCY << index);
    case HEADER_CONTEXT ... HEADER_CONTEXT + 3:
        if (header & 2)
            return PACKET_READ;
        record->contexts[header & 1] = (uint32_t)payload;
        return claim(record, (uint32_t)HAS_CONTEXT_EL1 << (header & 1));
    case HEADER_OPERATION ... HEADER_OPERATION + 3:
        return take_operation(record, header, (uint8_t)payload);
    case 0x42:
    case 0x52:
    case 0x62:
    case 0x72:
        record->events = payload;
        return claim(record, HAS_EVENTS);
    case 0x43:
    case 0x53:
    case 0x63:
    case 0x73:
        record->source = payload;
        return claim(record, HAS_SOURCE);
    case HEADER_TIMESTAMP:
        record->ticks = payload;
        record->present |= HAS_TIMESTAMP;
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
    return take(record, header, index, payload);
}

/* `reader->next` is past the first byte of the header. */
static __attribute__((noinline)) enum outcome
read_extended(struct packet_reader *reader, unsigned low_bits, struct packets *record) {
    if (reader->next == reader->end)
        return RECORD_CUT;
    uint8_t header = *reader->next++;
    if (header == HEADER_PADDING) {
        size_t skip = -(size_t)(reader->next - reader->start) & (((size_t)2 << low_bits) - 1);
        reader->next += min_u64(skip, (size_t)(reader->end - reader->next));
        return PACKET_READ;
    }
    if ((header & ~7) != HEADER_ADDRESS && (header & ~7) != HEADER_COUNTER)
        return RECORD_DAMAGED;
    return read_payload(&reader->next, reader->end, header, low_bits * 8, record);
}

static ALWAYS_INLINE const uint8_t *take_if(uint8_t header, const uint8_t *at,
                                            struct packets *record) {
    if (*at != header)
        return at;
    size_t size = payload_size(header);
    take(record, header, 0, load_u64(at + 1) & UINT64_MAX >> (64 - 8 * size));
    return at + 1 + size;
}

/* Reads as many packets as come in the order that cores use, with no dispatch and no bounds to
 * check: there must be USUAL_SIZE bytes. */
static const uint8_t *take_usual(const uint8_t *restrict at, struct packets *restrict record) {
    at = take_if(HEADER_ADDRESS + ADDRESS_PC, at, record);
    at = take_if(HEADER_CONTEXT, at, record);
    at = take_if(HEADER_CONTEXT + 1, at, record);
    if ((*at & ~3) == HEADER_OPERATION) {
        take_operation(record, *at, at[1]);
        at += 2;
    }
    at = take_if(0x52, at, record);
    at = take_if(HEADER_COUNTER + LATENCY_ISSUE, at, record);
    at = take_if(HEADER_COUNTER + LATENCY_TOTAL, at, record);
    at = take_if(HEADER_ADDRESS + ADDRESS_TARGET, at, record);
    at = take_if(HEADER_ADDRESS + ADDRESS_DATA, at, record);
    return take_if(HEADER_COUNTER + LATENCY_TRANSLATION, at, record);
}

static enum outcome read_record(struct packet_reader *reader, struct packets *record) {
    const uint8_t *at = reader->next, *end = reader->end;
    enum outcome outcome = PACKET_READ;
    *record = (struct packets){0};
    __builtin_prefetch(at + READ_AHEAD);
    if (end - at >= USUAL_SIZE)
        at = take_usual(at, record);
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
        case HEADER_EXTENDED ... HEADER_EXTENDED + 3:
            reader->next = at;
            outcome = read_extended(reader, header & 3U, record);
            at = reader->next;
            break;
        default:
            outcome = read_payload(&at, end, header, 0, record);
        }
    }
    reader->next = at;
    return outcome;
}

/* Nothing marks the start of a record. But each core starts it with the instruction's address, and
 * the bytes of a payload hardly ever read as a whole record. */
static bool find_record(struct packet_reader *reader, const uint8_t *from, struct packets *record) {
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

struct packet_reader packet_reader_over(struct bytes data, bool is_snapshot) {
    return (struct packet_reader){data.data, data.data, data.data + data.size, is_snapshot};
}

bool packets_read(struct packet_reader *reader, struct packets *record) {
    for (;;) {
        bool is_first = reader->next == reader->start;
        const uint8_t *start = reader->next = skip_padding(reader->next, reader->end);
        if (start == reader->end)
            return false;
        if (is_first && reader->is_snapshot)
            return find_record(reader, start, record);
        enum outcome outcome = read_record(reader, record);
        if (outcome == RECORD_ENDED) {
            /* Without an address, a fragment's first packets are the rest of a record that was cut.
             */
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
