#include "stages/decode/etm/opencsd/opencsd_state.h"
#include "stages/decode/etm/protocol/unit.h"

/* The first version that decodes speculation rightly. */
enum { OPENCSD_1_6_1 = 0x010601 };
/* OpenCSD reads all that it is given, even past a packet at which decoding has stopped. */
enum { SLICE_SIZE = 256 };

static uint32_t read_memory(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                            uint32_t size, uint8_t *buffer) {
    (void)space;
    const struct opencsd_engine *engine = context;
    return location_copy_code(view_locate(&engine->flow->view, address), buffer, size);
}

static void take_checked_range(struct opencsd_engine *engine,
                               const ocsd_generic_trace_elem *range) {
    struct flow *flow = engine->flow;
    /* An exception's own element says where its range ends. */
    if (engine->is_in_exception || range->last_i_type == OCSD_INSTR_OTHER)
        return;
    engine->atoms >>= 1;
    engine->atom_count -= engine->atom_count > 0;
    if (!flow_is_placed(flow))
        return;
    if (flow->block->address + flow->bias != range->st_addr)
        flow_jump(flow, range->st_addr);
    if (block_takes_atom(flow->block) && block_end(flow->block) + flow->bias != range->en_addr)
        opencsd_give_up(engine);
    else
        flow_atoms(flow, range->last_instr_exec, 1);
}

static void take_given_range(struct opencsd_engine *engine, const ocsd_generic_trace_elem *range) {
    bool is_branch =
        range->last_i_type == OCSD_INSTR_BR || range->last_i_type == OCSD_INSTR_BR_INDIRECT;
    struct block model = {
        .size = (uint32_t)(range->en_addr - range->st_addr),
        .last_size = (uint8_t)range->last_instr_sz,
        .set = range->isa == ocsd_isa_aarch64 ? SET_A64
               : range->isa == ocsd_isa_arm   ? SET_A32
                                              : SET_T32,
        .exit = is_branch && !engine->is_in_exception ? EXIT_INDIRECT : EXIT_CUT,
        .is_conditional = is_branch && !engine->is_in_exception && range->last_instr_cond,
        .is_call = range->last_i_subtype == OCSD_S_INSTR_BR_LINK,
        .is_return = range->last_i_subtype == OCSD_S_INSTR_V8_RET ||
                     range->last_i_subtype == OCSD_S_INSTR_V7_IMPLIED_RET,
    };
    if (range->en_addr > range->st_addr)
        flow_given_range(engine->flow, range->st_addr, model, range->last_instr_exec);
}

/* ETMv3 and PTM number three of the exceptions differently. */
static unsigned exception_type(const struct trace_unit_record *unit, unsigned number) {
    enum { RESET = 0, CALL = 2, TRAP = 3, OLD_RESET = 8, OLD_UNDEFINED = 9, OLD_SVC = 10 };
    if (unit_is_etm4_or_ete(unit))
        return number;
    return number == OLD_RESET       ? RESET
           : number == OLD_UNDEFINED ? TRAP
           : number == OLD_SVC       ? CALL
                                     : number;
}

static void take_exception(struct opencsd_engine *engine, const ocsd_generic_trace_elem *element) {
    unsigned type = exception_type(engine->flow->unit, element->exception_number);
    if (opencsd_is_checked(engine) && engine->is_in_exception)
        flow_exception(engine->flow, type, element->en_addr, element->excep_ret_addr_br_tgt);
    else
        flow_given_exception(engine->flow, type, element->excep_ret_addr ? element->en_addr : 0);
}

/* The elements that stand for packets, for trace whose packets are not seen. */
static void take_packet_element(struct flow *flow, const ocsd_generic_trace_elem *element) {
    const ocsd_pe_context *context = &element->context;
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        flow_context(flow, context->vmid_valid && unit_has_thread_in_vmid(flow->unit)
                               ? context->vmid
                           : context->ctxt_id_valid && unit_has_thread_in_context_id(flow->unit)
                               ? context->context_id
                               : NO_ID);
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

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t index,
                                         uint8_t trace_id, const ocsd_generic_trace_elem *element) {
    (void)index;
    (void)trace_id;
    struct opencsd_engine *engine = (struct opencsd_engine *)context;
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        (opencsd_is_checked(engine) ? take_checked_range : take_given_range)(engine, element);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        take_exception(engine, element);
        break;
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        if (!opencsd_is_checked(engine))
            flow_given_unreadable(engine->flow, element->st_addr);
        break;
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
        flow_count(engine->flow, FIGURE_PATHLESS, element->num_instr_range);
        flow_gap(engine->flow, GAP_LOST);
        break;
    default:
        if (!engine->sees_packets)
            take_packet_element(engine->flow, element);
    }
    return OCSD_RESP_CONT;
}

struct opencsd_engine *opencsd_engine_new(struct flow *flow, struct handover *handover) {
    struct opencsd_engine *engine = memory_zeroed(1, sizeof *engine);
    bool speculates = unit_speculates(flow->unit);
    *engine = (struct opencsd_engine){
        flow, handover, .sees_packets = unit_is_etm4_or_ete(flow->unit) && !speculates,
        .is_64_bit = true};
    engine->tree =
        opencsd_tree_new(flow->unit, false,
                         &(struct opencsd_callbacks){
                             take_element, read_memory,
                             unit_is_etm4_or_ete(flow->unit) ? opencsd_see_packet : NULL, engine});
    if (!engine->tree) {
        free(engine);
        return NULL;
    }
    flow_count(flow, FIGURE_OPENCSD_SPECULATION, speculates && ocsd_get_version() < OPENCSD_1_6_1);
    return engine;
}

void opencsd_engine_free(struct opencsd_engine *engine) {
    if (engine)
        opencsd_tree_free(engine->tree);
    free(engine);
}

struct engine_result opencsd_engine_decode(struct opencsd_engine *engine, struct bytes bytes,
                                           uint64_t position) {
    uint32_t used = 0;
    engine->position = position;
    bytes = bytes_slice(bytes, 0, SLICE_SIZE);
    ocsd_datapath_resp_t response =
        ocsd_dt_process_data(engine->tree, OCSD_OP_DATA, (ocsd_trc_index_t)position,
                             (uint32_t)bytes.size, bytes.data, &used);
    if (engine->stop != STOP_NEEDS_MORE)
        return (struct engine_result){
            engine->stop_position - min_u64(engine->stop_position, position), engine->stop};
    opencsd_settle_atoms(engine);
    if (OCSD_DATA_RESP_IS_FATAL(response))
        return (struct engine_result){min_u64(used ? used - 1 : 0, bytes.size - 1),
                                      engine->sees_packets ? STOP_UNSUPPORTED : STOP_BAD_PACKET};
    return (struct engine_result){bytes.size, STOP_NEEDS_MORE};
}

void opencsd_engine_reset(struct opencsd_engine *engine) {
    if (!engine->sees_packets)
        ocsd_dt_process_data(engine->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    ocsd_dt_process_data(engine->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
    *engine = (struct opencsd_engine){engine->flow, engine->handover, engine->tree,
                                      .sees_packets = engine->sees_packets, .is_64_bit = true};
}
