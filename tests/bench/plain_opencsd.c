/* The peer of the trace benchmarks: OpenCSD alone, with its own deframer, counting instructions
 * and cycles. It reads what tracemill-extract --by-reference writes for the trace of one CPU. */
#include "pipeline/cli/stage.h"
#include "stages/decode/context/decode_context.h"
#include "stages/decode/etm/demux/frames.h"
#include "stages/decode/etm/opencsd/opencsd_tree.h"
#include "stages/decode/store.h"

#include <inttypes.h>

struct peer {
    struct decode_context context;
    struct store store;
    dcd_tree_handle_t tree;
    const struct space *space;
    uint64_t place, instructions, cycles;
};

static uint32_t read_memory(const void *owner, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                            uint32_t size, uint8_t *buffer) {
    (void)space;
    struct peer *peer = (struct peer *)owner;
    const struct mapping *mapping =
        decode_context_mapping_at(&peer->context, peer->space, address, peer->place);
    return location_copy_code(modules_locate(&peer->context.modules, mapping, address), buffer,
                              size);
}

static ocsd_datapath_resp_t count_element(const void *owner, ocsd_trc_index_t index,
                                          uint8_t trace_id,
                                          const ocsd_generic_trace_elem *element) {
    (void)index;
    (void)trace_id;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        ((struct peer *)owner)->instructions += element->num_instr_range;
    else if (element->elem_type == OCSD_GEN_TRC_ELEM_CYCLE_COUNT)
        ((struct peer *)owner)->cycles += element->cycle_count;
    return OCSD_RESP_CONT;
}

static bool start(struct peer *peer, const struct fragment_record *fragment, struct error *error) {
    decode_context_index(&peer->context);
    const struct trace_unit_record *unit = NULL;
    for (size_t at = 0; !unit && at < fragment->data.size; at += FRAME_SIZE)
        unit = decode_context_unit_of(
            &peer->context, fragment,
            frames_last_id(bytes_slice(fragment->data, at, FRAME_SIZE), TRACE_ID_UNKNOWN));
    if (unit)
        peer->tree = opencsd_tree_new(
            unit, true, &(struct opencsd_callbacks){count_element, read_memory, NULL, peer});
    return peer->tree || fail(error, "OpenCSD cannot be set up for this recording");
}

static bool take_record(void *owner, const struct record *record, struct error *error) {
    struct peer *peer = owner;
    if (record->type != RECORD_FRAGMENT) {
        decode_context_add(&peer->context, record);
        return true;
    }
    struct fragment_record fragment = record->as.fragment;
    if (!store_keep(&peer->store, &fragment, error) ||
        (!peer->tree && !start(peer, &fragment, error)))
        return false;
    peer->place = fragment.place;
    peer->space =
        tasks_thread_at(&peer->context.tasks, (uint32_t)fragment.tid, fragment.place).space;
    uint32_t used;
    ocsd_dt_process_data(peer->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
    ocsd_dt_process_data(peer->tree, OCSD_OP_DATA, 0,
                         (uint32_t)(fragment.data.size / FRAME_SIZE * FRAME_SIZE),
                         fragment.data.data, &used);
    ocsd_dt_process_data(peer->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    return true;
}

static enum exit_code run(const struct options *options, struct error *error) {
    struct peer peer = {0};
    decode_context_init(&peer.context, options, "");
    bool ok = stage_read_inputs(options, take_record, &peer, error);
    printf("%" PRIu64 " %" PRIu64 "\n", peer.instructions, peer.cycles);
    opencsd_tree_free(peer.tree);
    store_free(&peer.store);
    decode_context_free(&peer.context);
    return ok ? EXIT_OK : EXIT_FAILED;
}

int main(int argc, char **argv) {
    return stage_main(STAGE_DECODE, argc, argv, run);
}
