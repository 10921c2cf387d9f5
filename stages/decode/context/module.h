/* One file that a recording maps, and the code in it. */
#ifndef TRACEMILL_DECODE_CONTEXT_MODULE_H
#define TRACEMILL_DECODE_CONTEXT_MODULE_H

#include "pipeline/image/find/finder.h"
#include "stages/decode/context/names.h"

#include <stdatomic.h>

struct mapping;

struct code_span {
    uint64_t address, offset;
    struct bytes bytes;
};

struct module {
    const char *path, *build_id; /* as recorded */
    const char *presumed_id;     /* see the map record; NULL or empty if there is none */
    enum map_doubt doubt;
    bool is_kernel, is_anonymous;
    bool is_32_bit;  /* as far as its addresses tell */
    bool is_jitdump; /* its functions lie in the image as they never did in memory */
    /* For anonymous memory: the first map of a file that it went over, loaded; or NULL. */
    const struct mapping *covered;
    struct names given; /* by the recording or a JIT map */

    atomic_bool is_loaded; /* the rest of this group is valid once it is set */
    struct finding finding;
    VEC(struct code_span) code;
    struct address_set doubtful; /* words that may have been patched */
    struct names names;          /* only where there is no file */
    bool has_names_by_offset;    /* in that file, and not by run-time address */

    /* Set once the workers have stopped. */
    bool is_withdrawn, is_described;
    enum instruction_set ran_as_32_bit;
};

#endif
