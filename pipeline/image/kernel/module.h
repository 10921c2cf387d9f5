/* A kernel module's file is an object that was never linked. This links it as the kernel does. */
#ifndef TRACEMILL_IMAGE_KERNEL_MODULE_H
#define TRACEMILL_IMAGE_KERNEL_MODULE_H

#include "pipeline/image/image.h"
#include "pipeline/image/kernel/kallsyms.h"

/* A copy whose code starts at 0 and lies as it did in memory, with symbols and DWARF to match.
 * kallsyms, which may be empty, says where sections went. NULL for a 32-bit module. */
struct image *kernel_module_link(const struct image *file, const struct kallsyms *kallsyms,
                                 const char *name);
/* A copy of a module's separate debug file, to match the module as it was `linked`. */
struct image *kernel_module_link_debug(const struct image *file, const struct image *linked);

/* Whether the loader fills the section with the jumps that far calls go through. */
bool kernel_module_holds_veneers(const struct section *section);

#endif
