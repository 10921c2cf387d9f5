#include "stages/report/nightly/nightly.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"

#include <errno.h>
#include <stdio.h>

#define KEPT_BASELINE "baseline.tmr"

bool nightly_open(struct nightly *nightly, const struct options *options, const char *output,
                  struct error *error) {
    nightly->options = options;
    if (options->baseline) {
        const char *own = intern_format("%s/profile.tmr", output),
                   *kept = intern_format("%s/" KEPT_BASELINE, output);
        nightly->replaces_baseline =
            file_is_same(options->baseline, output) || file_is_same(options->baseline, own);
        nightly->baseline_path =
            nightly->replaces_baseline && file_exists(kept) ? kept : options->baseline;
    }
    return gates_read(&nightly->gates, options, error);
}

/* A gate's limit may be finer than its metric's, and what fails it is a real change all the same.
 */
static void note_cases(struct nightly *nightly, const struct gate_outcome *outcome) {
    enum { MOST_EXPLAINED = 5 };
    struct change *changes = nightly->baseline.changes.all.items;
    vec_each (found, &outcome->cases) {
        struct change *change = found->change ? &changes[found->change - changes] : NULL;
        if (change && found->result == GATE_FAIL) {
            change->fails_gate = true;
            change->judgement = JUDGED_REAL;
        }
        if (change && found < outcome->cases.items + MOST_EXPLAINED)
            explanations_ask(&nightly->explanations, &nightly->baseline, change);
    }
}

enum exit_code nightly_judge(struct nightly *nightly, struct catalog *catalog,
                             const struct patch_coverage *patch, enum exit_code exit_code) {
    const struct options *options = nightly->options;
    figures_harvest(&nightly->figures, catalog, NULL);
    struct error error = {0};
    /* The night's report is worth having even so. */
    if (options->history && !history_open(&nightly->history, options->history, catalog->profile,
                                          &nightly->figures, options->label, &error))
        nightly->history_fault = intern(error.message);
    if (options->baseline)
        baseline_compare(&nightly->baseline, nightly->baseline_path, catalog, &nightly->figures,
                         &nightly->history);
    vec_each (gate, &nightly->gates) {
        struct gate_outcome outcome = gate_check(
            gate, &(struct gated_run){catalog, &nightly->figures, &nightly->baseline, patch});
        vec_push(&nightly->outcomes, outcome);
        note_cases(nightly, &outcome);
        nightly->result = outcome.result > nightly->result ? outcome.result : nightly->result;
    }
    explanations_finish(&nightly->explanations, &nightly->baseline, catalog);
    return nightly->history_fault                 ? EXIT_FAILED
           : nightly->result == GATE_FAIL         ? EXIT_GATE_FAILED
           : nightly->result == GATE_INCONCLUSIVE ? EXIT_INCONCLUSIVE
                                                  : exit_code;
}

bool nightly_keep_baseline(const struct nightly *nightly, struct folder *folder,
                           struct error *error) {
    if (!nightly->replaces_baseline || nightly->result == GATE_PASS ||
        nightly->baseline.state != BASELINE_READ)
        return true;
    struct bytes content;
    if (!file_map(nightly->baseline.path, &content))
        return fail(error, "%s: cannot read: %s; run the job again", nightly->baseline.path,
                    strerror(errno));
    bool ok = folder_write(folder, KEPT_BASELINE, content, error);
    file_unmap(content);
    return ok;
}

static void tell(const char *kind, const char *subject, const char *message) {
    struct text line = {0};
    text_add_printable(&line, intern_format("tracemill: %s %s: %s", kind, subject, message));
    fprintf(stderr, "%s\n", text_string(&line));
    text_free(&line);
}

static void print_warnings(const struct nightly *nightly) {
    const struct options *options = nightly->options;
    vec_each (warning, &nightly->baseline.warnings)
        tell("warning: --baseline", options->baseline, *warning);
    if (nightly->baseline.state == BASELINE_ABSENT)
        tell("note: --baseline", options->baseline,
             "There is no report there yet, so nothing was compared.");
    if (nightly->baseline_path != options->baseline)
        tell("note: --baseline", options->baseline,
             "That report was red, so its " KEPT_BASELINE
             " was used. Delete that file to accept the change.");
    vec_each (warning, &nightly->history.warnings)
        tell("warning: --history", options->history, *warning);
    if (nightly->history.note)
        tell("note: --history", options->history, nightly->history.note);
    vec_each (outcome, &nightly->outcomes)
        if (outcome->result != GATE_PASS)
            tell(outcome->result == GATE_FAIL ? "gate failed:" : "gate inconclusive:",
                 gate_title(outcome->gate), outcome->message);
}

bool nightly_finish(struct nightly *nightly, struct error *error) {
    if (!nightly->options->quiet)
        print_warnings(nightly);
    if (nightly->history_fault)
        error_format(error, "%s", nightly->history_fault);
    return history_commit(&nightly->history, error);
}

void nightly_close(struct nightly *nightly) {
    history_close(&nightly->history);
    explanations_free(&nightly->explanations);
    baseline_free(&nightly->baseline);
    figures_free(&nightly->figures);
    vec_each (outcome, &nightly->outcomes)
        vec_free(&outcome->cases);
    vec_free(&nightly->outcomes);
    vec_free(&nightly->gates);
}
