/* One file that a recording maps, and the code in it. */
#ifndef TRACEMILL_DECODE_CONTEXT_MODULE_H
#define TRACEMILL_DECODE_CONTEXT_MODULE_H

#include "pipeline/image/find/finder.h"
#include "stages/decode/context/names.h"

#include <stdatomic.h>

struct code_span {
    uint64_t address, offset;
    struct bytes bytes;
};

struct module {
    const char *path, *build_id; /* as recorded */
    bool is_kernel, is_anonymous;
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
