/* Turns run-time addresses into blocks, as one thread saw them during one fragment. */
#ifndef TRACEMILL_DECODE_ETM_FLOW_VIEW_H
#define TRACEMILL_DECODE_ETM_FLOW_VIEW_H

#include "stages/decode/context/decode_context.h"
#include "stages/decode/etm/flow/blocks.h"

/* The fuzzers shrink the cache, so that their small inputs overflow it. */
#ifdef SMALL_CACHES
enum { ADDRESS_CACHE_BITS = 4 };
#else
enum { ADDRESS_CACHE_BITS = 13 };
#endif

/* A run-time address whose block is known. */
struct resolved_address {
    uint64_t address;
    uint64_t tag; /* of the views in which it holds; 0 if the entry is empty */
    struct block *block;
    uint64_t bias; /* `address` less the block's own */
};

/* Outlives fragments, since most see the maps that the last one saw. */
struct address_cache {
    /* Each set has the newer first. */
    _Alignas(CACHE_LINE) struct resolved_address recent[1 << ADDRESS_CACHE_BITS][2];
    struct table tags; /* a number for each state of the maps that a view has seen */
};

struct view {
    struct decode_context *context;
    struct blocks *blocks;
    struct address_cache *cache;
    uint64_t since, place;     /* the fragment's start and end in the history of the maps */
    unsigned variant;          /* of enum block_variant */
    const struct space *space; /* the thread's; NULL if it is not known */
    uint64_t tags[2];          /* by address_half(); equal for views that agree on that half */
    uint64_t time;    /* of the latest timestamp, in nanoseconds; 0 if the trace does not say */
    uint64_t remaps;  /* look-ups so far of an address that was mapped twice */
    bool never_guess; /* between two maps of one address */
    bool is_guessing; /* about the address last looked up */
};

/* Sets `space` and `tags`. Call after filling in the other fields, and when the thread changes. */
void view_enter(struct view *view, const struct space *space);
struct location view_locate(struct view *view, uint64_t address);
struct resolved_address view_resolve_slowly(struct view *view, uint64_t address);

/* The kernel has the upper half of memory. */
enum { USER_HALF, KERNEL_HALF };

static inline uint64_t address_half(uint64_t address) {
    return address >> 63;
}

/* Fibonacci hashing, to a number of `bits` bits. */
static inline uint64_t cache_index(uint64_t key, unsigned bits) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15ULL;
    return key * golden_ratio >> (64 - bits);
}

static inline struct resolved_address *view_set(const struct view *view, uint64_t address) {
    return view->cache->recent[cache_index(address, ADDRESS_CACHE_BITS)];
}

/* Where the address is, if it is remembered at all. */
static inline const struct resolved_address *view_way(const struct resolved_address *set,
                                                      uint64_t address) {
    return set + (set->address != address);
}

static inline bool view_remembers(const struct view *view, const struct resolved_address *slot,
                                  uint64_t address) {
    return slot->address == address && slot->tag == view->tags[address_half(address)];
}

static inline struct resolved_address view_resolve(struct view *view, uint64_t address) {
    const struct resolved_address *slot = view_way(view_set(view, address), address);
    view->is_guessing = false;
    return view_remembers(view, slot, address) ? *slot : view_resolve_slowly(view, address);
}

/* False if the answer would be a guess. The view is not guessing afterwards. */
static inline bool view_resolve_surely(struct view *view, uint64_t address,
                                       struct resolved_address *resolved) {
    *resolved = view_resolve(view, address);
    bool is_sure = !view->is_guessing;
    view->is_guessing = false;
    return is_sure;
}

#endif
