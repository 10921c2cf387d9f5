#include "pipeline/analysis/problems.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

static struct problem_record problem_make(enum problem_cause cause,
                                          struct problem_details details) {
    const struct cause_row *row = cause_row_of(&(struct problem_record){.cause = cause});
    return (struct problem_record){.severity = row->severity,
                                   .kind = row->kind,
                                   .image_path = details.image_path,
                                   .message = details.message,
                                   .remedy = details.remedy,
                                   .unit = row->unit,
                                   .count = *row->unit ? details.count : 1,
                                   .cause = cause,
                                   .subject = details.subject};
}

void problem_put(struct profile *profile, enum problem_cause cause,
                 struct problem_details details) {
    struct problem_record problem = problem_make(cause, details);
    profile_put(profile, RECORD_PROBLEM, &problem);
}

void problem_write(struct writer *writer, enum problem_cause cause,
                   struct problem_details details) {
    struct problem_record problem = problem_make(cause, details);
    writer_put(writer, RECORD_PROBLEM, &problem);
}

const struct problem_record *problems_find(const struct profile *profile,
                                           enum problem_cause cause) {
    profile_each (problem, profile, problem)
        if (problem->cause == cause)
            return problem;
    return NULL;
}

/* None, if the recording's events are not known. */
static uint64_t absent_sources(const struct profile *profile) {
    uint64_t present = 0, all = 1 << SOURCE_SAMPLED | 1 << SOURCE_ETM | 1 << SOURCE_SPE;
    profile_each (event, profile, event)
        present |= event->source < SOURCE_SIDE_BAND ? 1U << event->source : 0;
    profile_each (counter, profile, counter)
        present |= string_starts_with(counter->name, "trace.") ? 1U << SOURCE_ETM : 0;
    return profile_all(profile, event).count ? all & ~present : 0;
}

void problems_set_recording(struct profile *profile, const char *recording) {
    uint64_t absent = absent_sources(profile);
    profile_each (problem, profile, problem) {
        /* Only what it could affect, so that problems which mean the same still merge. */
        unsigned affects = cause_row_of(problem)->affects;
        problem->absent_sources =
            absent & ((affects & AFFECTS_TRACE ? 1U << SOURCE_ETM : 0) |
                      (affects & AFFECTS_SAMPLES ? 1U << SOURCE_SAMPLED | 1U << SOURCE_SPE : 0));
        if (cause_row_of(problem)->merge == MERGE_APART && !*problem->subject)
            problem->subject = intern(recording);
    }
    profile_touch(profile, RECORD_PROBLEM);
}

static bool is_afresh(const void *problem, void *context) {
    (void)context;
    return cause_row_of(problem)->merge == MERGE_AFRESH;
}

void problems_renew(struct profile *profile) {
    profile_drop(profile, RECORD_PROBLEM, is_afresh, NULL);
    profile_each (problem, profile, problem)
        if (!*problem->unit)
            problem->count = 1;
}
