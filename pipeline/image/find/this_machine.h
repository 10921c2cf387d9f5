/* What the kernel that this process runs under says of itself. Strings are interned, and empty if
 * it does not say. */
#ifndef TRACEMILL_IMAGE_FIND_THIS_MACHINE_H
#define TRACEMILL_IMAGE_FIND_THIS_MACHINE_H

#include "pipeline/image/image.h"

#define VDSO_PATH "[vdso]"
#define KALLSYMS_PATH "/proc/kallsyms"
#define PERF_MAP_PATH "/tmp/perf-%" PRIu64 ".map" /* of a process */

const char *this_machine_boot(void);
/* Whether a map's `boot` is that one. */
bool this_machine_is_in_boot(const char *boot);
const char *this_machine_kernel_id(void);
/* NULL if the process has none. */
struct image *this_machine_vdso(void);

#endif
