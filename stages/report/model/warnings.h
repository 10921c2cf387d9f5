/* A profile's problems on the terminal, each of them once. */
#ifndef TRACEMILL_REPORT_MODEL_WARNINGS_H
#define TRACEMILL_REPORT_MODEL_WARNINGS_H

#include "stages/report/model/facts.h"

/* A report's first screen and its text summary have this many. */
enum { WARNINGS_IN_SUMMARY = 4 };

struct warning {
    struct problem_record problem;
    const char *amount; /* interned: "3 times, 20 samples" */
};

struct warnings {
    struct warning *items;
    size_t count, capacity;
};

/* As facts_problems(), but with the largest losses first, and one for all that read the same. */
struct warnings warnings_in_order(const struct profile *profile);
/* Appends it as one printable line, without its end. */
void warnings_describe(const struct warning *warning, struct text *line);
/* On standard error. Those that a summary has just shown are only named. */
void warnings_print(const struct profile *profile, bool follows_summary);

#endif
