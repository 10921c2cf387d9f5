/* Names for code that no file is at hand for: from kallsyms, a JIT map or the recording itself. */
#ifndef TRACEMILL_DECODE_CONTEXT_NAMES_H
#define TRACEMILL_DECODE_CONTEXT_NAMES_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"

struct name {
    uint64_t start, size;
    const char *text;
    uint64_t rank; /* of the names that start at one address, the highest is used */
};

struct names {
    struct name *items;
    size_t count, capacity;
};

/* Adds the lines of a perf-PID.map: "START SIZE NAME", in hex. False if some line is not. */
bool names_add_jit_map(struct names *names, struct bytes text);
/* Call once, after the last name is added. Each name then ends where the next starts, or before. */
void names_index(struct names *names);
/* NULL if there is none. */
const struct name *names_at(const struct names *names, uint64_t address);

#endif
