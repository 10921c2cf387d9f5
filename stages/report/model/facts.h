/* Questions about a merged profile that the exports and the pages share. */
#ifndef TRACEMILL_REPORT_MODEL_FACTS_H
#define TRACEMILL_REPORT_MODEL_FACTS_H

#include "pipeline/base/text.h"
#include "pipeline/stream/profile.h"

bool facts_have_trace(const struct profile *profile);
/* Whether there is anything to report on. */
bool facts_are_usable(const struct profile *profile);
bool facts_have_problem(const struct profile *profile, enum severity severity);

/* Whether --pid, --tid, --comm, --cpu or --time left a part of a recording out. */
bool facts_have_selection(const struct profile *profile);
/* Fails if it chose nothing at all, and no loss can be the cause. */
bool facts_check_selection(const struct profile *profile, struct error *error);

/* Whether code may have run without being seen, through loss or on purpose. */
bool facts_may_have_gaps(const struct profile *profile);
/* What can be said of traced code with no count: "never ran" or "not seen". */
const char *facts_unseen(const struct profile *profile);

struct image_list {
    const struct image_record **items;
    size_t count, capacity;
};

/* The caller frees the list with vec_free(). */
struct image_list facts_images_by_path(const struct profile *profile);

/* One word, and a phrase that explains it. */
const char *facts_status_name(const struct image_record *image);
const char *facts_status_meaning(const struct image_record *image);

struct problem_list {
    struct problem_record *items;
    size_t count, capacity;
};

/* The problems as they are shown: the gravest first, and those that read alike on one line. The
 * caller frees the list with vec_free(). */
struct problem_list facts_problems(const struct profile *profile);
/* "12 bytes", or the empty string where the count has no meaning. */
const char *facts_problem_amount(const struct problem_record *problem);

#endif
