/* The chosen samples of one piece, each with its time and its owner. */
#ifndef TRACEMILL_DECODE_SPE_SAMPLES_H
#define TRACEMILL_DECODE_SPE_SAMPLES_H

#include "stages/decode/context/owners.h"
#include "stages/decode/context/piece.h"
#include "stages/decode/spe/packets.h"
#include "stages/decode/spe/setup.h"

/* The maps that a sample may have run under: those of `space` at some place from `since` to
 * `place`. */
struct map_window {
    const struct space *space;
    uint64_t since, place;
};

struct samples {
    const struct setup *setup;
    const struct fragment_record *fragment;
    const struct sampler *sampler;
    struct packet_reader reader;

    /* The current sample: valid after samples_next() has returned true. */
    struct packets packets;
    uint64_t time; /* 0 if unknown */
    struct thread thread;
    struct map_window map_window;
    bool has_new_owner; /* set when those two may have changed; the caller may clear it */

    uint64_t undated; /* samples so far that --time could judge only by their fragment */
    struct owners owners;
    uint32_t stated_tid; /* of the latest context packet */
    bool is_accepted;
    struct time_span owned; /* `thread`, `map_window` and `is_chosen` are valid for times in this */
    bool is_chosen;         /* by --pid, --tid and --comm */
};

void samples_start(struct samples *samples, const struct setup *setup, const struct piece *piece);
/* False after the last. */
bool samples_next(struct samples *samples);
/* Where the current sample's instruction is, or its branch target. */
struct location samples_locate(const struct samples *samples, enum spe_address index);

#endif
