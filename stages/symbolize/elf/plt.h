/* Names the entries of an A64 procedure linkage table, which have no symbols of their own. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_PLT_H
#define TRACEMILL_SYMBOLIZE_ELF_PLT_H

#include "pipeline/image/image.h"

struct plt_entry {
    uint64_t address;
    const char *name; /* demangled, and ending in @plt */
};

struct plt_entries {
    struct plt_entry *items;
    size_t count, capacity;
};

void plt_read(const struct image *image, struct plt_entries *entries);

#endif
