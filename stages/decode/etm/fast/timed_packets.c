/* Which packet comes next cannot be predicted, so nothing here branches on it. */
#include "stages/decode/etm/fast/timed_packets.h"

typedef uint8_t byte_vector __attribute__((vector_size(16)));

static byte_vector load_vector(const uint8_t *at) {
    byte_vector vector;
    memcpy(&vector, at, sizeof vector);
    return vector;
}

/* All ones in the lanes where the condition holds. */
#define WHERE(condition) ((byte_vector)(condition))
#define AMONG(header, first, count) WHERE((byte_vector)((header) - (first)) < (count))

/* The size of the packet that would start at each byte; 0 for those that are not read here. */
static void find_sizes(struct bytes window, bool is_commitless, uint8_t *sizes) {
    uint8_t takes_format_1 = is_commitless ? UINT8_MAX : 0;
    for (size_t i = 0; i < window.size; i += sizeof(byte_vector)) {
        byte_vector header = load_vector(window.data + i),
                    second = load_vector(window.data + i + 1) >> CONTINUED_BITS,
                    third = load_vector(window.data + i + 2) >> CONTINUED_BITS;
        byte_vector size = ((WHERE(header >= HEADER_FIRST_ATOMS) |
                             AMONG(header, HEADER_ADDRESS_MATCH, ADDRESS_HISTORY) |
                             WHERE(header >> 4 == HEADER_CYCLE_COUNT_F3 >> 4)) &
                            1) |
                           (AMONG(header, HEADER_CYCLE_COUNT_F2, 2) & 2) |
                           (WHERE(header == HEADER_CYCLE_COUNT_F1) & WHERE((second & third) == 0) &
                            takes_format_1 & (second + 2)) |
                           (WHERE(header == HEADER_ADDRESS_SHORT) & (second + 2)) |
                           (WHERE(header == HEADER_ADDRESS_32) & 5) |
                           (WHERE(header == HEADER_ADDRESS_64) & LONGEST_TIMED_PACKET);
        memcpy(sizes + i, &size, sizeof size);
    }
}

/* A place is kept in one register, so that one addition and one store serve all its fields. */
static uint64_t word_of(struct packet_place place) {
    uint64_t word;
    memcpy(&word, &place, sizeof word);
    return word;
}

static struct packet_place place_in(uint64_t word) {
    struct packet_place place;
    memcpy(&place, &word, sizeof place);
    return place;
}

/* What a packet does, by its header. */
static struct effect {
    uint64_t atoms; /* with the newest in the top bit */
    uint64_t added; /* to the place, before it is noted */
    uint64_t kept;  /* of the place, after that */
    uint8_t atom_count, is_count, is_address;
} effects[UINT8_MAX + 1];

__attribute__((constructor)) static void work_out_effects(void) {
    for (unsigned header = 0; header <= UINT8_MAX; header++) {
        struct effect *effect = &effects[header];
        if (header >= HEADER_FIRST_ATOMS) {
            uint32_t atoms = packet_atoms[header - HEADER_FIRST_ATOMS];
            effect->atom_count = (uint8_t)atoms;
            effect->atoms = (uint64_t)(atoms >> ATOM_COUNT_BITS) << (64 - effect->atom_count);
        } else {
            effect->is_address = header >= HEADER_ADDRESS_MATCH;
            effect->is_count = !effect->is_address;
        }
        effect->added = word_of(
            (struct packet_place){0, effect->atom_count, effect->is_count, effect->is_address});
        effect->kept = word_of(
            (struct packet_place){0, effect->is_address ? 0 : UINT16_MAX, UINT16_MAX, UINT16_MAX});
    }
}

void timed_packets_read(struct timed_packets *packets, struct bytes window, bool is_commitless) {
    find_sizes(window, is_commitless, packets->sizes);
    packets->run_count = 0;
    uint64_t word = 0, atoms = 0;
    size_t runs = 0, counts = 0;
    for (size_t at = 0; at < window.size && packets->sizes[at]; at += packets->sizes[at]) {
        const struct effect *effect = &effects[window.data[at]];
        word += effect->added;
        if (__builtin_expect(place_in(word).atoms > MOST_RUN_ATOMS, 0))
            word = word_of(
                (struct packet_place){0, effect->atom_count, (uint16_t)counts, (uint16_t)++runs});
        atoms = atoms >> effect->atom_count | effect->atoms;
        struct packet_place place = place_in(word | word_of((struct packet_place){(uint16_t)at}));
        packets->counts[counts] = place;
        packets->runs[runs] = (struct read_run){place, atoms};
        counts += effect->is_count;
        runs += effect->is_address;
        word &= effect->kept;
    }
    packets->run_count = runs;
}
