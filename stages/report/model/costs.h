/* Where a sum was spent: instructions, cycles, time, counted events or misses, by instruction. */
#ifndef TRACEMILL_REPORT_MODEL_COSTS_H
#define TRACEMILL_REPORT_MODEL_COSTS_H

#include "pipeline/analysis/metrics.h"
#include "stages/report/model/catalog.h"

/* Figures of the catalog's code: its whole profile, or those of some recordings. */
struct spending {
    struct catalog *catalog;
    const struct profile *facts;
    const struct metric *metric;
    const char *source; /* interned */
};

struct cost {
    const struct image_subject *image; /* NULL if the code is not known */
    uint64_t address;
    double value, variance; /* the latter from sampling */
    /* Costs with the same turn are one, seen at several calls. A sum takes it once. */
    size_t turn;
    const struct frame_record *callee; /* what was called there; NULL for the code's own cost */
};

typedef void cost_handler(void *context, const struct cost *cost);

/* The metric that an event's periods count toward; NULL if there is none. */
const struct metric *costs_metric_of(const struct measure_record *measure);
/* The operations that a sample of SPE stands for; 0 unless every period is known. */
double costs_spe_period(const struct profile *facts);

/* Each instruction's own cost. A wait belongs to all the calls that led to it too, since it ends
 * in the kernel or the C library. */
void costs_each(const struct spending *spending, cost_handler *handle, void *context);
/* The cost of each call path, at every call on it. Trace has paths only with --calls. */
void costs_each_call(const struct spending *spending, cost_handler *handle, void *context);

#endif
