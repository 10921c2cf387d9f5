#include "stages/decode/etm/lane.h"

#include "stages/decode/etm/packets.h"
#include "stages/decode/etm/unit.h"

static void count_skipped(struct lane *lane, const uint8_t *bytes, size_t size) {
    uint64_t meaningful = 0;
    for (size_t i = 0; i < size && !lane->skips_freely; i++)
        meaningful += bytes[i] != 0 && bytes[i] != HEADER_IGNORE;
    flow_count(&lane->flow, FIGURE_UNSYNCHRONIZED_BYTES, meaningful);
}

/* Returns how many bytes to skip. OpenCSD finds the synchronization of other protocols itself. */
static size_t synchronize(struct lane *lane, struct bytes bytes) {
    static const uint8_t async[ASYNC_SIZE] = {[ASYNC_SIZE - 1] = ASYNC_LAST_BYTE};
    const uint8_t *found = unit_is_etm4_or_ete(lane->flow.unit)
                               ? memmem(bytes.data, bytes.size, async, sizeof async)
                               : bytes.data;
    size_t skipped =
        found ? (size_t)(found - bytes.data) : bytes.size - min_u64(bytes.size, ASYNC_SIZE - 1);
    count_skipped(lane, bytes.data, skipped);
    lane->is_synchronized = found;
    lane->skips_freely &= !found;
    return skipped;
}

static void reset_engine(struct lane *lane) {
    if (lane->opencsd)
        opencsd_engine_reset(lane->opencsd);
    else
        fast_engine_reset(&lane->fast);
    lane->is_synchronized = lane->flow.has_info = false;
}

static void recover(struct lane *lane, enum engine_stop stop) {
    bool overflowed = stop == STOP_OVERFLOW;
    reset_engine(lane);
    flow_count(&lane->flow,
               overflowed                ? FIGURE_OVERFLOWS
               : stop == STOP_BAD_PACKET ? FIGURE_BAD_PACKETS
                                         : FIGURE_OPENCSD_FAULTS,
               1);
    flow_gap(&lane->flow, overflowed ? GAP_LOST : GAP_DAMAGED);
    lane->skips_freely = overflowed;
}

void lane_decode(struct lane *lane) {
    memset(lane->bytes + lane->size, 0, ENGINE_PADDING);
    size_t used = 0;
    while (used < lane->size && !lane->is_unsupported && !lane->handover.is_done) {
        if (!lane->is_synchronized)
            used += synchronize(lane, (struct bytes){lane->bytes + used, lane->size - used});
        if (!lane->is_synchronized)
            break;
        struct bytes rest = {lane->bytes + used, lane->size - used};
        struct engine_result result =
            lane->opencsd ? opencsd_engine_decode(lane->opencsd, rest, lane->position + used)
                          : fast_engine_decode(&lane->fast, rest, lane->position + used);
        used += result.used;
        lane->is_unsupported = result.stop == STOP_UNSUPPORTED && !lane->opencsd;
        if (result.stop != STOP_NEEDS_MORE && !lane->is_unsupported) {
            recover(lane, result.stop);
            used++;
        } else if (!lane->opencsd) {
            break;
        }
    }
    if (lane->is_unsupported || lane->handover.is_done)
        used = lane->size;
    memmove(lane->bytes, lane->bytes + used, lane->size - used);
    lane->size -= used;
    lane->position += used;
}

static void drain(struct lane *lane) {
    lane_decode(lane);
    if (!lane->is_synchronized)
        count_skipped(lane, lane->bytes, lane->size);
    reset_engine(lane);
    lane->position += lane->size;
    lane->size = 0;
}

void lane_break(struct lane *lane, enum gap_cause cause) {
    drain(lane);
    flow_end(&lane->flow);
    flow_gap(&lane->flow, cause);
    lane->skips_freely = true;
}

void lane_end(struct lane *lane) {
    drain(lane);
    flow_end(&lane->flow);
    timeline_settle(&lane->timeline);
}

void lane_free(struct lane *lane) {
    opencsd_engine_free(lane->opencsd);
    flow_free(&lane->flow);
    vec_free(&lane->timeline.events);
    free(lane);
}
