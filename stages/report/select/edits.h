/* Where in a C or C++ text a patch takes effect. */
#ifndef TRACEMILL_REPORT_SELECT_EDITS_H
#define TRACEMILL_REPORT_SELECT_EDITS_H

#include "stages/report/compare/patch/unified_diff.h"
#include "stages/report/select/sites.h"

/* Who may notice an edit, the fewest first. */
enum audience {
    AUDIENCE_SITE,   /* what reaches one place in a function */
    AUDIENCE_UNIT,   /* what runs any code of the file */
    AUDIENCE_IMAGES, /* what loads an image that was built from it */
    AUDIENCE_ALL,
};

struct effect {
    enum audience audience;
    uint64_t line;
    struct site site; /* only for AUDIENCE_SITE */
};

struct effects {
    struct effect *items;
    size_t count, capacity;
};

/* The patch must fit the text. Comments and white space have no effect. The caller frees the list.
 */
struct effects edits_find(struct known_text *text, const struct changed_file *change);
/* For a change outside functions, whatever it is. */
enum audience edits_audience_of_file(const struct known_text *text);

#endif
