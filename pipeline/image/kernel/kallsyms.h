/* The kernel's symbols, as /proc/kallsyms lists them. Only those of code are kept. */
#ifndef TRACEMILL_IMAGE_KERNEL_KALLSYMS_H
#define TRACEMILL_IMAGE_KERNEL_KALLSYMS_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"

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
    struct table module_bases; /* by interned name */
};

/* The result is empty if the text is no such list, or its addresses were hidden. */
void kallsyms_parse(struct kallsyms *kallsyms, struct bytes content);
/* Adds a copy of /proc/modules. A module's code may start before its first symbol, with a PLT. */
void kallsyms_add_modules(struct kallsyms *kallsyms, struct bytes content);
void kallsyms_free(struct kallsyms *kallsyms);

/* 0 if there is none. `module` is interned. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *module, const char *name);
/* From that copy; 0 if unknown. */
uint64_t kallsyms_module_base(const struct kallsyms *kallsyms, const char *module);
/* Where the code of a module, or of the kernel itself, lies. False if it has no symbols. */
bool kallsyms_bounds(const struct kallsyms *kallsyms, const char *module, uint64_t *start,
                     uint64_t *end);

/* What kallsyms calls the module whose map has this path; NULL if it is no module's. Interned. */
const char *kernel_module_name(const char *path);

#endif
