/* The address space of one process ID through the whole recording. */
#ifndef TRACEMILL_DECODE_CONTEXT_SPACE_H
#define TRACEMILL_DECODE_CONTEXT_SPACE_H

#include "stages/decode/context/inherited.h"

/* A look-up goes back through this many parents at most. */
enum { MOST_WALKED_FORKS = 8 };

/* The moment at which a space was emptied by exec, or copied from its parent by fork. */
struct birth {
    uint64_t place, time;
    struct space *parent;
    size_t forks;                      /* in a row, up to this one */
    const struct inherited *inherited; /* valid if `forks` is more than MOST_WALKED_FORKS */
};

struct mapping_list {
    const struct mapping **items;
    size_t count, capacity;
};

struct space {
    VEC(struct mapping) mappings; /* in order of place, as are the births */
    VEC(struct birth) births;
    /* A segment tree over the mappings' bounds, so that a look-up is quick however they overlap. */
    VEC(uint64_t) bounds;
    struct mapping_list *nodes;
    VEC(const struct inherited *) versions; /* after each of the first mappings, as far as needed */
};

struct space_list {
    struct space **items;
    size_t count, capacity;
};

/* Call once, after the last mapping is added and before the first look-up. */
void space_index(struct space *space);
/* Call next, with all the spaces that are new. Each parent is one of them, or has had its call. */
void spaces_inherit(const struct space_list *spaces, struct inherited_store *store);
void space_free(struct space *space);

/* What was mapped at `address` just after `place`, or NULL. `space` may be NULL. */
const struct mapping *space_mapping_at(const struct space *space, uint64_t address, uint64_t place);

/* The executable mapping of `address` at some time between two places: the newest, if several.
 * `*is_contested` is then set, unless they all put the same code there. */
const struct mapping *space_code_between(const struct space *space, uint64_t address,
                                         uint64_t since, uint64_t place, bool *is_contested);

/* The place of the space's last change at or before `place`; 0 if there was none. */
uint64_t space_last_change(const struct space *space, uint64_t place);
/* The same for a time in nanoseconds. */
uint64_t space_place_at_time(const struct space *space, uint64_t time);

#endif
