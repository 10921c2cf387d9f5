#include "stages/decode/etm/etm.h"

#include "stages/decode/etm/demux/demux.h"
#include "stages/decode/etm/flow/huge_pages.h"
#include "stages/decode/etm/protocol/unit.h"

struct etm_worker *etm_worker_new(void) {
    return huge_pages_zeroed(sizeof(struct etm_worker));
}

void etm_worker_free(struct etm_worker *worker) {
    if (worker) {
        legs_free(worker->legs);
        timed_runs_free(worker->timed);
        tally_free(&worker->tally);
        table_free(&worker->landings.tags);
    }
    free(worker);
}

bool etm_may_split(const struct decode_context *context) {
    /* Time, speculation and stacked returns reach back past a synchronization. */
    vec_each (unit, &context->units)
        if (!fast_engine_takes(unit) || unit_has_return_stack(unit))
            return false;
    return !context->options->times.count;
}

struct piece etm_next_piece(struct piece piece, size_t size) {
    struct bytes data = piece.fragment.data;
    bool is_framed = piece.fragment.format == FRAGMENT_FRAMED;
    piece.first_id = piece.end && is_framed
                         ? frames_last_id(bytes_slice(data, piece.start, piece.end - piece.start),
                                          piece.first_id)
                         : TRACE_ID_UNKNOWN;
    piece.start = piece.end;
    bool is_aligned = !is_framed || data.size % FRAME_SIZE == 0;
    piece.end = is_aligned && data.size - piece.start > size
                    ? piece.start + size / FRAME_SIZE * FRAME_SIZE
                    : data.size;
    return piece;
}

static void tally_window(struct demux *demux) {
    for (unsigned i = 0; i < demux->source_count; i++) {
        struct trace_source *source = demux->sources[demux->source_ids[i]];
        for (const struct dated_event *dated; (dated = timeline_peek(&source->timeline));
             timeline_pop(&source->timeline))
            if (id_ranges_choose(&demux->context->options->times,
                                 demux_time_of(demux, source, dated->ticks)))
                tally_add(&demux->worker->tally, &dated->event, demux->weight);
    }
}

struct outcome {
    bool is_unsupported, guess_failed, used_opencsd, is_dated, has_own_time;
};

static struct outcome attempt(struct etm_worker *worker, struct decode_context *context,
                              struct piece *piece, uint64_t weight) {
    struct demux demux = {context, worker, piece, weight,
                          .keeps_order = context->options->times.count != 0};
    for (demux_start(&demux); demux_advance(&demux);)
        if (demux.keeps_order)
            tally_window(&demux);
    struct outcome outcome = {.used_opencsd = piece->uses_opencsd,
                              .is_dated = !demux.source_count,
                              .has_own_time = !demux.source_count};
    for (unsigned i = 0; i < demux.source_count; i++) {
        unsigned id = demux.source_ids[i];
        const struct trace_source *source = demux.sources[id];
        piece->trace_ids[id / 64] |= 1ULL << id % 64;
        outcome.is_unsupported |= source->is_unsupported;
        outcome.guess_failed |= source->flow.guess_failed;
        outcome.used_opencsd |= source->opencsd != NULL;
        outcome.is_dated |= demux_time_of(&demux, source, source->timeline.ticks) != 0;
        uint64_t time;
        outcome.has_own_time |= flow_nanoseconds(&source->flow, source->timeline.ticks, &time);
    }
    demux_free(&demux);
    return outcome;
}

void etm_decode(struct etm_worker *worker, struct decode_context *context, struct piece *piece) {
    piece->uses_opencsd = context->options->engine == ENGINE_OPENCSD;
    struct outcome outcome = attempt(worker, context, piece, 1);
    /* A wrong start is rare, so taking it back is cheaper than looking ahead every time. */
    while (outcome.is_unsupported || outcome.guess_failed) {
        attempt(worker, context, piece, (uint64_t)-1);
        piece->never_guess |= !outcome.is_unsupported;
        piece->uses_opencsd |= outcome.is_unsupported;
        outcome = attempt(worker, context, piece, 1);
    }
    uint64_t *figures = worker->tally.figures;
    figures[FIGURE_BYTES] += piece->end - piece->start;
    figures[outcome.used_opencsd ? FIGURE_OPENCSD_FRAGMENTS : FIGURE_FAST_FRAGMENTS] +=
        !piece->start;
    figures[FIGURE_UNDATED_FRAGMENTS] += context->options->times.count && !outcome.is_dated;
    figures[FIGURE_COARSE_FRAGMENTS] +=
        context->options->times.count && outcome.is_dated && !outcome.has_own_time;
}
