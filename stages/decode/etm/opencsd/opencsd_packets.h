/* Follows the ETMv4 and ETE packets (Arm IHI 0064, Arm DDI 0608) that OpenCSD is about to decode.
 * It tells the flow what OpenCSD's elements leave out, and stops at packets that would harm it. */
#ifndef TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_PACKETS_H
#define TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_PACKETS_H

#include "stages/decode/etm/flow/engine.h"
#include "stages/decode/etm/opencsd/opencsd_tree.h"

struct opencsd_packets {
    struct flow *flow;
    struct handover *handover;
    uint64_t position; /* of the bytes being decoded */
    bool drive_flow;   /* false for speculation, ETMv3 and PTM, where only the elements do */

    enum engine_stop stop;  /* once it is not STOP_NEEDS_MORE, all else is ignored */
    uint64_t stop_position; /* valid from then on */
    bool needs_address;     /* after an Exception or Q packet, until its address */

    /* Valid if they drive the flow. */
    bool is_64_bit;             /* by the last context; true before the first */
    bool has_q_elements;        /* since the last reset */
    bool awaits_return_address; /* from an Exception packet to its address */
    bool is_in_exception;       /* the last packet was that address */
    bool follows_address;       /* the last packet was any other address */
    uint32_t atoms;             /* of the last packet, less those that have yielded a range */
    unsigned atom_count;

    /* Valid if they do not: a bit for each recent element that an address follows, newest lowest.
     */
    uint64_t addressed;
    uint64_t unseen_cycles;  /* of packets, less those that elements have given the flow */
    uint64_t waiting_cycles; /* of ETMv3's and PTM's elements since the last range */
};

/* The state before any packet. */
struct opencsd_packets opencsd_packets_start(struct flow *flow, struct handover *handover);
/* Its context is a struct opencsd_packets. */
packet_monitor opencsd_see_packet;
/* The same for ETMv3 and PTM, of which it notes only the cycles. */
packet_monitor opencsd_see_older_packet;
/* Accounts for the atoms that OpenCSD gave no range for. */
void opencsd_settle_atoms(struct opencsd_packets *packets);
/* OpenCSD did not follow trace that the code bears out. */
void opencsd_give_up(struct flow *flow);

/* OpenCSD gave a range for the oldest atom. */
static inline void opencsd_use_atom(struct opencsd_packets *packets) {
    packets->atoms >>= 1;
    packets->atom_count -= packets->atom_count > 0;
}

/* Whether ranges go through the flow's checks, or are taken as given. */
static inline bool opencsd_is_checked(const struct opencsd_packets *packets) {
    return packets->drive_flow && packets->is_64_bit && !packets->has_q_elements &&
           flow_is_checked(packets->flow);
}

#endif
