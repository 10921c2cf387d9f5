/* Reads a window of trace that counts cycles into two lists: its runs, and its counts. A count cuts
 * an atom packet short, so here a run is known by its atoms and not by its packets. */
#ifndef TRACEMILL_DECODE_ETM_FAST_TIMED_PACKETS_H
#define TRACEMILL_DECODE_ETM_FAST_TIMED_PACKETS_H

#include "stages/decode/etm/protocol/packets.h"

/* In bytes. The window's last packet may reach LONGEST_TIMED_PACKET beyond it. */
enum { LARGEST_WINDOW = 2048, LONGEST_TIMED_PACKET = 9 };
/* A longer run is some strides, and then an ending. */
enum { MOST_RUN_ATOMS = 63 };

/* Where a packet lies, and what came before it. */
struct packet_place {
    uint16_t offset;
    uint16_t atoms; /* of its run */
    uint16_t counts, runs;
};

struct read_run {
    struct packet_place last; /* its last packet; `counts` includes that one */
    uint64_t atoms;           /* the latest 64, with the newest in the top bit */
};

struct timed_packets {
    struct read_run runs[LARGEST_WINDOW + 1];
    struct packet_place counts[LARGEST_WINDOW + 1];
    size_t run_count;
    uint8_t sizes[LARGEST_WINDOW + 16]; /* valid where a packet starts */
};

/* Reads up to the first packet that is no atom, plain address or known count. Without
 * `is_commitless`, a count of format 1 is such a packet. The first must be an atom packet. */
void timed_packets_read(struct timed_packets *packets, struct bytes window, bool is_commitless);

/* The run's atoms, with the oldest in bit 0, and a 1 above them. */
static inline uint64_t read_run_atoms(const struct read_run *run) {
    return (run->atoms >> 1 | 1ULL << MOST_RUN_ATOMS) >> (MOST_RUN_ATOMS - run->last.atoms);
}

#endif
