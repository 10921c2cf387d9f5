/* What a nightly job works out before anything is shown: the changes, the history and the gates. */
#ifndef TRACEMILL_REPORT_NIGHTLY_NIGHTLY_H
#define TRACEMILL_REPORT_NIGHTLY_NIGHTLY_H

#include "stages/report/compare/explanation.h"
#include "stages/report/compare/gates/check.h"
#include "stages/report/output/folder.h"

/* A zeroed one is empty. */
struct nightly {
    const struct options *options;
    struct figures figures;
    const char *baseline_path;
    bool replaces_baseline; /* the report goes to the baseline's folder */
    struct baseline baseline;
    struct explanations explanations;
    struct history history;
    const char *history_fault; /* why this night cannot be added */
    struct gates gates;
    VEC(struct gate_outcome) outcomes; /* one for each gate */
    enum gate_result result;           /* the gravest */
};

/* Reads the gates. A failure is the user's mistake. */
bool nightly_open(struct nightly *nightly, const struct options *options, const char *output,
                  struct error *error);
/* Once the catalog is settled. `patch` may be NULL. Returns what becomes of `exit_code`. */
enum exit_code nightly_judge(struct nightly *nightly, struct catalog *catalog,
                             const struct patch_coverage *patch, enum exit_code exit_code);
/* A red report that replaces its baseline keeps a copy, which the next one there is judged against.
 * Otherwise running the job again would turn it green. */
bool nightly_keep_baseline(const struct nightly *nightly, struct folder *folder,
                           struct error *error);
/* Prints the warnings and adds the night to the history, once the report is in place. */
bool nightly_finish(struct nightly *nightly, struct error *error);
void nightly_close(struct nightly *nightly);

#endif
