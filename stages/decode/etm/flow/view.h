/* Turns run-time addresses into blocks, as one thread saw them during one fragment. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_VIEW_H
#define TRACEMILL_DECODE_ETM_FLOW_VIEW_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/etm/flow/blocks.h"

/* The fuzzers shrink the caches, so that their small inputs overflow them. */
#ifdef SMALL_CACHES
enum { LANDING_BITS = 4, RUN_BITS = 4, STRIDE_BITS = 2 };
#else
enum { LANDING_BITS = 13, RUN_BITS = 15, STRIDE_BITS = 13 };
#endif

/* A run-time address whose block is known. */
struct landing {
    uint64_t address, tag;
    struct block *block;
    uint64_t bias;
};

/* Outlives fragments, since most see the maps that the last one saw. */
struct landings {
    _Alignas(64) struct landing recent[1 << LANDING_BITS][2]; /* the newer first */
    struct table tags;
};

struct view {
    struct decode_context *context;
    struct blocks *blocks;
    struct landings *landings;
    const struct space *space;
    uint64_t since, place;
    uint64_t tags[2]; /* equal for views that agree, in the lower and the upper half of memory */
    unsigned variant;
    uint64_t time;    /* in nanoseconds; 0 if the trace does not say */
    bool never_guess; /* between two maps of one address */
    bool is_guessing; /* about the address last looked up */
};

/* Call after filling in the other fields, and whenever the thread changes. */
void view_enter(struct view *view, const struct space *space);
struct location view_locate(struct view *view, uint64_t address);
struct landing view_land_slowly(struct view *view, uint64_t address);

static inline struct landing *view_set(const struct view *view, uint64_t address) {
    return view->landings->recent[(address * 0x9e3779b97f4a7c15ULL) >> (64 - LANDING_BITS)];
}

/* Where the address is, if it is remembered at all. */
static inline const struct landing *view_way(const struct landing *set, uint64_t address) {
    return set + (set->address != address);
}

static inline bool view_remembers(const struct view *view, const struct landing *slot,
                                  uint64_t address) {
    return slot->address == address && slot->tag == view->tags[address >> 63];
}

static inline struct landing view_land(struct view *view, uint64_t address) {
    const struct landing *slot = view_way(view_set(view, address), address);
    view->is_guessing = false;
    return view_remembers(view, slot, address) ? *slot : view_land_slowly(view, address);
}

#endif
