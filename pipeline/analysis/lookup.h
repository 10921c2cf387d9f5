/* What a merged profile says about an address, and the names that all stages give to code. */
#ifndef TRACEMILL_ANALYSIS_LOOKUP_H
#define TRACEMILL_ANALYSIS_LOOKUP_H

#include "pipeline/stream/profile.h"

/* The last function that starts at or before `address`, or NULL. */
const struct function_record *lookup_function_before(const struct profile *profile,
                                                     const char *image, uint64_t address);

/* Steps through the inlined copies that hold one address. */
struct inlining {
    struct inlined_slice left;
    uint64_t start, address;
};

/* `copies` are those of the function's image. */
struct inlining lookup_inlining(struct inlined_slice copies, const struct function_record *function,
                                uint64_t address);
/* The copy that starts last comes first. NULL at the end. */
const struct inlined_record *lookup_next_inlined(struct inlining *inlining);

/* The names that these make are interned. */

/* `parse.cold` and `parse(int) [clone .cold]` are copies of `parse`. */
const char *lookup_source_name(const char *name, const char *origin);
/* "app@0x1000", for code without a symbol. */
const char *lookup_bare_name(const char *image_path, uint64_t address);
/* "[app]", for all the code of an image without names. */
const char *lookup_image_label(const char *image_path);

#endif
