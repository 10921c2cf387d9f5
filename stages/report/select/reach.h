/* The machine code of which a run must have executed some, if it may have reached a site. */
#ifndef TRACEMILL_REPORT_SELECT_REACH_H
#define TRACEMILL_REPORT_SELECT_REACH_H

#include "stages/report/select/sites.h"

struct reach {
    struct known_texts *texts;
    struct address_set *code; /* for each of the catalog's images */
    struct table calls;       /* how often a host calls or inlines a name at a line */
};

void reach_start(struct reach *reach, struct known_texts *texts);
/* These add to `code`. A site's routine must be no text's `rest`. */
void reach_add_site(struct reach *reach, struct site site);
void reach_add_text(struct reach *reach, struct known_text *text);
void reach_free(struct reach *reach);

/* Whether the routine may run with no sign in the code, and no name in a text that is at hand. */
bool reach_is_unknown(const struct known_texts *texts, const struct routine *routine);

#endif
