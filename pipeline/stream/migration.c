/* Release 1 said some things only in words. Those words are stored, and so will never change. */
#include "pipeline/stream/migration.h"

#include "pipeline/base/text.h"
#include "pipeline/stream/problem_causes.h"

void migrate_problem(struct problem_record *problem) {
    if (problem->cause != CAUSE_NONE)
        return;
    const struct cause_row *row = cause_row_of(problem);
    problem->cause = row->cause;
    /* Only these two causes look alike and affect different things. */
    if (row->cause == CAUSE_FILTER_TRIGGER &&
        string_starts_with(problem->message, "The recording has an address filter."))
        problem->cause = CAUSE_FILTER_RANGE;
    /* The row may be that of a like cause, so the message has to go on telling them apart. */
    if (row->merge != MERGE_EXAMPLE)
        problem->subject = problem->message;
}

void migrate_spe_latency(struct spe_latency_record *latency) {
    latency->is_raw_source |= string_starts_with(latency->source, "code ");
}
