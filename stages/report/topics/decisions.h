/* The decisions of a source line, as its row on a file's page shows them. */
#ifndef TRACEMILL_REPORT_TOPICS_DECISIONS_H
#define TRACEMILL_REPORT_TOPICS_DECISIONS_H

#include "stages/report/model/verdicts.h"
#include "stages/report/render/view.h"

/* Adds "decisions", and "other_decisions" if there are too many to show. */
void decisions_describe(struct outcome_slice outcomes, bool has_gaps, cJSON *row);

#endif
