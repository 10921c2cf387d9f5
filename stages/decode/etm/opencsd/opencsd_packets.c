#include "stages/decode/etm/opencsd/opencsd_state.h"
#include "stages/decode/etm/protocol/unit.h"

void opencsd_give_up(struct opencsd_engine *engine) {
    flow_count(engine->flow, FIGURE_OPENCSD_FAULTS, 1);
    flow_gap(engine->flow, GAP_LOST);
    flow_context(engine->flow, NO_ID);
}

void opencsd_settle_atoms(struct opencsd_engine *engine) {
    struct flow *flow = engine->flow;
    if (engine->atom_count && opencsd_is_checked(engine) && flow_is_placed(flow)) {
        if (block_takes_atom(flow->block))
            opencsd_give_up(engine);
        else
            flow_atoms(flow, engine->atoms, 1);
    }
    engine->atom_count = 0;
}

static void see_context(struct opencsd_engine *engine, const etmv4_context_t *context) {
    const struct trace_unit_record *unit = engine->flow->unit;
    engine->is_64_bit = context->SF;
    flow_context(engine->flow, context->updated_v && unit_has_thread_in_vmid(unit) ? context->VMID
                               : context->updated_c && unit_has_thread_in_context_id(unit)
                                   ? context->ctxtID
                                   : NO_ID);
}

static void see_address(struct opencsd_engine *engine, const ocsd_etmv4_i_pkt *packet,
                        bool has_context) {
    engine->is_in_exception = engine->awaits_return_address;
    engine->awaits_return_address = false;
    engine->follows_address = !engine->is_in_exception;
    if (has_context)
        engine->is_64_bit = packet->context.SF;
    if (engine->follows_address && opencsd_is_checked(engine))
        flow_address(engine->flow, packet->v_addr.val);
    if (has_context)
        see_context(engine, &packet->context);
    handover_at_packet(engine->handover, engine->flow, engine->follows_address, has_context);
}

static void stop_at(struct opencsd_engine *engine, enum engine_stop stop, uint64_t position) {
    engine->stop = stop;
    engine->stop_position = position;
}

static void see(struct opencsd_engine *engine, const ocsd_etmv4_i_pkt *packet, uint64_t position) {
    struct flow *flow = engine->flow;
    bool follows_address = engine->follows_address;
    engine->is_in_exception = engine->follows_address = false;
    switch ((unsigned)packet->type) {
    case ETM4_PKT_I_ATOM_F6 ... ETM4_PKT_I_ATOM_F3:
        engine->atoms = packet->atom.En_bits;
        engine->atom_count = packet->atom.num;
        break;
    case ETM4_PKT_I_ADDR_MATCH ... ETM4_PKT_I_ADDR_L_64IS1:
        see_address(engine, packet, false);
        break;
    case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
        see_address(engine, packet, true);
        break;
    case ETM4_PKT_I_CTXT:
        if (packet->context.updated) {
            see_context(engine, &packet->context);
            handover_at_packet(engine->handover, flow, follows_address, true);
        }
        break;
    case ETM4_PKT_I_ASYNC:
        handover_at_sync(engine->handover, position);
        break;
    case ETM4_PKT_I_TRACE_INFO:
        flow_synchronize(flow);
        break;
    case ETM4_PKT_I_TIMESTAMP:
        flow_timestamp(flow, packet->ts.timestamp);
        break;
    case ETM4_PKT_I_TRACE_ON:
        flow_gap(flow, GAP_TRACE_ON);
        break;
    case ETM4_PKT_I_EXCEPT:
        engine->awaits_return_address = true;
        break;
    case ETM4_PKT_I_EXCEPT_RTN:
        flow_exception_return(flow);
        break;
    case ETE_PKT_I_PE_RESET:
    case ETE_PKT_I_TRANS_FAIL:
        flow_end(flow);
        break;
    case ETM4_PKT_I_Q:
        engine->has_pathless = true;
        break;
    case ETM4_PKT_I_DISCARD:
    case ETM4_PKT_I_OVERFLOW:
        stop_at(engine, STOP_OVERFLOW, position);
        break;
    case ETM4_PKT_I_COMMIT ... ETM4_PKT_I_CANCEL_F3:
    case ETM4_PKT_I_BAD_SEQUENCE ... ETM4_PKT_I_RESERVED_CFG:
        stop_at(engine, STOP_BAD_PACKET, position);
        break;
    default:
        break;
    }
}

static uint64_t shifted(uint64_t bits, uint64_t places, bool to_older) {
    return places >= 64 ? (to_older ? 0 : UINT64_MAX) : to_older ? bits << places : bits >> places;
}

/* Before 1.4.1, OpenCSD uses freed memory when it mispredicts an atom that an address follows. */
static void guard_speculation(struct opencsd_engine *engine, const ocsd_etmv4_i_pkt *packet,
                              uint64_t position) {
    enum { OPENCSD_1_4_1 = 0x010401 };
    unsigned type = packet->type;
    bool is_address = type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && type <= ETE_PKT_I_SRC_ADDR_L_64IS1 &&
                      type != ETE_PKT_I_TS_MARKER;
    bool resolves = type >= ETM4_PKT_I_CANCEL_F1 && type <= ETM4_PKT_I_CANCEL_F3;
    if (resolves || (type >= ETM4_PKT_I_ATOM_F6 && type <= ETM4_PKT_I_ATOM_F3))
        engine->addressed = shifted(engine->addressed, packet->atom.num, true);
    if (resolves)
        engine->addressed = shifted(engine->addressed, packet->cancel_elements, false);
    /* Cancelling any other element may uncover an address too, so such elements add no bit. */
    engine->addressed |= is_address;
    if (resolves && type != ETM4_PKT_I_CANCEL_F1 && engine->addressed & 1 &&
        ocsd_get_version() < OPENCSD_1_4_1)
        stop_at(engine, STOP_UNSUPPORTED, position);
}

/* OpenCSD crashes if an exception or a Q element is committed before its address has come. */
static bool is_out_of_sequence(struct opencsd_engine *engine, const ocsd_etmv4_i_pkt *packet) {
    unsigned type = packet->type;
    bool needed_address = engine->needs_address;
    engine->needs_address = type == ETM4_PKT_I_EXCEPT ||
                            (type == ETM4_PKT_I_Q && !packet->Q_pkt.addr_present) ||
                            (needed_address && type == ETM4_PKT_I_CTXT);
    if (type == ETM4_PKT_I_TRACE_INFO && packet->curr_spec_depth > engine->flow->unit->idr8)
        return true;
    return needed_address && (type < ETM4_PKT_I_CTXT || type > ETM4_PKT_I_ADDR_L_64IS1);
}

void opencsd_see_packet(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
                        const void *packet, uint32_t size, const uint8_t *data) {
    (void)size;
    (void)data;
    struct opencsd_engine *engine = (struct opencsd_engine *)context;
    if (operation != OCSD_OP_DATA)
        return;
    /* The index is the position's low 32 bits, and may lie a little before these bytes. */
    uint64_t position = engine->position +
                        (uint64_t)(int64_t)(int32_t)((uint32_t)index - (uint32_t)engine->position);
    if (engine->stop == STOP_NEEDS_MORE) {
        opencsd_settle_atoms(engine);
        if (is_out_of_sequence(engine, packet))
            stop_at(engine, STOP_BAD_PACKET, position);
        else
            (engine->sees_packets ? see : guard_speculation)(engine, packet, position);
    }
    /* OpenCSD acts on the packet after this call, and nothing else can keep it from doing so. */
    if (engine->stop != STOP_NEEDS_MORE)
        ((ocsd_etmv4_i_pkt *)packet)->type = ETM4_PKT_I_IGNORE;
}
