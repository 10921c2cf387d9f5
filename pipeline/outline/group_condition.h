/* The value of the condition of an #if, if the names that the text leaves open are undefined. */
#ifndef TRACEMILL_OUTLINE_GROUP_CONDITION_H
#define TRACEMILL_OUTLINE_GROUP_CONDITION_H

#include "pipeline/outline/macros.h"

struct guess {
    int64_t value;
    enum doubt doubt;
};

/* Reads up to a T_END. */
struct guess group_condition(const struct macros *macros, const struct token *first);
struct guess group_is_defined(const struct macros *macros, const struct token *name);

#endif
