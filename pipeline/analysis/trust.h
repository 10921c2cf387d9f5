/* The one rule by which a file that nothing vouches for is judged against a recording's trace.
 * Decode applies it to a whole recording, and aggregate to the sum of a whole set of shards. */
#ifndef TRACEMILL_ANALYSIS_TRUST_H
#define TRACEMILL_ANALYSIS_TRUST_H

#include "pipeline/stream/profile.h"

/* Whether trace alone can have the image withdrawn. A kernel patches itself, so it never is. */
bool trust_is_on_trial(enum image_status status, bool is_kernel);
/* Whether the evidence of a whole recording shows the file to be of another build. */
bool trust_withdraws(const struct evidence_record *evidence);
/* Adds the problem that tells of the contradictions of an image on trial. */
void trust_report(const struct evidence_record *evidence, bool is_withdrawn, struct profile *out);
/* Evidence with no image is of a whole recording. Its `instructions` is 0 if the trace shows none,
 * and no loss explains that. Adds the problem that says so. */
void trust_judge_recording(const struct evidence_record *evidence, struct profile *out);
/* For a debugger's snapshot whose code contradicts its trace. */
extern const char trust_snapshot_remedy[];
/* What is said of an image that is kept though the trace contradicts it. */
const char *trust_contradiction_message(const char *path);

#endif
