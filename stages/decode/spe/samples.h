/* The chosen samples of one fragment, each with its time and its owner. */
#ifndef TRACEMILL_DECODE_SPE_SAMPLES_H
#define TRACEMILL_DECODE_SPE_SAMPLES_H

#include "stages/decode/spe/packets.h"
#include "stages/decode/spe/setup.h"

/* The maps that a sample may have run under: those of `space` at some place from `since` to
 * `place`. */
struct map_window {
    const struct space *space;
    uint64_t since, place;
};

static inline bool map_window_equals(const struct map_window *left,
                                     const struct map_window *right) {
    return left->space == right->space && left->since == right->since &&
           left->place == right->place;
}

struct period {
    uint64_t start, end;
};

struct samples {
    const struct setup *setup;
    const struct fragment_record *fragment;
    const struct sampler *sampler;
    struct packet_reader reader;

    /* The current sample. */
    struct packets packets;
    uint64_t time; /* 0 if unknown */
    struct thread thread;
    struct map_window map_window;

    uint64_t undated; /* samples that --time could judge only by their fragment */
    const struct switch_list *switches;
    uint32_t switched_tid;
    struct period switched,
        owned; /* how long `switched_tid`, and `thread` and `map_window`, hold */
    bool is_chosen;
};

void samples_start(struct samples *samples, const struct setup *setup,
                   const struct fragment_record *fragment);
/* False after the last. */
bool samples_next(struct samples *samples);
/* Where the current sample's instruction is. */
struct location samples_locate(const struct samples *samples);

#endif
