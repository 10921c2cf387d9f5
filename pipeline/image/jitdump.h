/* A JIT compiler's jit-PID.dump: the code that it made, and where it put it when. The format is in
 * perf's jitdump-specification.txt. */
#ifndef TRACEMILL_IMAGE_JITDUMP_H
#define TRACEMILL_IMAGE_JITDUMP_H

#include "pipeline/image/image.h"

struct jit_function {
    const char *name;  /* points into the dump */
    uint64_t address;  /* in the dump's image, where the functions lie one after another */
    uint64_t first_at; /* the run-time address that `lines` refer to */
    struct bytes code, lines;
};

/* A function was loaded at a run-time address, or moved there. */
struct jit_placement {
    uint64_t time, start;
    size_t function;
};

struct jitdump {
    struct bytes content; /* its whole records */
    uint16_t machine;     /* EM_* */
    bool counts_ticks;    /* its times are the CPU's counter, and not CLOCK_MONOTONIC */
    uint64_t code_size;
    VEC(struct jit_function) functions;
    VEC(struct jit_placement) placements;
};

/* Whether a map's path is that of a dump. */
bool jitdump_is_named(const char *path);
bool jitdump_starts(struct bytes content);
/* Borrows `content`, and reads it up to the first record that is not whole. False if it is no dump.
 */
bool jitdump_read(struct jitdump *dump, struct bytes content);
void jitdump_free(struct jitdump *dump);

/* Stands where a build ID would. It names the dump's start, for a running compiler adds to it. */
const char *jitdump_id(const struct jitdump *dump);
/* The part of `content` that the ID names; empty if it is another dump. */
struct bytes jitdump_part_of(struct bytes content, const char *id);
/* The functions as one image, with symbols and a line table. NULL if there is no room. */
struct image *jitdump_image(const struct jitdump *dump, const char *location);

#endif
