/* Makes problems, and says what they mean, from the rows of problem_causes.h. */
#ifndef TRACEMILL_ANALYSIS_PROBLEMS_H
#define TRACEMILL_ANALYSIS_PROBLEMS_H

#include "pipeline/stream/problem_causes.h"
#include "pipeline/stream/profile.h"

/* What the cause's row cannot know. The words are only ever shown. */
struct problem_details {
    const char *message, *remedy;
    uint64_t count; /* of the row's unit, if it has one */
    const char *image_path;
    const char *subject; /* what else the message names, such as a build ID or an event */
};

void problem_put(struct profile *profile, enum problem_cause cause, struct problem_details details);
void problem_write(struct writer *writer, enum problem_cause cause, struct problem_details details);
#define problem_add(profile, cause, ...)                                                           \
    problem_put(profile, cause, (struct problem_details){__VA_ARGS__})
#define problem_emit(writer, cause, ...)                                                           \
    problem_write(writer, cause, (struct problem_details){__VA_ARGS__})

/* Whether its recording has nothing from that source, so that it says nothing of the others'. */
static inline bool problem_spares(const struct problem_record *problem, enum event_source source) {
    return problem->absent_sources >> source & 1;
}

static inline bool problem_affects(const struct problem_record *problem, enum affects what) {
    unsigned spared = problem_spares(problem, SOURCE_ETM) ? AFFECTS_TRACE : 0;
    return cause_row_of(problem)->affects & what & ~spared;
}

/* The first problem of that cause, or NULL. */
const struct problem_record *problems_find(const struct profile *profile, enum problem_cause cause);

/* For the problems of one recording, before they are merged with any others. */
void problems_set_recording(struct profile *profile, const char *recording);
/* For a merged profile: drops those that each merge works out afresh, and resets the counts that do
 * not add up. */
void problems_renew(struct profile *profile);

#endif
