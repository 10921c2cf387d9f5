#include "stages/decode/etm/reading.h"

#include "stages/decode/etm/unit.h"

/* Leaves room for what frames_copy_own() writes past its bytes. */
enum { CHUNK_SIZE = LANE_CHUNK - 2 * FRAME_SIZE };

static void count(struct reading *reading, enum figure figure, uint64_t amount) {
    if (!reading->is_past_piece)
        reading->worker->tally.figures[figure] += amount * reading->weight;
}

void reading_start(struct reading *reading) {
    const struct piece *piece = reading->piece;
    reading->offset = piece->start;
    reading->id = piece->start ? piece->first_id : TRACE_ID_UNKNOWN;
    reading->excuses_start =
        piece->start || piece->fragment.flags & (FRAGMENT_SNAPSHOT | FRAGMENT_LOST_BEFORE);
}

static struct lane *new_lane(struct reading *reading, const struct trace_unit_record *unit,
                             uint32_t cpu) {
    const struct piece *piece = reading->piece;
    const struct fragment_record *fragment = &piece->fragment;
    struct etm_worker *worker = reading->worker;
    struct lane *lane = memory_resize(NULL, 1, sizeof *lane);
    memset(lane, 0, offsetof(struct lane, bytes));
    lane->cpu = cpu;
    lane->skips_freely = reading->excuses_start;
    lane->handover =
        (struct handover){reading->weight, UINT64_MAX, .is_waiting = piece->start != 0};
    lane->fast = (struct fast_engine){&lane->flow, &lane->handover, &worker->runs};
    lane->flow = (struct flow){
        .view = {reading->scene, &worker->tally.blocks, &worker->landings, .since = fragment->since,
                 .place = fragment->place, .never_guess = piece->never_guess},
        .tally = &worker->tally,
        .timeline = reading->keeps_order ? &lane->timeline : NULL,
        .unit = unit,
        .weight = piece->start ? 0 : reading->weight,
        .is_in_gap = !(fragment->flags & FRAGMENT_FOLLOWS),
        .gap_is_owed = fragment->flags & FRAGMENT_FOLLOWS,
        .owed_cause = fragment->flags & FRAGMENT_LOST_BEFORE ? GAP_LOST : GAP_TRACE_ON,
    };
    flow_start(&lane->flow, (uint32_t)fragment->tid);
    if (piece->uses_opencsd || !fast_engine_takes(unit)) {
        lane->opencsd = opencsd_engine_new(&lane->flow, &lane->handover);
        lane->handover.is_done = !lane->opencsd;
        count(reading, FIGURE_OPENCSD_FAULTS, !lane->opencsd);
    }
    return lane;
}

/* NULL if the `size` bytes that are about to come are to be left out. */
static struct lane *lane_for(struct reading *reading, unsigned id, size_t size) {
    if (id < TRACE_ID_LIMIT && reading->lanes[id])
        return reading->lanes[id];
    if (id == TRACE_ID_UNKNOWN && !reading->excuses_start)
        count(reading, FIGURE_UNSYNCHRONIZED_BYTES, size);
    if (!id || id >= TRACE_ID_LIMIT || reading->is_past_piece ||
        (reading->only_id && id != reading->only_id))
        return NULL;
    const struct fragment_record *fragment = &reading->piece->fragment;
    const struct trace_unit_record *unit = scene_unit_of(reading->scene, fragment, id);
    count(reading, FIGURE_FOREIGN_BYTES, unit ? 0 : size);
    uint64_t cpu = unit && fragment->format == FRAGMENT_FRAMED ? unit->cpu : fragment->cpu;
    if (!unit || unit->protocol == PROTOCOL_OTHER ||
        !id_ranges_choose(&reading->scene->options->cpus, cpu))
        return NULL;
    reading->lane_ids[reading->lane_count++] = (uint8_t)id;
    return reading->lanes[id] = new_lane(reading, unit, (uint32_t)cpu);
}

static void break_lanes(struct reading *reading, enum gap_cause cause) {
    for (unsigned i = 0; i < reading->lane_count; i++)
        lane_break(reading->lanes[reading->lane_ids[i]], cause);
    reading->excuses_start = true;
}

/* Returns how many bytes to skip. A frame full of synchronization words is a barrier. */
static size_t take_sync_words(struct reading *reading, size_t size) {
    const struct fragment_record *fragment = &reading->piece->fragment;
    if (size == FRAME_SIZE) {
        bool is_known = reading->offset == 0 && reading->excuses_start;
        count(reading, FIGURE_BARRIERS, !is_known);
        break_lanes(reading, GAP_LOST);
        reading->id = TRACE_ID_UNKNOWN;
        return size;
    }
    count(reading, FIGURE_BAD_FRAMES, 1);
    break_lanes(reading, GAP_DAMAGED);
    bool were_inserted = (fragment->data.size - reading->offset) % FRAME_SIZE != 0;
    return were_inserted ? size : FRAME_SIZE;
}

/* Returns how many bytes of `frames` it dealt out. */
static size_t deal_frames(struct reading *reading, struct bytes frames) {
    struct lane *lane = reading->id < TRACE_ID_LIMIT ? reading->lanes[reading->id] : NULL;
    size_t copied = lane ? frames_copy_own(frames, reading->id, lane->bytes, &lane->size) : 0;
    if (copied)
        return copied * FRAME_SIZE;
    unsigned sync_words = frame_sync_words(frames);
    if (sync_words)
        return take_sync_words(reading, (size_t)sync_words * SYNC_WORD_SIZE);
    struct frame_byte bytes[FRAME_PAYLOAD];
    size_t size = frame_split(frames.data, &reading->id, bytes);
    for (size_t i = 0; i < size; i++) {
        bool is_padding = bytes[i].id == TRACE_ID_UNKNOWN && !bytes[i].value;
        lane = lane_for(reading, bytes[i].id, !is_padding);
        if (lane)
            lane->bytes[lane->size++] = bytes[i].value;
    }
    return FRAME_SIZE;
}

static void deal_chunk(struct reading *reading, size_t limit) {
    const struct fragment_record *fragment = &reading->piece->fragment;
    size_t end = min_u64(limit, reading->offset + CHUNK_SIZE);
    if (fragment->format == FRAGMENT_RAW) {
        struct lane *lane = lane_for(reading, RAW_ID, end - reading->offset);
        if (lane) {
            memcpy(lane->bytes + lane->size, fragment->data.data + reading->offset,
                   end - reading->offset);
            lane->size += end - reading->offset;
        }
        reading->offset = end;
        return;
    }
    while (end - reading->offset >= FRAME_SIZE) {
        bool was_own = reading->only_id && reading->id == reading->only_id;
        reading->offset += deal_frames(
            reading, bytes_slice(fragment->data, reading->offset, end - reading->offset));
        /* With no timestamps, only the offset puts the turns of several CPUs in order. */
        if (was_own && reading->id != reading->only_id)
            return;
    }
    if (end < limit)
        return;
    if (frame_sync_words(bytes_slice(fragment->data, reading->offset, limit - reading->offset))) {
        count(reading, FIGURE_BAD_FRAMES, 1);
        reading->offset = limit;
    }
    /* A frame that is cut short cannot be read: its last byte completes the others. */
    for (; reading->offset < limit; reading->offset++)
        count(reading, FIGURE_UNSYNCHRONIZED_BYTES, fragment->data.data[reading->offset] != 0);
}

static void pass_boundary(struct reading *reading) {
    reading->is_past_piece = true;
    for (unsigned i = 0; i < reading->lane_count; i++) {
        struct lane *lane = reading->lanes[reading->lane_ids[i]];
        lane->handover.boundary = lane->position + lane->size;
        lane->handover.is_done |= lane->handover.is_waiting && !lane->is_synchronized;
    }
}

bool reading_advance(struct reading *reading) {
    const struct piece *piece = reading->piece;
    if (reading->has_ended)
        return false;
    deal_chunk(reading, reading->is_past_piece ? piece->fragment.data.size : piece->end);
    bool is_wanted = false, is_unsupported = false;
    for (unsigned i = 0; i < reading->lane_count; i++) {
        struct lane *lane = reading->lanes[reading->lane_ids[i]];
        lane_decode(lane);
        if (!unit_has_timestamps(lane->flow.unit))
            timeline_settle(&lane->timeline);
        is_wanted |= !lane->handover.is_done;
        is_unsupported |= lane->is_unsupported;
    }
    if (!reading->is_past_piece && reading->offset >= piece->end)
        pass_boundary(reading);
    reading->has_ended = is_unsupported || reading->offset >= piece->fragment.data.size ||
                         (reading->is_past_piece && !is_wanted);
    for (unsigned i = 0; reading->has_ended && i < reading->lane_count; i++)
        lane_end(reading->lanes[reading->lane_ids[i]]);
    return true;
}

void reading_free(struct reading *reading) {
    for (unsigned i = 0; i < reading->lane_count; i++)
        lane_free(reading->lanes[reading->lane_ids[i]]);
}

uint64_t reading_time_of(const struct reading *reading, const struct lane *lane, uint64_t ticks) {
    uint64_t time = ticks && lane->flow.unit->on_perf_clock && reading->scene->clock.multiplier
                        ? scene_nanoseconds(reading->scene, ticks)
                        : 0;
    return time ? time : reading->piece->fragment.time;
}
