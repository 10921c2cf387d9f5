#include "stages/decode/etm/demux/demux.h"

#include "stages/decode/etm/protocol/unit.h"

/* Leaves room for what frames_copy_own() writes past its bytes. */
enum { CHUNK_SIZE = ENGINE_CHUNK - 2 * FRAME_SIZE };
/* Trace with no frames has no ID, so its one source takes this. */
enum { RAW_ID = 1 };

static void count(struct demux *demux, enum figure figure, uint64_t amount) {
    if (!demux->is_past_piece)
        demux->worker->tally.figures[figure] += amount * demux->weight;
}

void demux_start(struct demux *demux) {
    const struct piece *piece = demux->piece;
    demux->offset = piece->start;
    demux->id = piece->first_id;
    demux->may_start_unsynchronized =
        piece->start || piece->fragment.flags & (FRAGMENT_SNAPSHOT | FRAGMENT_LOST_BEFORE);
}

static struct trace_source *new_source(struct demux *demux, const struct trace_unit_record *unit,
                                       uint32_t cpu) {
    const struct piece *piece = demux->piece;
    const struct fragment_record *fragment = &piece->fragment;
    struct etm_worker *worker = demux->worker;
    struct trace_source *source = memory_resize(NULL, 1, sizeof *source);
    memset(source, 0, offsetof(struct trace_source, bytes));
    source->cpu = cpu;
    source->skipping_is_expected = demux->may_start_unsynchronized;
    source->handover =
        (struct handover){demux->weight, UINT64_MAX, .is_waiting = piece->start != 0};
    if (unit_has_return_stack(unit) && !worker->legs)
        worker->legs = legs_new();
    bool is_timed = unit_counts_cycles(unit) && !unit_has_return_stack(unit) &&
                    !demux->keeps_order && !piece->uses_opencsd && fast_engine_takes(unit);
    if (is_timed && !worker->timed)
        worker->timed = timed_runs_new();
    source->fast = (struct fast_engine){&source->flow, &source->handover, &worker->runs,
                                        unit_has_return_stack(unit) ? worker->legs : NULL,
                                        is_timed ? worker->timed : NULL};
    source->flow = (struct flow){
        .view = {demux->context, &worker->tally.blocks, &worker->landings, .since = fragment->since,
                 .place = fragment->place, .never_guess = piece->never_guess},
        .publisher =
            {
                .tally = &worker->tally,
                .timeline = demux->keeps_order ? &source->timeline : NULL,
                .weight = piece->start ? 0 : demux->weight,
                .is_in_gap = !(fragment->flags & FRAGMENT_FOLLOWS),
                .has_deferred_gap = fragment->flags & FRAGMENT_FOLLOWS,
                .deferred_cause = fragment->flags & FRAGMENT_LOST_BEFORE ? GAP_LOST : GAP_TRACE_ON,
            },
        .unit = unit,
    };
    source->flow.owners = owners_of(source->flow.view.context, fragment, cpu);
    flow_start(&source->flow, (uint32_t)fragment->tid);
    if (piece->uses_opencsd || !fast_engine_takes(unit)) {
        source->opencsd = opencsd_engine_new(&source->flow, &source->handover);
        source->handover.is_done = !source->opencsd;
        source->flow.publisher.meter.is_on &= source->opencsd != NULL;
        count(demux, FIGURE_OPENCSD_FAULTS, !source->opencsd);
    }
    return source;
}

/* NULL if the `size` bytes that are about to come are to be left out. */
static struct trace_source *source_for(struct demux *demux, unsigned id, size_t size) {
    if (id < TRACE_ID_LIMIT && demux->sources[id])
        return demux->sources[id];
    if (id == TRACE_ID_UNKNOWN && !demux->may_start_unsynchronized)
        count(demux, FIGURE_UNSYNCHRONIZED_BYTES, size);
    if (id == TRACE_ID_NULL || id >= TRACE_ID_LIMIT || demux->is_past_piece ||
        (demux->only_id && id != demux->only_id))
        return NULL;
    const struct fragment_record *fragment = &demux->piece->fragment;
    const struct trace_unit_record *unit = decode_context_unit_of(demux->context, fragment, id);
    count(demux, FIGURE_FOREIGN_BYTES, unit ? 0 : size);
    uint64_t cpu = unit && fragment->format == FRAGMENT_FRAMED ? unit->cpu : fragment->cpu;
    if (!unit || unit->protocol == PROTOCOL_OTHER ||
        !id_ranges_choose(&demux->context->options->cpus, cpu))
        return NULL;
    demux->source_ids[demux->source_count++] = (uint8_t)id;
    return demux->sources[id] = new_source(demux, unit, (uint32_t)cpu);
}

static void break_sources(struct demux *demux, enum gap_cause cause) {
    for (unsigned i = 0; i < demux->source_count; i++)
        trace_source_break(demux->sources[demux->source_ids[i]], cause);
    demux->may_start_unsynchronized = true;
}

/* Returns how many bytes to skip. A frame full of FSYNC is a barrier: Linux's mark of lost trace.
 */
static size_t take_fsyncs(struct demux *demux, size_t size) {
    const struct fragment_record *fragment = &demux->piece->fragment;
    if (size == FRAME_SIZE) {
        bool is_known = demux->offset == 0 && demux->may_start_unsynchronized;
        count(demux, FIGURE_BARRIERS, !is_known);
        break_sources(demux, GAP_LOST);
        demux->id = TRACE_ID_UNKNOWN;
        return size;
    }
    count(demux, FIGURE_BAD_FRAMES, 1);
    break_sources(demux, GAP_DAMAGED);
    bool were_inserted = (fragment->data.size - demux->offset) % FRAME_SIZE != 0;
    return were_inserted ? size : FRAME_SIZE;
}

/* Returns how many bytes of `frames` it took. */
static size_t distribute_frames(struct demux *demux, struct bytes frames) {
    struct trace_source *source = demux->id < TRACE_ID_LIMIT ? demux->sources[demux->id] : NULL;
    size_t copied = source ? frames_copy_own(frames, demux->id, source->bytes, &source->size) : 0;
    if (copied)
        return copied * FRAME_SIZE;
    unsigned fsyncs = frame_fsync_count(frames);
    if (fsyncs)
        return take_fsyncs(demux, (size_t)fsyncs * FSYNC_SIZE);
    struct frame_byte bytes[FRAME_PAYLOAD];
    size_t size = frame_split(frames.data, &demux->id, bytes);
    for (size_t i = 0; i < size; i++) {
        bool is_padding = bytes[i].id == TRACE_ID_UNKNOWN && !bytes[i].value;
        source = source_for(demux, bytes[i].id, !is_padding);
        if (source)
            source->bytes[source->size++] = bytes[i].value;
    }
    return FRAME_SIZE;
}

static void distribute_chunk(struct demux *demux, size_t limit) {
    const struct fragment_record *fragment = &demux->piece->fragment;
    size_t end = min_u64(limit, demux->offset + CHUNK_SIZE);
    if (fragment->format == FRAGMENT_RAW) {
        struct trace_source *source = source_for(demux, RAW_ID, end - demux->offset);
        if (source) {
            memcpy(source->bytes + source->size, fragment->data.data + demux->offset,
                   end - demux->offset);
            source->size += end - demux->offset;
        }
        demux->offset = end;
        return;
    }
    while (end - demux->offset >= FRAME_SIZE) {
        bool was_own = demux->only_id && demux->id == demux->only_id;
        demux->offset += distribute_frames(
            demux, bytes_slice(fragment->data, demux->offset, end - demux->offset));
        /* With no timestamps, only the offset puts the turns of several CPUs in order. */
        if (was_own && demux->id != demux->only_id)
            return;
    }
    if (end < limit)
        return;
    if (frame_fsync_count(bytes_slice(fragment->data, demux->offset, limit - demux->offset))) {
        count(demux, FIGURE_BAD_FRAMES, 1);
        demux->offset = limit;
    }
    /* A frame that is cut short cannot be read: its last byte completes the others. */
    for (; demux->offset < limit; demux->offset++)
        count(demux, FIGURE_UNSYNCHRONIZED_BYTES, fragment->data.data[demux->offset] != 0);
}

static void pass_boundary(struct demux *demux) {
    demux->is_past_piece = true;
    for (unsigned i = 0; i < demux->source_count; i++) {
        struct trace_source *source = demux->sources[demux->source_ids[i]];
        source->handover.boundary = source->position + source->size;
        source->handover.is_done |= source->handover.is_waiting && !source->is_synchronized;
    }
}

bool demux_advance(struct demux *demux) {
    const struct piece *piece = demux->piece;
    if (demux->has_ended)
        return false;
    distribute_chunk(demux, demux->is_past_piece ? piece->fragment.data.size : piece->end);
    bool is_wanted = false, is_unsupported = false;
    for (unsigned i = 0; i < demux->source_count; i++) {
        struct trace_source *source = demux->sources[demux->source_ids[i]];
        trace_source_decode(source);
        if (!unit_has_timestamps(source->flow.unit))
            timeline_settle(&source->timeline);
        is_wanted |= !trace_source_is_done(source);
        is_unsupported |= source->is_unsupported;
    }
    if (!demux->is_past_piece && demux->offset >= piece->end)
        pass_boundary(demux);
    demux->has_ended = is_unsupported || demux->offset >= piece->fragment.data.size ||
                       (demux->is_past_piece && !is_wanted);
    for (unsigned i = 0; demux->has_ended && i < demux->source_count; i++)
        trace_source_end(demux->sources[demux->source_ids[i]]);
    return true;
}

void demux_free(struct demux *demux) {
    for (unsigned i = 0; i < demux->source_count; i++)
        trace_source_free(demux->sources[demux->source_ids[i]]);
}

uint64_t demux_time_of(const struct demux *demux, const struct trace_source *source,
                       uint64_t ticks) {
    uint64_t time = 0;
    flow_nanoseconds(&source->flow, ticks, &time);
    return time ? time : demux->piece->fragment.time;
}
