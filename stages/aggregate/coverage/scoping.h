/* Decides which code the headline figures count. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_SCOPING_H
#define TRACEMILL_AGGREGATE_COVERAGE_SCOPING_H

#include "pipeline/base/table.h"
#include "pipeline/cli/options.h"
#include "pipeline/stream/profile.h"

struct scoping {
    const struct profile *profile;
    struct words includes, excludes;
    bool only_system_ran;
    struct table decisions; /* image's path, file → 1 + in scope */
};

/* Globs in the options replace those that the merged profile was made with. */
void scoping_start(struct scoping *scoping, struct profile *profile, const struct options *options);
void scoping_free(struct scoping *scoping);
/* `file` is interned, and empty for code without a source line. */
bool scoping_counts(struct scoping *scoping, const struct image_record *image, const char *file);

#endif
