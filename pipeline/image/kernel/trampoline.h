/* With KPTI, the kernel is entered and left through a trampoline: a few pages of its image, which
 * run at an alias in the fixmap. No recording has a map of that alias. */
#ifndef TRACEMILL_IMAGE_KERNEL_TRAMPOLINE_H
#define TRACEMILL_IMAGE_KERNEL_TRAMPOLINE_H

#include "pipeline/image/image.h"

struct trampoline {
    uint64_t address, size; /* in the image; 0 if it has none */
    uint64_t vectors_size;  /* the vector tables come first, and then the way out */
    uint64_t alias;         /* the run-time address that the kernel's code states; 0 if unknown */
};

/* By its code, since kallsyms does not list it. Leaves `alias` 0. */
struct trampoline trampoline_find(const struct image *image);
/* `code` starts at the kernel's ret_to_user, which jumps to the alias. */
void trampoline_read_alias(struct trampoline *trampoline, struct bytes code);

/* The fixmap moves with the kernel's version and configuration, but always lies in the last 64 MB
 * below a multiple of 4 GB. It holds no other code. */
static inline bool trampoline_may_hold(uint64_t address) {
    return (address & 0x80000000fc000000) == 0x80000000fc000000;
}

/* The address in the image of a run-time address in the fixmap; 0 if there is no trampoline. */
uint64_t trampoline_unalias(const struct trampoline *trampoline, uint64_t address, bool *is_guess);

#endif
