/* Holds a run to one gate. A gate fails only on evidence, and passes only on evidence too. */
#ifndef TRACEMILL_REPORT_COMPARE_GATES_CHECK_H
#define TRACEMILL_REPORT_COMPARE_GATES_CHECK_H

#include "stages/report/compare/baseline.h"
#include "stages/report/compare/gates/gates.h"
#include "stages/report/compare/patch/patch_coverage.h"

struct gated_run {
    const struct catalog *catalog;
    const struct figures *figures;
    const struct baseline *baseline;
    const struct patch_coverage *patch; /* NULL without --diff */
};

/* In order of gravity. */
enum gate_result { GATE_PASS, GATE_INCONCLUSIVE, GATE_FAIL };

struct gate_case {
    enum gate_result result;
    const struct target *target; /* may be NULL */
    const char *message;
    const struct change *change; /* that was judged; may be NULL */
};

struct gate_outcome {
    const struct gate *gate;
    enum gate_result result;
    const char *message;
    size_t checked;
    VEC(struct gate_case) cases; /* those that did not pass, the gravest first */
};

/* The caller frees `cases`. */
struct gate_outcome gate_check(const struct gate *gate, const struct gated_run *run);

#endif
