/* Finds the text of a template: a file of the user's, or a block of its topic's file. */
#ifndef TRACEMILL_REPORT_RENDER_TEMPLATE_FILES_H
#define TRACEMILL_REPORT_RENDER_TEMPLATE_FILES_H

#include "pipeline/base/error.h"
#include "pipeline/base/table.h"
#include "pipeline/cli/options.h"

struct templates {
    struct words folders;         /* searched in order for each name; the installed one is last */
    struct words topics;          /* those whose blocks fill {{*slot}} tags, in order */
    struct table blocks;          /* by topic file and name */
    struct table sources, parsed; /* by name */
    struct table namesakes;       /* for the filter `basename` */
};

struct template_text {
    const char *path, *text; /* interned; `text` is NULL if there is no such template */
    size_t first_line;
};

/* Searches `own_folder` (--templates, or NULL), then the installed templates. */
void templates_set_folders(struct templates *templates, const char *own_folder);
/* Fails only on a mistake in the headings of a topic's file. */
bool templates_find(struct templates *templates, const char *name, struct template_text *found,
                    struct error *error);
/* Style sheets and scripts have no tags, and are files of their own. */
bool template_is_asset(const char *name);

#endif
