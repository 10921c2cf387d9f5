/* Places the kernel's image and names at the addresses of the boot that was recorded. */
#ifndef TRACEMILL_DECODE_CONTEXT_KERNEL_H
#define TRACEMILL_DECODE_CONTEXT_KERNEL_H

#include "stages/decode/context/modules.h"

/* Reads the kernel's map, and refuses a kcore of another boot. */
void kernel_note_map(struct modules *modules, const struct map_record *map);
/* The run-time address of the kernel's code less its address in `image`. False if unknown. */
bool kernel_slide(struct modules *modules, const struct image *image, uint64_t *slide);
/* Names the code of the kernel, or of one of its modules, from kallsyms. */
void kernel_add_names(struct modules *modules, struct module *module);
/* Fills `doubtful`, for a module whose code is that of its file. */
void kernel_find_doubts(const struct modules *modules, struct module *module, uint64_t slide);
void kernel_report_refusals(const struct modules *modules, struct profile *out);

#endif
