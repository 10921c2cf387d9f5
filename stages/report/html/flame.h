/* A flame graph that zooms and searches. To show one that flame_describe() added as KEY:
 *
 *     {{#KEY}}{{>call_graph/flame.html}}{{/KEY}}
 *     {{>call_graph/flame_assets.html}}
 *
 * The assets may be on a page more than once. */
#ifndef TRACEMILL_REPORT_HTML_FLAME_H
#define TRACEMILL_REPORT_HTML_FLAME_H

#include "pipeline/base/memory.h"
#include "stages/report/render/view.h"

enum flame_style {
    FLAME_USER,
    FLAME_KERNEL,
    FLAME_INLINED,
    FLAME_THREAD,
    FLAME_UNNAMED,
    FLAME_MARK
};

struct flame_node {
    const char *name;
    size_t depth;      /* from 0, and at most one more than that of the node before */
    uint64_t value;    /* with its callees'; gives the width */
    uint64_t baseline; /* the same in an earlier run */
    enum flame_style style;
    const char *where;                    /* an image or a file; may be NULL */
    uint64_t calls;                       /* 0 if not known */
    const char *callers_link, *code_link; /* interned, as is `name`; may be NULL */
};

struct flame {
    VEC(struct flame_node) nodes; /* each before its callees */
    const char *unit;             /* of the values, in the plural; "ns" is shown as a time */
    /* The baseline run's whole. If it is not 0, colour and a sign show how each node's share of
     * the whole has changed. A node that only the baseline has is not drawn. */
    uint64_t baseline_total;
    size_t most_nodes; /* at most so many of the widest are drawn; 0 for a default */
};

/* Adds nothing, and returns NULL, if all values are 0. */
cJSON *flame_describe(const struct flame *flame, cJSON *parent, const char *key);

#endif
