/* The fields that the samples on one cache line touch. */
#ifndef TRACEMILL_REPORT_TOPICS_SPE_LINE_FIELDS_H
#define TRACEMILL_REPORT_TOPICS_SPE_LINE_FIELDS_H

#include "pipeline/analysis/lending.h"

/* The strings are interned. */
struct line_fields {
    const char *names;    /* "tallies.reads and tallies.writes"; NULL if none has a name */
    const char *sentence; /* who writes them; NULL unless there are several */
};

/* "tallies.reads"; NULL unless it is of a structure. `lending` may be one that is not yet open. */
const char *line_field_of(const struct lending *lending, const struct spe_touch_record *touch);
/* `touches` are in order of offset. `party_of` tells the threads apart. */
struct line_fields line_fields_of(const struct lending *lending,
                                  const struct spe_touch_record *const *touches, size_t count,
                                  uint64_t (*party_of)(const struct spe_touch_record *));

#endif
