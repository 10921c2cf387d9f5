/* A list of borrowed strings, used with the vec_ macros. */
#ifndef TRACEMILL_BASE_WORDS_H
#define TRACEMILL_BASE_WORDS_H

#include "pipeline/base/memory.h"

struct words {
    const char **items;
    size_t count, capacity;
};

#endif
