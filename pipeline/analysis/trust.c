#include "pipeline/analysis/trust.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

/* An image is withdrawn at this many contradictions, unless they are rarer than one in this many
 * instructions. */
enum { WITHDRAWAL_CONTRADICTIONS = 5, WITHDRAWAL_INSTRUCTIONS = 10000 };

bool trust_is_on_trial(enum image_status status, bool is_kernel) {
    return status == IMAGE_UNVERIFIED && !is_kernel;
}

bool trust_withdraws(const struct evidence_record *evidence) {
    return evidence->contradictions >= WITHDRAWAL_CONTRADICTIONS &&
           evidence->contradictions >= evidence->instructions / WITHDRAWAL_INSTRUCTIONS;
}

static const char *contradiction_message(const char *path, const char *consequence) {
    return intern_format("The trace contradicts the code of %s. %s", path, consequence);
}

const char *trust_contradiction_message(const char *path) {
    return contradiction_message(
        path,
        "Each time, what ran since the last stated address was left out, up to the next one.");
}

void trust_report(const struct evidence_record *evidence, bool is_withdrawn, struct profile *out) {
    const char *message =
        is_withdrawn ? contradiction_message(evidence->path,
                                             "No build ID vouches for the file, so it is taken to "
                                             "be another build, and nothing is counted for it.")
                     : trust_contradiction_message(evidence->path);
    problem_add(out, is_withdrawn ? CAUSE_IMAGE_WITHDRAWN : CAUSE_CONTRADICTS_UNVERIFIED, message,
                "Pass the very binary that ran, and record with build IDs (perf record "
                "--buildid-all).",
                evidence->contradictions, evidence->path);
}
