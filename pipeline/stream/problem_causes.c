#include "pipeline/stream/problem_causes.h"

#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

/* The table's words for what a cause affects. */
enum {
    NOTHING = AFFECTS_NOTHING,
    TRACE = AFFECTS_TRACE,
    SAMPLES = AFFECTS_SAMPLES,
    NAMES = AFFECTS_NAMES,
    LINES = AFFECTS_LINES,
};

#define DESCRIBE_CAUSE(NAME, number, kind, severity, affects, unit, merge)                         \
    [number] = {kind, unit, CAUSE_##NAME, SEVERITY_##severity, affects, MERGE_##merge},
static const struct cause_row rows[] = {PROBLEM_CAUSES(DESCRIBE_CAUSE)};

const struct cause_row *cause_row_of(const struct problem_record *problem) {
    static const struct cause_row unknown_note = {.affects = NOTHING}, unknown = {.affects = TRACE};
    if (problem->cause < COUNT_OF(rows) && rows[problem->cause].kind)
        return &rows[problem->cause];
    const struct cause_row *nearest = NULL;
    for (const struct cause_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!row->kind || row->severity != problem->severity ||
            !string_equals(row->kind, problem->kind))
            continue;
        if (string_equals(row->unit, problem->unit))
            return row;
        nearest = nearest ? nearest : row;
    }
    if (nearest)
        return nearest;
    return problem->severity == SEVERITY_NOTE ? &unknown_note : &unknown;
}
