/* The functions in which most of a trace went, by instructions or by cycles. */
#ifndef TRACEMILL_REPORT_TOPICS_HOTTEST_H
#define TRACEMILL_REPORT_TOPICS_HOTTEST_H

#include "stages/report/html/report.h"

/* A function or line with less is no finding. */
#define NOTABLE_SHARE 0.05

struct hot_function {
    const struct function_subject *is;
    uint64_t amount;
};

struct hot_functions {
    struct hot_function *items;
    size_t count, capacity;
};

/* Sorts a list that is not empty, plots its first, and lists their rows in the view as `key`. */
void hottest_show(struct report *report, struct hot_functions *functions, uint64_t total,
                  const char *key);

#endif
