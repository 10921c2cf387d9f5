/* Places the kernel's image and names at the addresses of the boot that was recorded. */
#ifndef TRACEMILL_DECODE_CONTEXT_KERNEL_H
#define TRACEMILL_DECODE_CONTEXT_KERNEL_H

#include "pipeline/stream/profile.h"
#include "stages/decode/context/module.h"

struct kernel {
    struct finder *finder;     /* borrowed */
    const struct names *given; /* borrowed: the recording's own names for the kernel's code */
    /* From the kernel's map. `symbol` is NULL if there is none, or if it names none. */
    const char *symbol, *build_id;
    uint64_t address;         /* of `symbol` in the recorded boot; 0 if it was hidden */
    struct address_set pokes; /* run-time addresses of code that changed during the recording */
    bool names_were_moved;
};

/* Reads the kernel's map, and refuses a kcore of another boot. */
void kernel_note_map(struct kernel *kernel, const struct map_record *map);
/* The run-time address of the kernel's code less its address in `image`. False if unknown. */
bool kernel_slide(struct kernel *kernel, const struct image *image, uint64_t *slide);
/* Names the code of the kernel, or of one of its modules, from kallsyms. */
void kernel_add_names(struct kernel *kernel, struct module *module);
/* Fills `doubtful`, for a module whose code is that of its file. */
void kernel_find_doubts(const struct kernel *kernel, struct module *module, uint64_t slide);
void kernel_report_refusals(const struct kernel *kernel, struct profile *out);

#endif
