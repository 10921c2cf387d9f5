/* Places the kernel's image and names at the addresses of the boot that was recorded. */
#ifndef TRACEMILL_DECODE_CONTEXT_KERNEL_H
#define TRACEMILL_DECODE_CONTEXT_KERNEL_H

#include "pipeline/image/kernel/trampoline.h"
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

    struct module *module;        /* of the kernel itself; NULL if the recording has no map of it */
    struct trampoline trampoline; /* valid once that is loaded */
    atomic_bool trampoline_was_guessed;
};

/* Reads the kernel's map, and refuses a kcore of another boot. */
void kernel_note_map(struct kernel *kernel, const struct map_record *map);
/* The run-time address of the kernel's code less its address in `image`. False if unknown.
 * Also finds the trampoline. */
bool kernel_slide(struct kernel *kernel, const struct image *image, uint64_t *slide);
/* Whether a run-time address that no file holds could be in KPTI's trampoline. */
bool kernel_may_alias(const struct kernel *kernel, uint64_t address);
/* The kernel's own address for such a one, or 0. `module` is loaded. Safe from any thread. */
uint64_t kernel_unalias(struct kernel *kernel, uint64_t address);
/* Names the code of the kernel, or of one of its modules, from kallsyms. */
void kernel_add_names(struct kernel *kernel, struct module *module);
/* Fills `doubtful`, for a module whose code is that of its file. */
void kernel_find_doubts(const struct kernel *kernel, struct module *module, uint64_t slide);
void kernel_report_refusals(const struct kernel *kernel, struct profile *out);

#endif
