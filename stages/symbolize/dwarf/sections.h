/* The DWARF sections of an image, each decompressed when it is first needed. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_SECTIONS_H
#define TRACEMILL_SYMBOLIZE_DWARF_SECTIONS_H

#include "pipeline/image/image.h"

struct debug_section {
    const char *name;     /* .debug_*, even if it is stored as .zdebug_* */
    uint64_t size;        /* decompressed */
    uint32_t compression; /* ELFCOMPRESS_*, or 0 */
    struct bytes stored;
    uint8_t *unpacked;
};

struct debug_sections {
    struct debug_section *items; /* the first is empty, as in an ELF file */
    size_t count, capacity;
};

void debug_sections_find(struct debug_sections *sections, const struct image *image);
void debug_sections_free(struct debug_sections *sections);
/* NULL if it cannot be decompressed. */
const uint8_t *debug_section_load(struct debug_section *section);

#endif
