#include "stages/decode/part.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/progress.h"
#include "pipeline/stream/record_sort.h"
#include "stages/decode/calltree/calls.h"
#include "stages/decode/context/kernel.h"
#include "stages/decode/context/owners.h"
#include "stages/decode/context/pack.h"
#include "stages/decode/context/selection.h"
#include "stages/decode/endings/endings.h"
#include "stages/decode/etm/tails.h"
#include "stages/decode/pool.h"
#include "stages/decode/samples/stacks.h"
#include "stages/decode/spe/spe.h"
#include "stages/decode/store.h"

/* The same for any --jobs, so that the result is too. */
enum { PIECE_SIZE = 2 << 20 };
/* Small pieces travel in batches, so that workers do not wait on each other. */
enum { BATCH_SIZE = 1 << 20, BATCH_PIECES = 256 };

enum { TURNS_PER_SHARD = 8 };

struct piece_list {
    struct piece **items;
    size_t count, capacity;
};

struct batch {
    struct piece *items;
    size_t count, capacity, size;
};

struct part {
    const struct options *options;
    const char *origin;
    struct decode_context context;
    struct store store;
    struct profile results;

    struct pool *pool; /* NULL until all of the decode context has been read */
    struct etm_worker **etm_workers;
    struct spe_decoder *spe;
    struct stack_decoder *stacks;
    bool may_split;
    uint64_t turn, turn_size, turn_limit; /* of the shards */
    struct batch *batch;
    struct batch *stretch; /* of SPE */
    uint64_t stretches, stretch_size;
    VEC(struct batch *) kept; /* for a second pass in order */
    VEC(struct piece) wholes; /* each fragment of trace, in whichever shard */
    struct exits exits;
};

struct part *part_new(const struct options *options, const char *origin) {
    struct part *part = memory_copy(&(struct part){options, origin}, sizeof *part);
    decode_context_init(&part->context, options, origin);
    part->etm_workers = memory_zeroed(options->jobs, sizeof(struct etm_worker *));
    return part;
}

static bool has_second_pass(const struct part *part) {
    return part->options->ordered || part->options->calls;
}

static void free_batch(struct batch *batch) {
    vec_free(batch);
    free(batch);
}

static void decode_batch(void *owner, size_t worker, void *item) {
    struct part *part = owner;
    struct batch *batch = item;
    if (batch->items->fragment.format == FRAGMENT_SPE) {
        spe_decode(part->spe, worker, batch->items, batch->count);
    } else {
        if (!part->etm_workers[worker])
            part->etm_workers[worker] = etm_worker_new();
        vec_each (piece, batch)
            etm_decode(part->etm_workers[worker], &part->context, piece);
    }
    progress_send((struct progress){.done_bytes = batch->size});
    if (!has_second_pass(part))
        free_batch(batch);
}

static void start_decoding(struct part *part) {
    if (part->pool)
        return;
    decode_context_index(&part->context);
    part->may_split = etm_may_split(&part->context) && !has_second_pass(part);
    part->spe = spe_decoder_new(&part->context);
    part->stacks = stack_decoder_new(&part->context);
    part->pool = pool_new(part->options->jobs, decode_batch, part);
}

static void send_batch(struct part *part, struct batch **batch) {
    if (!*batch)
        return;
    if (has_second_pass(part))
        vec_push(&part->kept, *batch);
    pool_add(part->pool, *batch);
    *batch = NULL;
}

static void append(struct batch **batch, struct piece piece) {
    if (!*batch)
        *batch = memory_zeroed(1, sizeof **batch);
    vec_push(*batch, piece);
    (*batch)->size += piece.end - piece.start;
}

static void add_piece(struct part *part, struct piece piece) {
    append(&part->batch, piece);
    if (part->batch->size >= BATCH_SIZE || part->batch->count >= BATCH_PIECES)
        send_batch(part, &part->batch);
}

static bool is_own_turn(const struct part *part, uint64_t turn) {
    struct shard shard = part->options->shard;
    return !shard.count || turn % shard.count == shard.number - 1;
}

static void end_stretch(struct part *part) {
    if (!part->stretch || is_own_turn(part, part->stretches++)) {
        send_batch(part, &part->stretch);
        return;
    }
    progress_send((struct progress){.done_bytes = part->stretch->size});
    free_batch(part->stretch);
    part->stretch = NULL;
}

static struct piece add_next_to_stretch(struct part *part, struct piece piece) {
    piece = spe_next_piece(piece, part->stretch_size - (part->stretch ? part->stretch->size : 0));
    append(&part->stretch, piece);
    if (part->stretch->size >= part->stretch_size)
        end_stretch(part);
    return piece;
}

/* The shards take turns, so that each gets some of every phase of the run. */
static bool is_in_shard(struct part *part, const struct piece *piece) {
    bool is_own = is_own_turn(part, part->turn);
    part->turn_size += piece->end - piece->start;
    if (part->turn_size >= part->turn_limit) {
        part->turn++;
        part->turn_size = 0;
    }
    if (!is_own)
        progress_send((struct progress){.done_bytes = piece->end - piece->start});
    return is_own;
}

static void add_tails(struct part *part) {
    tails_cut(part->wholes.items, part->wholes.count, &part->context, &part->exits);
    vec_each (tail, &part->wholes)
        if (tail->end)
            add_piece(part, *tail);
}

static bool take_fragment(struct part *part, struct fragment_record fragment, struct error *error) {
    start_decoding(part);
    if (part->options->survey) {
        bool is_spe = fragment.format == FRAGMENT_SPE;
        profile_count(&part->results, is_spe ? "spe.bytes" : "trace.bytes", fragment.size);
        profile_count(&part->results, is_spe ? "spe.fragments" : "trace.fragments", 1);
        return true;
    }
    if (!store_keep(&part->store, &fragment, error))
        return false;
    if (fragment.format != FRAGMENT_SPE && fragment.data.size)
        vec_push(&part->wholes, etm_next_piece((struct piece){fragment}, SIZE_MAX));
    if (part->options->last)
        return true;
    for (struct piece piece = {fragment}; piece.end < fragment.data.size;) {
        if (fragment.format == FRAGMENT_SPE) {
            piece = add_next_to_stretch(part, piece);
            continue;
        }
        piece = etm_next_piece(piece, part->may_split ? PIECE_SIZE : SIZE_MAX);
        if (is_in_shard(part, &piece))
            add_piece(part, piece);
    }
    return true;
}

static void keep_fact(struct part *part, struct record record) {
    struct shard shard = part->options->shard;
    if (record.type == RECORD_RECORDING && shard.count && !record.as.recording.is_continued)
        profile_add(&part->results, shard, record.as.recording.id, shard.count, shard.number, 1);
    /* Every shard tells of the recording's losses, but only the first counts them. */
    if (record.type == RECORD_PROBLEM && shard.number > 1)
        record.as.problem.count = 0;
    if (record.type != RECORD_COUNTER || shard.number <= 1)
        profile_put(&part->results, record.type, &record.as);
}

bool part_take(struct part *part, const struct record *record, struct error *error) {
    if (record->type == RECORD_FRAGMENT)
        return take_fragment(part, record->as.fragment, error);
    if (record->type == RECORD_COUNTER && string_equals(record->as.counter.name, "input.bytes")) {
        uint64_t total = record->as.counter.value;
        progress_send((struct progress){.total_bytes = total});
        part->stretch_size = spe_stretch_size(total);
        part->turn_limit =
            min_u64(PIECE_SIZE, total / TURNS_PER_SHARD / max_u64(part->options->shard.count, 1));
        return true;
    }
    if (record_layout(record->type)->class == CLASS_FACT || record->type == RECORD_ADDRESS_FILTER) {
        keep_fact(part, *record);
        if (!part->pool)
            decode_context_add(&part->context, record);
        return true;
    }
    if (record_is_of_stacks(record->type)) {
        start_decoding(part);
        stacks_take(part->stacks, record);
        return true;
    }
    if (part->pool)
        return fail(error,
                    "the stream has a %s record after its first fragment; make it again with "
                    "tracemill-extract",
                    record_layout(record->type)->name);
    if (record->type == RECORD_TASK)
        exits_add(&part->exits, &record->as.task);
    decode_context_add(&part->context, record);
    return true;
}

static void survey_images(struct part *part) {
    const struct table *spaces = &part->context.tasks.spaces;
    for (struct table_entry *entry = NULL; (entry = table_next(spaces, entry));)
        vec_each (mapping, &((struct space *)entry->pointer)->mappings)
            if (mapping->executable)
                modules_describe(&part->context.modules, mapping->module, true, &part->results);
}

static struct piece_list kept_pieces(const struct part *part, bool of_spe) {
    struct piece_list pieces = {0};
    vec_each (batch, &part->kept)
        vec_each (piece, *batch)
            if ((piece->fragment.format == FRAGMENT_SPE) == of_spe)
                vec_push(&pieces, piece);
    return pieces;
}

static void write_in_order(struct part *part, const struct replay *replay, struct writer *out) {
    struct piece_list pieces = kept_pieces(part, true);
    (part->options->calls ? calls_write : replay_write)(replay, out);
    spe_write_samples(part->spe, pieces.items, pieces.count, out);
    vec_free(&pieces);
}

static void write_results(struct part *part, struct writer *out) {
    VEC(struct etm_worker *) workers = {0};
    for (size_t i = 0; i < part->options->jobs; i++)
        if (part->etm_workers[i])
            vec_push(&workers, part->etm_workers[i]);
    etm_finish(workers.items, workers.count, &part->context, &part->results);
    struct piece_list pieces = kept_pieces(part, false);
    struct replay replay = {workers.count ? workers.items[0] : NULL, &part->context, pieces.items,
                            pieces.count};
    if (part->options->survey)
        survey_images(part);
    if (part->options->calls && !part->options->ordered)
        calls_sum(&replay, &part->results);
    if (!part->options->ordered)
        endings_find(&(struct whole_trace){&part->context, &part->exits, part->wholes.items,
                                           part->wholes.count},
                     workers.items, workers.count, &part->results);
    spe_finish(part->spe, &part->results);
    stacks_finish(part->stacks, &part->results);
    owners_report(&part->context, &part->results);
    kernel_report_refusals(&part->context.modules.kernel, &part->results);
    modules_report_unused(&part->context.modules, &part->results);
    selection_report(&part->context, &part->results);
    const char *complaint = finder_complaint(part->context.modules.finder);
    if (complaint)
        problem_add(
            &part->results, CAUSE_DAMAGED_ARCHIVE, .message = complaint,
            .remedy =
                "Run `perf archive` again on the recording machine, and copy the result whole.");
    problems_set_recording(&part->results, part->context.recording.id);
    profile_merge_by_radix(&part->results);
    writer_emit(out, part, STAGE_DECODE, part->origin);
    profile_write(&part->results, out);
    if (part->options->pack)
        pack_write(&part->context, out);
    if (part->options->ordered)
        write_in_order(part, &replay, out);
    vec_free(&pieces);
    vec_free(&workers);
}

void part_finish(struct part *part, struct writer *out) {
    start_decoding(part);
    if (out && part->options->last)
        add_tails(part);
    send_batch(part, &part->batch);
    end_stretch(part);
    pool_finish(part->pool);
    if (out)
        write_results(part, out);
    vec_each (batch, &part->kept)
        free_batch(*batch);
    vec_free(&part->kept);
    vec_free(&part->wholes);
    exits_free(&part->exits);
    for (size_t i = 0; i < part->options->jobs; i++)
        etm_worker_free(part->etm_workers[i]);
    free(part->etm_workers);
    spe_decoder_free(part->spe);
    stack_decoder_free(part->stacks);
    profile_free(&part->results);
    store_free(&part->store);
    decode_context_free(&part->context);
    free(part);
}
