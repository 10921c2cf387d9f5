/* The parts of the topic `comparison`. Each needs a baseline that was read. */
#ifndef TRACEMILL_REPORT_TOPICS_COMPARISON_PARTS_H
#define TRACEMILL_REPORT_TOPICS_COMPARISON_PARTS_H

#include "stages/report/html/site.h"
#include "stages/report/nightly/nightly.h"

/* lists_add(), with the first rows and the number of the rest in `view` too. */
void baseline_add_list(struct report *report, const cJSON *rows, struct list list, cJSON *view);
/* What goes before a name that could be taken for a function's: "the run ", or "". */
const char *baseline_kind_of(const struct target *target);
/* site_link_to_target(), for types and fields too. */
const char *baseline_link_to_target(struct report *report, const struct target *target);

bool baseline_is_worse(const struct change *change);
/* Adds one change to `parent`, which may be NULL, and returns it. */
cJSON *baseline_describe_change(struct report *report, const struct change *change, cJSON *parent);

/* The page that says why, or NULL. `change` may be NULL. */
const char *baseline_link_to_reason(const struct change *change);
/* Returns what baseline_write_reasons() takes. Marks new lines as the next function does. */
cJSON *baseline_describe_reasons(struct report *report, cJSON *comparison,
                                 struct table *line_marks);
bool baseline_write_reasons(struct report *report, const cJSON *reasons);

/* Adds the functions and lines that were lost and gained. Notes in `line_marks`, by file and line,
 * the word for each one's margin. */
void baseline_describe_coverage(struct report *report, cJSON *comparison, cJSON *view,
                                struct table *line_marks);
/* NULL if the baseline has no graph of that event. */
cJSON *baseline_describe_flame(const struct profile *before, struct report *report,
                               const struct measure_record *measure, cJSON *parent,
                               const char *key);

#endif
