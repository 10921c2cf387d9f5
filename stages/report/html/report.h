/* A report in the making, and the topics that fill it. docs/report.md says how to add one. */
#ifndef TRACEMILL_REPORT_HTML_REPORT_H
#define TRACEMILL_REPORT_HTML_REPORT_H

#include "pipeline/cli/options.h"
#include "stages/report/html/drafts.h"
#include "stages/report/model/catalog.h"
#include "stages/report/render/plots.h"
#include "stages/report/render/view.h"

struct finding {
    double urgency; /* from 0 to 1; the most urgent comes first */
    const char *kind, *title, *evidence;
    const char *link; /* as seen from index.html */
};

/* A table with more rows than a page shows; see lists.h. */
struct list {
    const char *key;                          /* in the view */
    const char *title, *path, *template_name; /* of its own page, at the top of the folder */
    size_t shown, total;
    const cJSON *rows;
};

/* Something for the search to find, beside images, files and functions. */
struct sought {
    const char *kind, *name, *link; /* "type", say; the link may be NULL */
};

struct report {
    const struct options *options;
    const struct profile *profile;
    struct catalog catalog;
    cJSON *summary; /* becomes summary.json; templates see it too */
    cJSON *view;    /* what only templates see */
    VEC(struct finding) findings;
    VEC(struct sought) sought;
    VEC(struct list) lists;
    uint64_t bytes_to_come; /* that write_last hooks will take of the budget */
    struct plots plots;
    struct words urgent_links, wanted_links; /* see site_insist() and site_want() */
    /* These are set once the topics have weighed. */
    const struct nightly *nightly; /* NULL unless the run is compared, gated or kept in a history */
    const struct patch_coverage *patch; /* NULL without --diff */

    VEC(struct active_topic) topics;
    void *state; /* that of the topic whose hook is running */
    struct templates templates;
    struct drafts drafts;
    struct folder *folder;
    struct error *error; /* for whatever returns false */
};

struct listed_instruction {
    uint64_t address;
    bool has_target; /* it is a direct branch */
};

/* Every hook is optional. They run in this order, each for all topics in turn. A topic reads the
 * profile, the catalog and its own state, and never what is already in the summary or the view. */
struct topic {
    const char *name; /* also that of its templates */
    /* Tells the catalog what matters, which decides the ranking and the pages. */
    void (*weigh)(struct report *report);
    /* Adds to the summary, the view, the subjects' rows, the findings and the plots. */
    bool (*describe)(struct report *report);
    /* These add to one page or row. Their nodes are freed with that page. */
    void (*function_page)(struct report *report, const struct function_subject *function,
                          cJSON *page);
    void (*instruction_row)(struct report *report, const struct function_subject *function,
                            struct listed_instruction listed, cJSON *row);
    void (*file_page)(struct report *report, const struct file_subject *file, cJSON *page);
    void (*line_row)(struct report *report, const struct file_subject *file, uint64_t line,
                     cJSON *row);
    void (*image_page)(struct report *report, const struct image_subject *image, cJSON *page);
    /* Writes pages and files of its own. */
    bool (*write)(struct report *report);

    size_t state_size; /* the state starts as zeros */
    void (*release)(void *state);

    /* Like `write`, but once the budget has chosen the pages. */
    bool (*write_last)(struct report *report);
};

struct active_topic {
    const struct topic *is;
    void *state;
};

#define topics_call(hook, report, ...)                                                             \
    vec_each (topic, &(report)->topics)                                                            \
        if (topic->is->hook)                                                                       \
    (report)->state = topic->state, topic->is->hook(report, ##__VA_ARGS__)

enum { MEGABYTE = 1000000 };
/* --max-size, or its default. */
uint64_t report_most_bytes(const struct report *report);

bool report_render(struct report *report, const char *template_name, const cJSON *page,
                   struct text *out);
/* Renders a template to `path` in the folder, then frees `page` and all nodes made since. HTML
 * waits in the drafts. */
bool report_write_page(struct report *report, const char *template_name, const char *path,
                       cJSON *page);

#endif
