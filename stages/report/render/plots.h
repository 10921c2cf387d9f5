/* Draws all of a report's plots in one gnuplot process, while the pages are being written. */
#ifndef TRACEMILL_REPORT_RENDER_PLOTS_H
#define TRACEMILL_REPORT_RENDER_PLOTS_H

#include "stages/report/output/folder.h"
#include "stages/report/render/template.h"

#include <sys/types.h>

struct plot {
    const char *name, *script;
    cJSON *data;
    cJSON *item; /* may be NULL */
};

/* A zeroed one is empty. */
struct plots {
    VEC(struct plot) all;
    struct words labels;
    pid_t process;
    int drawings, complaints; /* what the process writes */
    const char *failure;      /* a sentence, or NULL */
};

/* Asks for plots/NAME.svg from the template `script`; returns the object to fill for it. */
cJSON *plots_add(struct plots *plots, const char *name, const char *script);
/* The plot that was added last will also be the "drawing" of `item`. */
void plots_show_in(struct plots *plots, cJSON *item);
/* Text never enters a script. This adds a placeholder for it, which is replaced in the drawing.
 * Text of more than `most` characters loses its middle. */
void plots_label(struct plots *plots, cJSON *parent, const char *key, const char *text,
                 size_t most);

/* These fail only for a bad template or a failed write. Trouble with gnuplot sets `failure`. */
bool plots_start(struct plots *plots, struct templates *templates, struct error *error);
/* Writes the files, and adds the markup of each to `inline_plots` under its name. */
bool plots_finish(struct plots *plots, struct folder *folder, cJSON *inline_plots,
                  struct error *error);
/* Ends the process if it still runs. */
void plots_free(struct plots *plots);

#endif
