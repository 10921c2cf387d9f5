/* Where in a function most happened: by its trace, or without any, by its samples. */
#ifndef TRACEMILL_REPORT_HTML_HEAT_H
#define TRACEMILL_REPORT_HTML_HEAT_H

#include "stages/report/model/catalog.h"

struct hot_line {
    const struct row_record *row; /* any of the line's */
    double weight;                /* with trace, the instructions that it ran */
    uint64_t address;             /* its hottest instruction that the function's page lists */
    double peak;                  /* the weight of each byte there; 0 if the page lists none */
};

struct hot_lines {
    struct hot_line *items;
    size_t count, capacity;
};

/* The hottest first. */
struct hot_lines heat_of_lines(const struct function_subject *function);

#endif
