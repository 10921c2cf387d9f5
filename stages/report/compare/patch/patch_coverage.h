/* Coverage of just the lines that the patch of --diff adds or changes. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_PATCH_COVERAGE_H
#define TRACEMILL_REPORT_COMPARE_PATCH_PATCH_COVERAGE_H

#include "stages/report/compare/patch/matching.h"

struct patch_file {
    const struct changed_file *change;
    struct file_match match;
    bool counts; /* it is a source file in scope */
    uint64_t total;
    VEC(const struct line_record *) missed;
};

struct patch_coverage {
    struct unified_diff diff;
    VEC(struct patch_file) files; /* none without trace */
    uint64_t hit, total;
    struct table added_lines; /* by file subject and line */
};

/* False if the file is no diff. Free the zeroed `patch` even then. */
bool patch_coverage_read(struct patch_coverage *patch, const char *path, struct catalog *catalog,
                         struct error *error);
void patch_coverage_free(struct patch_coverage *patch);

#endif
