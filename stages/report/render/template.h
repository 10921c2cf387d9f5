/* Templates over cJSON trees. docs/report.md describes their tags. */
#ifndef TRACEMILL_REPORT_RENDER_TEMPLATE_H
#define TRACEMILL_REPORT_RENDER_TEMPLATE_H

#include "pipeline/base/error.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/cli/options.h"

#include <cjson/cJSON.h>

struct templates {
    struct words folders;         /* searched in order for each file */
    struct words topics;          /* the subfolders that fill {{*slot}} tags, in order */
    struct table sources, parsed; /* by name */
};

/* Appends the template `name`, escaping values as its extension demands. `roots` ends in NULL, and
 * is searched in order for top-level names. */
bool template_render(struct templates *templates, const char *name, const cJSON *const *roots,
                     struct text *out, struct error *error);
void templates_free(struct templates *templates);

/* Appends text so that it is harmless in HTML and XML, attributes included. */
void markup_add_text(struct text *out, const char *string);

#endif
