/* Fills an answer from every source that has its keys. */
#ifndef TRACEMILL_REPORT_ASK_GATHER_H
#define TRACEMILL_REPORT_ASK_GATHER_H

#include "stages/report/ask/answer.h"

/* Fails only if the profile lacks the question's event. Free the answer either way. */
bool gather_answer(struct answer *answer, struct question *question, const struct profile *profile,
                   struct error *error);
/* Whether questions with these keys never look at such records. */
bool gather_skips(unsigned keys, enum record_type type);

#endif
