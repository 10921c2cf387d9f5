#include "pipeline/analysis/trust.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

/* An image is withdrawn at this many contradictions, unless they are rarer than one in this many
 * instructions. */
enum { WITHDRAWAL_CONTRADICTIONS = 5, WITHDRAWAL_INSTRUCTIONS = 10000 };

const char trust_snapshot_remedy[] =
    "Dump the code while it is as it ran, or pass --no-checks to follow the trace through this "
    "dump all the same, as OpenCSD does.";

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
                evidence->is_of_snapshot
                    ? trust_snapshot_remedy
                    : "Pass the very binary that ran, and record with build IDs (perf record "
                      "--buildid-all).",
                evidence->contradictions, evidence->path);
}

void trust_judge_recording(const struct evidence_record *evidence, struct profile *out) {
    if (evidence->instructions)
        return;
    problem_add(out, CAUSE_NO_INSTRUCTIONS, "The recording's trace holds no instruction.",
                evidence->is_of_snapshot
                    ? "Check that the trace unit and the sink were on while the core ran, and that "
                      "the buffer's file is the sink's."
                    : "Check that the program ran on a traced CPU, that /u, /k and --filter leave "
                      "some of it in, that the sink (cs_etm/@SINK/) is the one that those CPUs "
                      "reach, and that the firmware allows trace.",
                .subject = evidence->recording);
}
