/* lcov's exclusion comments: LCOV_EXCL_LINE, LCOV_EXCL_BR_START and the like. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_EXCLUSIONS_H
#define TRACEMILL_AGGREGATE_COVERAGE_EXCLUSIONS_H

#include "pipeline/base/address_set.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

struct file_exclusions {
    struct address_set lines, branches; /* of line numbers */
};

/* Zero all but `profile` to start. */
struct exclusions {
    struct profile *profile; /* has the sources, and gets an EXCLUSION record for each comment */
    struct table files;
};

/* `file` is interned. A file whose text is not at hand has none. */
const struct file_exclusions *exclusions_of(struct exclusions *exclusions, const char *file);
void exclusions_free(struct exclusions *exclusions);

#endif
