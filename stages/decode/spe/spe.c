#include "stages/decode/spe/spe.h"

#include "pipeline/analysis/spe_limits.h"
#include "pipeline/stream/record_sort.h"
#include "stages/decode/spe/tally.h"

/* The fewer the stretches, the lower the bound on what the capped tables miss. But they are what
 * workers and shards share out. Changing these changes what large profiles keep. */
enum { FEWEST_STRETCHES = 16, LONGEST_STRETCH = 4 << 20, SHORTEST_PIECE = 128 << 10 };

struct spe_decoder {
    struct commons commons;
    size_t jobs;
    struct spe_tally **tallies; /* by worker; each is made when first needed */
};

struct spe_decoder *spe_decoder_new(struct decode_context *context) {
    struct spe_decoder *decoder = memory_zeroed(1, sizeof *decoder);
    setup_init(&decoder->commons.setup, context);
    data_map_init(&decoder->commons.data_map, context);
    pthread_mutex_init(&decoder->commons.touches.lock, NULL);
    decoder->jobs = context->options->jobs;
    decoder->tallies = memory_zeroed(decoder->jobs, sizeof(struct spe_tally *));
    return decoder;
}

void spe_decoder_free(struct spe_decoder *decoder) {
    for (size_t i = 0; i < decoder->jobs; i++)
        spe_tally_free(decoder->tallies[i]);
    touch_store_free(&decoder->commons.touches);
    data_map_free(&decoder->commons.data_map);
    setup_free(&decoder->commons.setup);
    free(decoder->tallies);
    free(decoder);
}

size_t spe_stretch_size(uint64_t input_size) {
    return min_u64(input_size / FEWEST_STRETCHES, LONGEST_STRETCH);
}

struct piece spe_next_piece(struct piece piece, size_t size) {
    struct bytes data = piece.fragment.data;
    size = max_u64(size, SHORTEST_PIECE);
    piece.start = piece.end;
    piece.end = data.size - piece.start > size + SHORTEST_PIECE
                    ? packets_find_boundary(data, piece.start + size)
                    : data.size;
    return piece;
}

void spe_decode(struct spe_decoder *decoder, size_t worker, const struct piece *pieces,
                size_t count) {
    if (!decoder->tallies[worker])
        decoder->tallies[worker] = spe_tally_new(&decoder->commons);
    for (size_t i = 0; i < count; i++)
        spe_tally_piece(decoder->tallies[worker], &pieces[i]);
    spe_tally_end_stretch(decoder->tallies[worker]);
}

void spe_finish(struct spe_decoder *decoder, struct profile *out) {
    bool has_work = false;
    for (size_t i = 0; i < decoder->jobs; i++) {
        if (!decoder->tallies[i])
            continue;
        has_work = true;
        spe_tally_write(decoder->tallies[i], out);
        spe_tally_free(decoder->tallies[i]);
        decoder->tallies[i] = NULL;
    }
    if (!has_work)
        return;
    touch_store_write(&decoder->commons.touches, out);
    touch_store_free(&decoder->commons.touches);
    profile_merge_by_radix(out);
    spe_coarsen(out);
}

static void write_sample(const struct samples *samples, struct table *details, struct writer *out) {
    const struct packets *packets = &samples->packets;
    struct table_entry *detail = table_at(details, packets->operation_class, packets->operation);
    if (!detail->pointer)
        detail->pointer = (void *)packets_detail(packets);
    struct location location = samples_locate(samples, ADDRESS_PC);
    const char *source = packets->present & HAS_SOURCE
                             ? core_source(&samples->sampler->core, packets->source).name
                             : samples->setup->nothing;
    writer_put_interned(
        out, RECORD_SPE_SAMPLE,
        &(struct spe_sample_record){packets->present,
                                    samples->fragment->cpu,
                                    samples->thread.pid,
                                    samples->thread.tid,
                                    samples->thread.comm,
                                    samples->time,
                                    packets->ticks,
                                    location.module->path,
                                    location.address,
                                    packets_level(packets),
                                    packets_operation(packets),
                                    detail->pointer,
                                    packets->events,
                                    packets->latencies[LATENCY_TOTAL],
                                    packets->latencies[LATENCY_ISSUE],
                                    packets->latencies[LATENCY_TRANSLATION],
                                    packets_address(packets, ADDRESS_DATA),
                                    packets_address(packets, ADDRESS_PHYSICAL),
                                    packets_address(packets, ADDRESS_TARGET),
                                    packets_address(packets, ADDRESS_PREVIOUS_TARGET),
                                    source,
                                    location.module->finding.identity,
                                    samples->setup->recording});
}

void spe_write_samples(struct spe_decoder *decoder, struct piece *const *pieces, size_t count,
                       struct writer *out) {
    struct table details = {0};
    struct samples samples;
    for (size_t i = 0; i < count; i++)
        for (samples_start(&samples, &decoder->commons.setup, pieces[i]); samples_next(&samples);)
            write_sample(&samples, &details, out);
    table_free(&details);
}
