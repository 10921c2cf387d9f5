/* The kernel's symbols, as /proc/kallsyms lists them. Only those of code are kept. */
#ifndef TRACEMILL_IMAGE_KERNEL_KALLSYMS_H
#define TRACEMILL_IMAGE_KERNEL_KALLSYMS_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"

struct kernel_symbol {
    uint64_t address, size; /* it reaches to the next symbol */
    const char *name;
    const char *module; /* interned; empty for the kernel itself */
    bool is_global;
};

struct kallsyms {
    struct kernel_symbol *items; /* in order of address */
    size_t count, capacity;
    char *text;
};

/* The result is empty if the text is no such list, or its addresses were hidden. */
void kallsyms_parse(struct kallsyms *kallsyms, struct bytes content);
bool kallsyms_read(struct kallsyms *kallsyms, const char *path);
void kallsyms_free(struct kallsyms *kallsyms);

/* 0 if there is none. `module` is interned. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *module, const char *name);
/* Where the code of a module, or of the kernel itself, lies. False if it has no symbols. */
bool kallsyms_bounds(const struct kallsyms *kallsyms, const char *module, uint64_t *start,
                     uint64_t *end);

/* What kallsyms calls the module whose map has this path; NULL if it is no module's. Interned. */
const char *kernel_module_name(const char *path);

#endif
