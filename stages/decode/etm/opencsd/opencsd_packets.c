#include "stages/decode/etm/opencsd/opencsd_packets.h"

#include "stages/decode/etm/protocol/unit.h"

struct opencsd_packets opencsd_packets_start(struct flow *flow, struct handover *handover) {
    return (struct opencsd_packets){flow, handover,
                                    .drive_flow = unit_is_etm4_or_ete(flow->unit) &&
                                                  !unit_speculates(flow->unit),
                                    .is_64_bit = true};
}

void opencsd_give_up(struct flow *flow) {
    flow_count(flow, FIGURE_OPENCSD_FAULTS, 1);
    flow_gap(flow, GAP_LOST);
    flow_context(flow, NO_ID);
}

void opencsd_settle_atoms(struct opencsd_packets *packets) {
    struct flow *flow = packets->flow;
    if (packets->atom_count && opencsd_is_checked(packets) && flow_knows_pc(flow)) {
        if (block_takes_atom(flow->block))
            opencsd_give_up(flow);
        else
            flow_atoms(flow, packets->atoms, 1);
    }
    packets->atom_count = 0;
}

static void see_context(struct opencsd_packets *packets, const etmv4_context_t *context) {
    const struct trace_unit_record *unit = packets->flow->unit;
    packets->is_64_bit = context->SF;
    flow_context(packets->flow, unit_thread_in(unit, context->updated_v ? &context->VMID : NULL,
                                               context->updated_c ? &context->ctxtID : NULL));
}

static void see_address(struct opencsd_packets *packets, const ocsd_etmv4_i_pkt *packet,
                        bool has_context) {
    packets->is_in_exception = packets->awaits_return_address;
    packets->awaits_return_address = false;
    packets->follows_address = !packets->is_in_exception;
    if (has_context)
        packets->is_64_bit = packet->context.SF;
    if (packets->follows_address && opencsd_is_checked(packets))
        flow_address(packets->flow, packet->v_addr.val);
    if (has_context)
        see_context(packets, &packet->context);
    handover_at_packet(packets->handover, &packets->flow->publisher, packets->follows_address,
                       has_context);
}

static void stop_at(struct opencsd_packets *packets, enum engine_stop stop, uint64_t position) {
    packets->stop = stop;
    packets->stop_position = position;
}

static uint32_t threshold_in(const ocsd_etmv4_i_pkt *trace_info) {
    return trace_info->pkt_valid.bits.cc_thresh_valid ? trace_info->cc_threshold : 0;
}

static void see(struct opencsd_packets *packets, const ocsd_etmv4_i_pkt *packet,
                uint64_t position) {
    struct flow *flow = packets->flow;
    bool follows_address = packets->follows_address;
    packets->is_in_exception = packets->follows_address = false;
    switch ((unsigned)packet->type) {
    case ETM4_PKT_I_ATOM_F6 ... ETM4_PKT_I_ATOM_F3:
        packets->atoms = packet->atom.En_bits;
        packets->atom_count = packet->atom.num;
        break;
    case ETM4_PKT_I_ADDR_MATCH ... ETM4_PKT_I_ADDR_L_64IS1:
        see_address(packets, packet, false);
        break;
    case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
        see_address(packets, packet, true);
        break;
    case ETM4_PKT_I_CTXT:
        if (packet->context.updated) {
            see_context(packets, &packet->context);
            handover_at_packet(packets->handover, &flow->publisher, follows_address, true);
        }
        break;
    case ETM4_PKT_I_ASYNC:
        handover_at_async(packets->handover, position);
        break;
    case ETM4_PKT_I_TRACE_INFO:
        flow_trace_info(flow);
        flow_set_threshold(flow, threshold_in(packet));
        break;
    case ETM4_PKT_I_CCNT_F2 ... ETM4_PKT_I_CCNT_F3:
        flow_cycles(flow, packet->cycle_count);
        break;
    case ETM4_PKT_I_TIMESTAMP:
        flow_timestamp(flow, packet->ts.timestamp);
        break;
    case ETM4_PKT_I_TRACE_ON:
        flow_gap(flow, GAP_TRACE_ON);
        break;
    case ETM4_PKT_I_EXCEPT:
        packets->awaits_return_address = true;
        break;
    case ETM4_PKT_I_EXCEPT_RTN:
        flow_exception_return(flow);
        break;
    case ETE_PKT_I_PE_RESET:
    case ETE_PKT_I_TRANS_FAIL:
        flow_end(flow);
        break;
    case ETM4_PKT_I_Q:
        packets->has_q_elements = true;
        break;
    case ETM4_PKT_I_DISCARD:
    case ETM4_PKT_I_OVERFLOW:
        stop_at(packets, STOP_OVERFLOW, position);
        break;
    case ETM4_PKT_I_COMMIT ... ETM4_PKT_I_CANCEL_F3:
    case ETM4_PKT_I_BAD_SEQUENCE ... ETM4_PKT_I_RESERVED_CFG:
        stop_at(packets, STOP_BAD_PACKET, position);
        break;
    default:
        break;
    }
}

static uint64_t shifted(uint64_t bits, uint64_t places, bool to_older) {
    return places >= 64 ? (to_older ? 0 : UINT64_MAX) : to_older ? bits << places : bits >> places;
}

/* Before 1.4.1, OpenCSD uses freed memory when it mispredicts an atom that an address follows. */
static void guard_speculation(struct opencsd_packets *packets, const ocsd_etmv4_i_pkt *packet,
                              uint64_t position) {
    enum { OPENCSD_1_4_1 = 0x010401 };
    unsigned type = packet->type;
    bool is_address = type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && type <= ETE_PKT_I_SRC_ADDR_L_64IS1 &&
                      type != ETE_PKT_I_TS_MARKER;
    bool resolves = type >= ETM4_PKT_I_CANCEL_F1 && type <= ETM4_PKT_I_CANCEL_F3;
    if (resolves || (type >= ETM4_PKT_I_ATOM_F6 && type <= ETM4_PKT_I_ATOM_F3))
        packets->addressed = shifted(packets->addressed, packet->atom.num, true);
    if (resolves)
        packets->addressed = shifted(packets->addressed, packet->cancel_elements, false);
    /* Cancelling any other element may uncover an address too, so such elements add no bit. */
    packets->addressed |= is_address;
    if (resolves && type != ETM4_PKT_I_CANCEL_F1 && packets->addressed & 1 &&
        ocsd_get_version() < OPENCSD_1_4_1)
        stop_at(packets, STOP_UNSUPPORTED, position);
}

static void see_speculative(struct opencsd_packets *packets, const ocsd_etmv4_i_pkt *packet,
                            uint64_t position) {
    if (packet->type == ETM4_PKT_I_TRACE_INFO)
        flow_set_threshold(packets->flow, threshold_in(packet));
    else if (packet->type >= ETM4_PKT_I_CCNT_F2 && packet->type <= ETM4_PKT_I_CCNT_F3)
        packets->unseen_cycles += packet->cycle_count;
    guard_speculation(packets, packet, position);
}

/* OpenCSD crashes if an exception or a Q element is committed before its address has come. */
static bool is_out_of_sequence(struct opencsd_packets *packets, const ocsd_etmv4_i_pkt *packet) {
    unsigned type = packet->type;
    bool needed_address = packets->needs_address;
    packets->needs_address = type == ETM4_PKT_I_EXCEPT ||
                             (type == ETM4_PKT_I_Q && !packet->Q_pkt.addr_present) ||
                             (needed_address && type == ETM4_PKT_I_CTXT);
    if (type == ETM4_PKT_I_TRACE_INFO && packet->curr_spec_depth > packets->flow->unit->idr8)
        return true;
    return needed_address && (type < ETM4_PKT_I_CTXT || type > ETM4_PKT_I_ADDR_L_64IS1);
}

void opencsd_see_packet(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
                        const void *packet, uint32_t size, const uint8_t *data) {
    (void)size;
    (void)data;
    struct opencsd_packets *packets = (struct opencsd_packets *)context;
    if (operation != OCSD_OP_DATA)
        return;
    /* The index is the position's low 32 bits, and may lie a little before these bytes. */
    uint64_t position = packets->position +
                        (uint64_t)(int64_t)(int32_t)((uint32_t)index - (uint32_t)packets->position);
    if (packets->stop == STOP_NEEDS_MORE) {
        opencsd_settle_atoms(packets);
        if (is_out_of_sequence(packets, packet))
            stop_at(packets, STOP_BAD_PACKET, position);
        else
            (packets->drive_flow ? see : see_speculative)(packets, packet, position);
    }
    /* OpenCSD acts on the packet after this call, and nothing else can keep it from doing so. */
    if (packets->stop != STOP_NEEDS_MORE)
        ((ocsd_etmv4_i_pkt *)packet)->type = ETM4_PKT_I_IGNORE;
}

void opencsd_see_older_packet(const void *context, ocsd_datapath_op_t operation,
                              ocsd_trc_index_t index, const void *packet, uint32_t size,
                              const uint8_t *data) {
    (void)index;
    (void)size;
    (void)data;
    struct opencsd_packets *packets = (struct opencsd_packets *)context;
    if (operation != OCSD_OP_DATA)
        return;
    if (packets->flow->unit->protocol == PROTOCOL_PTM) {
        const ocsd_ptm_pkt *ptm = packet;
        packets->unseen_cycles += ptm->cc_valid ? ptm->cycle_count : 0;
        return;
    }
    const ocsd_etmv3_pkt *etm3 = packet;
    if (etm3->type == ETM3_PKT_P_HDR || etm3->type == ETM3_PKT_CYCLE_COUNT ||
        etm3->type == ETM3_PKT_I_SYNC_CYCLE)
        packets->unseen_cycles += etm3->cycle_count;
}
