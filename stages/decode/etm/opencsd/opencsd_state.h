/* What the OpenCSD engine's two halves share: the one sees packets, the other takes elements. */
#ifndef TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_STATE_H
#define TRACEMILL_DECODE_ETM_OPENCSD_OPENCSD_STATE_H

#include "stages/decode/etm/opencsd/opencsd.h"
#include "stages/decode/etm/opencsd/opencsd_tree.h"

struct opencsd_engine {
    struct flow *flow;
    struct handover *handover;
    dcd_tree_handle_t tree;
    uint64_t position; /* of the bytes being decoded */

    bool sees_packets;
    bool is_64_bit, has_pathless; /* together they decide whether ranges are checked */
    bool needs_address, awaits_return_address, is_in_exception, follows_address;
    uint32_t atoms; /* of the last packet, less those that have yielded a range */
    unsigned atom_count;

    uint64_t addressed; /* for speculation: a bit for each recent element that an address follows */

    enum engine_stop stop; /* once it is not STOP_NEEDS_MORE, all else is ignored */
    uint64_t stop_position;
};

static inline bool opencsd_is_checked(const struct opencsd_engine *engine) {
    return engine->sees_packets && engine->is_64_bit && !engine->has_pathless &&
           !(engine->flow->view.variant & VARIANT_UNCHECKED);
}

packet_monitor opencsd_see_packet;
/* Accounts for the atoms that OpenCSD gave no range for. */
void opencsd_settle_atoms(struct opencsd_engine *engine);
/* OpenCSD did not follow trace that the code bears out. */
void opencsd_give_up(struct opencsd_engine *engine);

#endif
