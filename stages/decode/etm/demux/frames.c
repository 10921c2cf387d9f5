#include "stages/decode/etm/demux/frames.h"

enum { FSYNC = 0x7fffffff };

/* Bit 0 of each even byte is set in an ID. For data, that bit is kept in the frame's last byte. */
#define ID_FLAGS 0x0001000100010001ULL

/* The last byte has four such bits for each half of the frame. */
enum { HALF_FRAME = FRAME_SIZE / 2, BITS_PER_HALF = 4, LAST_BYTE_SHIFT = 56 };

/* Moves bit n to bit 16 * n, where its byte lacks it. */
static uint64_t spread_low_bits(uint64_t four_bits) {
    const uint64_t copies = 1 | 1ULL << 15 | 1ULL << 30 | 1ULL << 45;
    return (four_bits * copies) & ID_FLAGS;
}

static void store_u64(uint8_t *at, uint64_t value) {
    value = htole64(value);
    memcpy(at, &value, sizeof value);
}

/* Formatters repeat the ID now and then. Returns how many bytes of `copy` are left without it,
 * or 0 if the frame has any other ID, or more than one. */
static size_t drop_repeated_id(const uint8_t *frame, unsigned id, uint8_t *copy) {
    uint64_t flags = (load_u64(frame) & ID_FLAGS) | (load_u64(frame + HALF_FRAME) & ID_FLAGS) << 1;
    unsigned bit = (unsigned)__builtin_ctzll(flags), at = bit / 8 + bit % 2 * HALF_FRAME;
    if (flags & (flags - 1) || frame[at] >> 1 != id)
        return 0;
    memmove(copy + at, copy + at + 1, FRAME_SIZE);
    return FRAME_PAYLOAD - 1;
}

size_t frames_copy_own(struct bytes frames, unsigned id, uint8_t *out, size_t *size) {
    uint8_t *to = out + *size;
    size_t count = 0;
    for (; count < frames.size / FRAME_SIZE; count++) {
        const uint8_t *frame = frames.data + count * FRAME_SIZE;
        uint64_t low = load_u64(frame), high = load_u64(frame + HALF_FRAME),
                 low_bits = high >> LAST_BYTE_SHIFT;
        store_u64(to, low | spread_low_bits(low_bits % (1 << BITS_PER_HALF)));
        store_u64(to + HALF_FRAME, high | spread_low_bits(low_bits >> BITS_PER_HALF));
        size_t kept = (low | high) & ID_FLAGS ? drop_repeated_id(frame, id, to) : FRAME_PAYLOAD;
        if (!kept)
            break;
        to += kept;
    }
    *size = (size_t)(to - out);
    return count;
}

size_t frame_split(const uint8_t *frame, unsigned *id, struct frame_byte out[FRAME_PAYLOAD]) {
    size_t count = 0;
    for (unsigned i = 0; i < FRAME_PAYLOAD; i += 2) {
        uint8_t flag = frame[FRAME_PAYLOAD] >> i / 2 & 1;
        unsigned owner = *id;
        if (frame[i] & 1) {
            *id = frame[i] >> 1;
            /* With the flag set, the change waits until after the next byte. */
            owner = flag ? owner : *id;
        } else {
            out[count++] = (struct frame_byte){(uint8_t)owner, frame[i] | flag};
        }
        if (i + 1 < FRAME_PAYLOAD)
            out[count++] = (struct frame_byte){(uint8_t)owner, frame[i + 1]};
    }
    return count;
}

unsigned frame_fsync_count(struct bytes bytes) {
    struct cursor frame = cursor_over(bytes_slice(bytes, 0, FRAME_SIZE));
    unsigned count = 0;
    while (cursor_u32(&frame) == FSYNC)
        count++;
    return count;
}

unsigned frames_last_id(struct bytes frames, unsigned id) {
    for (size_t at = frames.size / FRAME_SIZE * FRAME_SIZE; at > 0; at -= FRAME_SIZE) {
        const uint8_t *frame = frames.data + at - FRAME_SIZE;
        if (frame_fsync_count((struct bytes){frame, FRAME_SIZE}) == FRAME_SIZE / FSYNC_SIZE)
            return TRACE_ID_UNKNOWN;
        if ((load_u64(frame) | load_u64(frame + HALF_FRAME)) & ID_FLAGS) {
            struct frame_byte unused[FRAME_PAYLOAD];
            frame_split(frame, &id, unused);
            break;
        }
    }
    return id;
}
