/* The addresses at which something with a name starts: one for each address, from all that the
 * symbols, the PLT and DWARF say of it. */
#ifndef TRACEMILL_SYMBOLIZE_ANCHORS_H
#define TRACEMILL_SYMBOLIZE_ANCHORS_H

#include "stages/symbolize/dwarf/debug_info.h"

struct anchor {
    uint64_t address;
    uint64_t end;  /* 0 if nothing says */
    bool is_label; /* a symbol without a type, which may be in the middle of a function */
    enum function_role role;
    enum instruction_set instruction_set;
    struct declaration declared; /* with the symbol for its name, not yet demangled */
    unsigned symbol_count;
    bool is_folded;
};

struct anchors {
    struct anchor *items; /* by address */
    size_t count, capacity;
};

void anchors_find(struct anchors *anchors, const struct image *image, const struct code *code,
                  const struct symbols *symbols, const struct debug_info *debug);

#endif
