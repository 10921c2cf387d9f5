/* What a merged profile says about an address, and the names that all stages give to code. */
#ifndef TRACEMILL_ANALYSIS_LOOKUP_H
#define TRACEMILL_ANALYSIS_LOOKUP_H

#include "pipeline/stream/profile.h"

/* The records that describe one image's code. */
struct image_code {
    struct function_slice functions;
    struct row_slice rows;
    struct inlined_slice inlined;
};

struct image_code lookup_code(const struct profile *profile, const char *image);

/* A function ends where the next starts, if a profile with more symbols cuts it short. One with no
 * size still holds its own address. */
uint64_t lookup_function_end(struct function_slice functions,
                             const struct function_record *function);
/* These give the one that holds `address`, or NULL. */
const struct function_record *lookup_function_in(struct function_slice functions, uint64_t address);
const struct function_record *lookup_function(const struct profile *profile, const char *image,
                                              uint64_t address);
const struct row_record *lookup_row_in(struct row_slice rows, uint64_t address);

const struct variable_record *lookup_variable(const struct profile *profile, const char *image,
                                              uint64_t address);

/* Whether the word at `address` is data or padding. */
static inline bool lookup_is_filler(const struct function_record *function, uint64_t address) {
    uint64_t word = (address - function->address) / sizeof(uint32_t);
    return word / 8 < function->filler.size && function->filler.data[word / 8] >> word % 8 & 1;
}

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

/* A name matches itself, even if it has brackets or stars. A glob with no parameter list matches
 * a C++ function whatever its parameters. */
bool lookup_name_matches(const char *glob, const char *name);

/* The names that these make are interned. */

/* `parse.cold` and `parse(int) [clone .cold]` are copies of `parse`. */
const char *lookup_source_name(const char *name, const char *origin);
/* "app@0x1000", for code without a symbol. */
const char *lookup_bare_name(const char *image_path, uint64_t address);
/* "[app]", for all the code of an image without names. */
const char *lookup_image_label(const char *image_path);

#endif
