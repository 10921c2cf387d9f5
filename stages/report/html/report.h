/* A report in the making, and the topics that fill it. docs/report.md says how to add one. */
#ifndef TRACEMILL_REPORT_HTML_REPORT_H
#define TRACEMILL_REPORT_HTML_REPORT_H

#include "stages/report/model/catalog.h"
#include "stages/report/render/plots.h"

struct finding {
    double urgency; /* from 0 to 1; the most urgent comes first */
    const char *kind, *title, *evidence;
    const char *link; /* as seen from index.html */
};

struct report {
    const struct options *options;
    const struct profile *profile;
    struct catalog catalog;
    cJSON *summary; /* becomes summary.json; templates see it too */
    cJSON *view;    /* what only templates see */
    VEC(struct finding) findings;
    struct plots plots;
    struct nightly *nightly; /* NULL unless the run is compared, gated or kept in a history */
    enum exit_code exit_code;
    struct templates templates;
    struct folder *folder;
    struct error *error; /* for whatever returns false */
};

/* Every hook is optional. They run in this order, each for all topics in turn. */
struct topic {
    const char *name; /* also its subfolder of templates */
    /* Tells the catalog what matters, which decides the ranking and the pages. */
    void (*weigh)(struct report *report);
    /* Adds to the summary, the view, the subjects' rows, the findings and the plots. */
    bool (*describe)(struct report *report);
    /* These add to one page or row. Their nodes are freed with that page. */
    void (*function_page)(struct report *report, const struct function_subject *function,
                          cJSON *page);
    void (*instruction_row)(struct report *report, const struct function_subject *function,
                            uint64_t address, cJSON *row);
    void (*file_page)(struct report *report, const struct file_subject *file, cJSON *page);
    void (*line_row)(struct report *report, const struct file_subject *file, uint64_t line,
                     cJSON *row);
    void (*image_page)(struct report *report, const struct image_subject *image, cJSON *page);
    /* Writes pages and files of its own. */
    bool (*write)(struct report *report);
    /* The view's `plots` now holds the drawings, and the index is about to be written. */
    void (*plots_drawn)(struct report *report);
};

/* Ends in NULL. */
extern const struct topic *const topics[];

#define topics_call(hook, ...)                                                                     \
    for (const struct topic *const *topic = topics; *topic; topic++)                               \
        if ((*topic)->hook)                                                                        \
    (*topic)->hook(__VA_ARGS__)

/* Writes the folder and prints the text summary. Returns `exit_code`, unless a topic changes it or
 * the writing fails. */
enum exit_code report_write(const struct profile *profile, const struct options *options,
                            enum exit_code exit_code, struct error *error);

/* Renders a template to `path` in the folder, then frees `page` and all nodes made since. */
bool report_write_page(struct report *report, const char *template_name, const char *path,
                       cJSON *page);

#endif
