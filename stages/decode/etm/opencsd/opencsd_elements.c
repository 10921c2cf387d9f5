#include "stages/decode/etm/opencsd/opencsd_elements.h"

#include "stages/decode/etm/flow/given.h"
#include "stages/decode/etm/protocol/exceptions.h"
#include "stages/decode/etm/protocol/unit.h"

static void take_checked_range(struct opencsd_packets *packets,
                               const ocsd_generic_trace_elem *range) {
    struct flow *flow = packets->flow;
    /* An exception's own element says where its range ends. */
    if (packets->is_in_exception || range->last_i_type == OCSD_INSTR_OTHER)
        return;
    opencsd_use_atom(packets);
    if (!flow_knows_pc(flow))
        return;
    if (flow->block->address + flow->bias != range->st_addr)
        flow_jump(flow, range->st_addr);
    if (block_takes_atom(flow->block) && block_end(flow->block) + flow->bias != range->en_addr)
        opencsd_give_up(flow);
    else
        flow_atoms(flow, range->last_instr_exec, 1);
}

static void take_given_range(struct opencsd_packets *packets,
                             const ocsd_generic_trace_elem *range) {
    bool is_branch =
        range->last_i_type == OCSD_INSTR_BR || range->last_i_type == OCSD_INSTR_BR_INDIRECT;
    struct block model = {
        .size = (uint32_t)(range->en_addr - range->st_addr),
        .last_size = (uint8_t)range->last_instr_sz,
        .set = range->isa == ocsd_isa_aarch64 ? SET_A64
               : range->isa == ocsd_isa_arm   ? SET_A32
                                              : SET_T32,
        .exit = is_branch && !packets->is_in_exception ? EXIT_INDIRECT : EXIT_CUT,
        .is_conditional = is_branch && !packets->is_in_exception && range->last_instr_cond,
        .is_call = range->last_i_subtype == OCSD_S_INSTR_BR_LINK,
        .is_return = range->last_i_subtype == OCSD_S_INSTR_V8_RET ||
                     range->last_i_subtype == OCSD_S_INSTR_V7_IMPLIED_RET,
    };
    if (range->en_addr > range->st_addr)
        given_range(packets->flow, range->st_addr, model, range->last_instr_exec);
}

/* As ETMv4 numbers it. */
static unsigned exception_type(const struct trace_unit_record *unit, unsigned number) {
    if (unit_is_etm4_or_ete(unit))
        return number;
    return number == ETM3_EXCEPTION_RESET       ? EXCEPTION_PE_RESET
           : number == ETM3_EXCEPTION_UNDEFINED ? EXCEPTION_TRAP
           : number == ETM3_EXCEPTION_SVC       ? EXCEPTION_CALL
                                                : number;
}

static void take_exception(struct opencsd_packets *packets,
                           const ocsd_generic_trace_elem *element) {
    unsigned type = exception_type(packets->flow->unit, element->exception_number);
    if (opencsd_is_checked(packets) && packets->is_in_exception)
        flow_exception(packets->flow, type, element->en_addr, element->excep_ret_addr_br_tgt);
    else
        flow_interrupt(packets->flow, type, element->excep_ret_addr ? element->en_addr : 0);
}

/* The elements that stand for packets, for trace whose packets do not drive the flow. */
static void take_packet_element(struct flow *flow, const ocsd_generic_trace_elem *element) {
    const ocsd_pe_context *context = &element->context;
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        flow_context(flow, unit_thread_in(flow->unit, context->vmid_valid ? &context->vmid : NULL,
                                          context->ctxt_id_valid ? &context->context_id : NULL));
        break;
    case OCSD_GEN_TRC_ELEM_TRACE_ON:
        flow_count(flow, FIGURE_OVERFLOWS, element->trace_on_reason == TRACE_ON_OVERFLOW);
        flow_gap(flow, GAP_TRACE_ON);
        break;
    case OCSD_GEN_TRC_ELEM_NO_SYNC:
        flow_count(flow, FIGURE_BAD_PACKETS, element->unsync_eot_info == UNSYNC_BAD_PACKET);
        flow_end(flow);
        break;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP:
        flow_timestamp(flow, element->timestamp);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
        flow_exception_return(flow);
        break;
    default:
        break;
    }
}

static void give_cycles(struct opencsd_packets *packets, uint64_t cycles) {
    packets->unseen_cycles -= min_u64(packets->unseen_cycles, cycles);
    flow_cycles(packets->flow, cycles);
}

/* In ETMv4, a timestamp's count is a part of the next Cycle Count's. In ETMv3 and PTM all counts
 * add up, and belong to the next range, or else to the time for which trace was off. */
static void take_cycles(struct opencsd_packets *packets, const ocsd_generic_trace_elem *element) {
    ocsd_gen_trc_elem_t type = element->elem_type;
    if (unit_is_etm4_or_ete(packets->flow->unit)) {
        if (type == OCSD_GEN_TRC_ELEM_CYCLE_COUNT)
            give_cycles(packets, element->cycle_count);
        return;
    }
    packets->waiting_cycles += element->has_cc ? element->cycle_count : 0;
    if (packets->waiting_cycles && (type == OCSD_GEN_TRC_ELEM_INSTR_RANGE ||
                                    (element->has_cc && (type == OCSD_GEN_TRC_ELEM_TRACE_ON ||
                                                         type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)))) {
        give_cycles(packets, packets->waiting_cycles);
        packets->waiting_cycles = 0;
    }
}

ocsd_datapath_resp_t opencsd_take_element(const void *context, ocsd_trc_index_t index,
                                          uint8_t trace_id,
                                          const ocsd_generic_trace_elem *element) {
    (void)index;
    (void)trace_id;
    struct opencsd_packets *packets = (struct opencsd_packets *)context;
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        (opencsd_is_checked(packets) ? take_checked_range : take_given_range)(packets, element);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        take_exception(packets, element);
        break;
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        if (!opencsd_is_checked(packets))
            given_unreadable(packets->flow, element->st_addr);
        break;
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
        flow_count(packets->flow, FIGURE_PATHLESS, element->num_instr_range);
        flow_gap(packets->flow, GAP_LOST);
        break;
    default:
        if (!packets->drive_flow)
            take_packet_element(packets->flow, element);
    }
    if (!packets->drive_flow)
        take_cycles(packets, element);
    return OCSD_RESP_CONT;
}
