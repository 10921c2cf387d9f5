/* The runs that `tracemill select` prints, and why. */
#ifndef TRACEMILL_REPORT_SELECT_CHOICE_H
#define TRACEMILL_REPORT_SELECT_CHOICE_H

#include "pipeline/analysis/run_index.h"
#include "pipeline/cli/options.h"

struct reasons {
    const char *first; /* NULL unless the run is chosen */
    size_t others;
};

struct choice_of_runs {
    struct suite suite;
    struct reasons *reasons; /* for each run */
};

static inline void choice_add(struct choice_of_runs *choice, size_t run, const char *reason) {
    struct reasons *reasons = &choice->reasons[run];
    reasons->others += reasons->first && reasons->first != reason;
    reasons->first = reasons->first ? reasons->first : reason;
}

/* The runs that may have run code which their trace does not show. */
void choice_add_incomplete(struct choice_of_runs *choice);
/* affected.c: the runs that the patches of --diff may affect. Fails if one does not fit. */
bool choice_add_affected(struct choice_of_runs *choice, const struct options *options,
                         struct error *error);
/* minimal.c: cheap runs that cover all that the suite does. */
bool choice_add_minimal(struct choice_of_runs *choice, struct error *error);

#endif
