/* Notes which text of each file each image came with, before the parts of the input merge. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_TEXTS_H
#define TRACEMILL_AGGREGATE_COVERAGE_TEXTS_H

#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

/* What one part of the input has shown so far. A zeroed one is empty. */
struct texts {
    struct table digests; /* by file */
    struct table named;   /* image, file → whether the part says itself which text that had */
    const char *last_image, *last_file;
};

/* True if it has taken the record over from the profile. */
bool texts_take(struct texts *texts, const struct record *record, struct profile *profile);
/* Adds the part's IMAGE_TEXT records, and is then empty. */
void texts_end_part(struct texts *texts, struct profile *profile);
/* Chooses the text to show of each file, and tells of the files that have others. */
void texts_settle(struct profile *profile);

#endif
