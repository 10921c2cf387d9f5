/* Cuts an image's code into functions, leaving no byte out. */
#ifndef TRACEMILL_SYMBOLIZE_FUNCTIONS_H
#define TRACEMILL_SYMBOLIZE_FUNCTIONS_H

#include "pipeline/base/text.h"
#include "stages/symbolize/anchors.h"
#include "stages/symbolize/elf/demangler.h"

/* Only coverage needs the code and lines of what was never touched. */
enum extent { EXTENT_ALL, EXTENT_ALL_NAMES, EXTENT_TOUCHED };

struct tiling {
    const char *identity;
    const struct code *code;
    const struct anchors *anchors;
    const struct debug_info *debug;
    const struct address_set *touched;
    /* A function that holds one of these needs its code, to count what is on either side. */
    const struct address_set *filter_edges;
    const struct image *image;
    enum instruction_set unnamed_set; /* of code that no symbol tells it for */
    enum extent extent;
    struct address_set *touched_functions; /* filled in */
    const struct demangler *demangler;
    struct text *bare_functions; /* filled in: the filler of each one that has no lines */
};

/* The tables of functions stand alone. */
void functions_write(const struct tiling *tiling, struct writer *out);
/* For each record in turn that it wrote of A64 code with EXTENT_ALL and no skipped units, but for
 * other touched addresses. `bare_functions` is what it left there. */
void functions_write_again(const struct tiling *tiling, struct function_record function,
                           struct cursor *bare_functions, struct writer *out);

#endif
