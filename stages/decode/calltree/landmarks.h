/* The functions of Linux and of the C library whose names tell what a thread is doing. */
#ifndef TRACEMILL_DECODE_CALLTREE_LANDMARKS_H
#define TRACEMILL_DECODE_CALLTREE_LANDMARKS_H

#include "stages/decode/context/modules.h"

struct landmark {
    enum {
        LANDMARK_NONE,
        LANDMARK_FATAL,
        LANDMARK_SCHEDULER,
        LANDMARK_SYSTEM_CALL,
        LANDMARK_DISPATCHER, /* its indirect call is to the handler of an interrupt */
    } kind;
    const char *name; /* interned; of a system call, without the kernel's prefix */
};

/* A zeroed one is ready. Each module's symbols are read when it is first asked about. */
struct landmarks {
    struct table modules, by_location;
};

/* The one that starts at `address`. */
struct landmark landmarks_at(struct landmarks *landmarks, const struct module *module,
                             uint64_t address);
void landmarks_free(struct landmarks *landmarks);

#endif
