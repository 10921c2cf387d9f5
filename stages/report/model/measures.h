/* The events that have call graphs. */
#ifndef TRACEMILL_REPORT_MODEL_MEASURES_H
#define TRACEMILL_REPORT_MODEL_MEASURES_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/profile.h"

struct measure_list {
    const struct measure_record **items;
    size_t count, capacity;
};

/* Those with samples, the one that says most first. The caller frees the list with vec_free(). */
struct measure_list measures_ranked(const struct profile *profile);
/* What `samples` counts, in the singular. */
const char *measure_sample_unit(const struct measure_record *measure);
/* Whether `period` is in nanoseconds. */
bool measure_is_time(const struct measure_record *measure);

/* The event's name without its PMU, terms and modifiers, and as "cycles" or "instructions" if it
 * is another name for those. Interned. */
const char *measure_plain_name(const char *event);
/* The PMU in its name, or an empty string. Interned. */
const char *measure_pmu(const char *event);
/* The levels that its modifiers leave it to count at: some of "ukh". Interned. */
const char *measure_levels(const char *event);
bool measure_is_cycles(const struct measure_record *measure); /* sampled ones */
bool measure_is_traced_cycles(const struct measure_record *measure);

/* A part's own figures, under the name that its call graph has. */
struct measure_record measure_of_part(const struct measure_record *whole,
                                      const struct measure_part_record *part);

/* What --event asks for. `part` is NULL unless that is less than the whole measure. */
struct measure_choice {
    const struct measure_record *measure;
    const struct measure_part_record *part;
};

/* `measure` is NULL if there is none of that name. */
struct measure_choice measures_choose(const struct profile *profile, const char *wanted);
/* The names that it takes, with commas between. Interned. */
const char *measures_names(const struct profile *profile);

#endif
