#include "stages/decode/etm/opencsd/opencsd.h"

#include "stages/decode/etm/opencsd/opencsd_elements.h"
#include "stages/decode/etm/protocol/unit.h"

/* The first version that decodes speculation rightly. */
enum { OPENCSD_1_6_1 = 0x010601 };
/* OpenCSD reads all that it is given, even past a packet at which decoding has stopped. */
enum { SLICE_SIZE = 256 };

struct opencsd_engine {
    dcd_tree_handle_t tree;
    struct opencsd_packets packets; /* the context of the tree's callbacks */
};

static uint32_t read_memory(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                            uint32_t size, uint8_t *buffer) {
    (void)space;
    const struct opencsd_packets *packets = context;
    return location_copy_code(view_locate(&packets->flow->view, address), buffer, size);
}

struct opencsd_engine *opencsd_engine_new(struct flow *flow, struct handover *handover) {
    struct opencsd_engine *engine = memory_zeroed(1, sizeof *engine);
    engine->packets = opencsd_packets_start(flow, handover);
    engine->tree = opencsd_tree_new(flow->unit, false,
                                    &(struct opencsd_callbacks){opencsd_take_element, read_memory,
                                                                unit_is_etm4_or_ete(flow->unit)
                                                                    ? opencsd_see_packet
                                                                    : opencsd_see_older_packet,
                                                                &engine->packets});
    if (!engine->tree) {
        free(engine);
        return NULL;
    }
    flow_count(flow, FIGURE_OPENCSD_SPECULATION,
               unit_speculates(flow->unit) && ocsd_get_version() < OPENCSD_1_6_1);
    return engine;
}

void opencsd_engine_free(struct opencsd_engine *engine) {
    if (engine)
        opencsd_tree_free(engine->tree);
    free(engine);
}

struct engine_result opencsd_engine_decode(struct opencsd_engine *engine, struct bytes bytes,
                                           uint64_t position) {
    struct opencsd_packets *packets = &engine->packets;
    uint32_t used = 0;
    packets->position = position;
    bytes = bytes_slice(bytes, 0, SLICE_SIZE);
    ocsd_datapath_resp_t response =
        ocsd_dt_process_data(engine->tree, OCSD_OP_DATA, (ocsd_trc_index_t)position,
                             (uint32_t)bytes.size, bytes.data, &used);
    if (packets->stop != STOP_NEEDS_MORE)
        return (struct engine_result){
            packets->stop_position - min_u64(packets->stop_position, position), packets->stop};
    opencsd_settle_atoms(packets);
    if (OCSD_DATA_RESP_IS_FATAL(response))
        return (struct engine_result){min_u64(used ? used - 1 : 0, bytes.size - 1),
                                      packets->drive_flow ? STOP_UNSUPPORTED : STOP_BAD_PACKET};
    return (struct engine_result){bytes.size, STOP_NEEDS_MORE};
}

void opencsd_engine_reset(struct opencsd_engine *engine) {
    if (!engine->packets.drive_flow)
        ocsd_dt_process_data(engine->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    ocsd_dt_process_data(engine->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
    /* OpenCSD gives no element for the counts of code that it has not followed or committed. */
    if (engine->packets.unseen_cycles)
        publisher_put(&engine->packets.flow->publisher,
                      (struct flow_event){EVENT_CYCLES, CYCLES_UNPLACED,
                                          .value = engine->packets.unseen_cycles});
    engine->packets = opencsd_packets_start(engine->packets.flow, engine->packets.handover);
}
