/* A profile's problems on the terminal, each of them once. */
#ifndef TRACEMILL_REPORT_MODEL_WARNINGS_H
#define TRACEMILL_REPORT_MODEL_WARNINGS_H

#include "stages/report/model/facts.h"

/* A report's first screen and its text summary have this many. */
enum { WARNINGS_IN_SUMMARY = 4 };

/* As facts_problems(), but with the largest losses first. */
struct problem_list warnings_in_order(const struct profile *profile);
/* On standard error. Those that a summary has just shown are only named. */
void warnings_print(const struct profile *profile, bool follows_summary);

#endif
