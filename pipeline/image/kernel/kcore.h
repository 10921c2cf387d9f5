/* The code that a kernel really ran, as `perf record --kcore` saves it beside the recording. */
#ifndef TRACEMILL_IMAGE_KERNEL_KCORE_H
#define TRACEMILL_IMAGE_KERNEL_KCORE_H

#include "pipeline/image/image.h"
#include "pipeline/image/kernel/kallsyms.h"

/* A copy of `file` whose code is the core's, where the core has it. `slide` is the run-time
 * address less the file's. NULL if the two are of different builds. The copy borrows `file`. */
struct image *kcore_overlay(const struct image *core, const struct image *file, uint64_t slide);

/* The code of a module, or for an empty name of the kernel, with names from kallsyms. The kernel
 * keeps its run-time addresses; a module's start at 0. NULL if the core does not hold it. */
struct image *kcore_extract(const struct image *core, const struct kallsyms *kallsyms,
                            const char *module);

/* Whether the core holds the kernel's build ID, and it is not this. `text` is its _stext. */
bool kcore_is_of_other_build(const struct image *core, uint64_t text, const char *build_id);

#endif
