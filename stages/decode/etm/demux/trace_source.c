#include "stages/decode/etm/demux/trace_source.h"

#include "stages/decode/etm/protocol/packets.h"
#include "stages/decode/etm/protocol/unit.h"

static void count_skipped(struct trace_source *source, const uint8_t *bytes, size_t size) {
    uint64_t meaningful = 0;
    for (size_t i = 0; i < size && !source->skipping_is_expected; i++)
        meaningful += bytes[i] != 0 && bytes[i] != HEADER_IGNORE;
    flow_count(&source->flow, FIGURE_UNSYNCHRONIZED_BYTES, meaningful);
}

/* Returns how many bytes to skip. OpenCSD finds the synchronization of other protocols itself. */
static size_t synchronize(struct trace_source *source, struct bytes bytes) {
    const uint8_t *found = unit_is_etm4_or_ete(source->flow.unit)
                               ? memmem(bytes.data, bytes.size, async_packet, ASYNC_SIZE)
                               : bytes.data;
    size_t skipped =
        found ? (size_t)(found - bytes.data) : bytes.size - min_u64(bytes.size, ASYNC_SIZE - 1);
    count_skipped(source, bytes.data, skipped);
    source->is_synchronized = found;
    source->skipping_is_expected &= !found;
    return skipped;
}

static void reset_engine(struct trace_source *source) {
    if (source->opencsd)
        opencsd_engine_reset(source->opencsd);
    else
        fast_engine_reset(&source->fast);
    source->is_synchronized = false;
    flow_lose_synchronization(&source->flow);
}

static void recover(struct trace_source *source, enum engine_stop stop) {
    bool overflowed = stop == STOP_OVERFLOW;
    reset_engine(source);
    flow_count(&source->flow,
               overflowed                ? FIGURE_OVERFLOWS
               : stop == STOP_BAD_PACKET ? FIGURE_BAD_PACKETS
                                         : FIGURE_OPENCSD_FAULTS,
               1);
    flow_gap(&source->flow, overflowed ? GAP_LOST : GAP_DAMAGED);
    source->skipping_is_expected = overflowed;
}

void trace_source_decode(struct trace_source *source) {
    memset(source->bytes + source->size, 0, ENGINE_PADDING);
    size_t used = 0;
    while (used < source->size && !source->is_unsupported && !trace_source_is_done(source)) {
        if (!source->is_synchronized)
            used += synchronize(source, (struct bytes){source->bytes + used, source->size - used});
        if (!source->is_synchronized)
            break;
        struct bytes rest = {source->bytes + used, source->size - used};
        struct engine_result result =
            source->opencsd ? opencsd_engine_decode(source->opencsd, rest, source->position + used)
                            : fast_engine_decode(&source->fast, rest, source->position + used);
        used += result.used;
        source->is_unsupported = result.stop == STOP_UNSUPPORTED && !source->opencsd;
        if (result.stop != STOP_NEEDS_MORE && !source->is_unsupported) {
            recover(source, result.stop);
            used++;
        } else if (!source->opencsd) {
            break;
        }
    }
    if (source->is_unsupported || trace_source_is_done(source))
        used = source->size;
    memmove(source->bytes, source->bytes + used, source->size - used);
    source->size -= used;
    source->position += used;
}

static void drain(struct trace_source *source) {
    trace_source_decode(source);
    if (!source->is_synchronized)
        count_skipped(source, source->bytes, source->size);
    reset_engine(source);
    source->position += source->size;
    source->size = 0;
}

void trace_source_break(struct trace_source *source, enum gap_cause cause) {
    drain(source);
    flow_end(&source->flow);
    flow_gap(&source->flow, cause);
    source->skipping_is_expected = true;
}

void trace_source_end(struct trace_source *source) {
    drain(source);
    flow_end(&source->flow);
    timeline_settle(&source->timeline);
    owners_end_trace(&source->flow.owners);
}

void trace_source_free(struct trace_source *source) {
    opencsd_engine_free(source->opencsd);
    flow_free(&source->flow);
    vec_free(&source->timeline.events);
    free(source);
}
