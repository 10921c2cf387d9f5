/* What is said of a statement, a function of the source and a way out of a decision. */
#ifndef TRACEMILL_REPORT_MODEL_VERDICTS_H
#define TRACEMILL_REPORT_MODEL_VERDICTS_H

#include "pipeline/stream/profile.h"

enum line_state { LINE_NO_STATEMENT, LINE_RAN, LINE_MISSED, LINE_UNSURE, LINE_NOT_TRACED };

enum line_state verdict_of_line(const struct line_record *line);

/* Of an enum unsure_reason: a word for programs, and a phrase for people. */
const char *verdict_reason_name(uint64_t reason);
const char *verdict_reason_meaning(uint64_t reason);

#endif
