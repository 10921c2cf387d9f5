/* Keeps fragments' bytes at hand until a part is decoded, as mapped files and not as copies. */
#ifndef TRACEMILL_DECODE_STORE_H
#define TRACEMILL_DECODE_STORE_H

#include "pipeline/base/error.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"

struct store {
    struct table files; /* by path */
    VEC(struct bytes) mapped;
    bool has_scratch;
    int scratch;
    uint64_t window_offset; /* in the scratch file, of the window that is being filled */
    struct bytes window;
    size_t window_used;
};

/* Points `fragment->data` at bytes that last until the store is freed. */
bool store_keep(struct store *store, struct fragment_record *fragment, struct error *error);
void store_free(struct store *store);

#endif
