/* Templates over cJSON trees. docs/report.md describes their tags. */
#ifndef TRACEMILL_REPORT_RENDER_TEMPLATE_H
#define TRACEMILL_REPORT_RENDER_TEMPLATE_H

#include "pipeline/base/text.h"
#include "stages/report/render/template_files.h"

#include <cjson/cJSON.h>

/* Appends the template `name`, escaping values as its extension demands. `roots` ends in NULL, and
 * is searched in order for top-level names. */
bool template_render(struct templates *templates, const char *name, const cJSON *const *roots,
                     struct text *out, struct error *error);

/* The output of one turn of a long loop. The rest stands without it. */
struct list_item {
    size_t start, end;
};

struct list_items {
    struct list_item *items;
    size_t count, capacity;
};

/* The same, and appends such items, which are in order and apart. */
bool template_render_lists(struct templates *templates, const char *name, const cJSON *const *roots,
                           struct text *out, struct list_items *items, struct error *error);
void templates_free(struct templates *templates);

/* Appends text so that it is harmless in HTML and XML, attributes included. */
void markup_add_text(struct text *out, const char *string);

#endif
