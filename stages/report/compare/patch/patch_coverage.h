/* Coverage of just the lines that the patch of --diff adds or changes. */
#ifndef TRACEMILL_REPORT_COMPARE_PATCH_PATCH_COVERAGE_H
#define TRACEMILL_REPORT_COMPARE_PATCH_PATCH_COVERAGE_H

#include "pipeline/base/words.h"
#include "stages/report/compare/patch/matching.h"

struct patch_file {
    const struct changed_file *change;
    struct file_match match;
    bool counts; /* it is a source file in scope */
    bool is_out_of_scope;
    bool is_uncovered; /* it is compiled source, and should count, but no image is known to have it
                        */
    struct verdict_counts lines, branches;
    VEC(const struct line_record *) doubtful; /* the lines that are missed or unsure */
};

struct patch_coverage {
    struct unified_diff diff;
    VEC(struct patch_file) files; /* none without trace */
    struct verdict_counts lines, branches;
    struct table added_lines; /* by file subject and line */
};

/* False if a file is no diff. Free the zeroed `patch` even then. */
bool patch_coverage_read(struct patch_coverage *patch, const struct words *paths,
                         struct catalog *catalog, struct error *error);
/* For a file that is uncovered: a sentence without its end. */
const char *patch_file_remedy(const struct patch_file *file);
void patch_coverage_free(struct patch_coverage *patch);

#endif
