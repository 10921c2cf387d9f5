/* One event's call graph, as the report shows it. */
#ifndef TRACEMILL_REPORT_TOPICS_CALL_GRAPH_GRAPH_H
#define TRACEMILL_REPORT_TOPICS_CALL_GRAPH_GRAPH_H

#include "stages/report/html/report.h"

/* A caller and a callee. A sample counts once, however often the pair is on its path. */
struct call_pair {
    uint64_t owner, other; /* indexes of functions */
    uint64_t samples, period, calls;
};

/* By owner, and then the heaviest first. */
struct call_pairs {
    struct call_pair *items;
    size_t count, capacity;
};

struct graph {
    struct report *report;
    const struct measure_record *measure;
    const char *page;
    struct call_function_slice functions;
    struct call_node_slice nodes;
    struct call_pairs callers, callees;
    struct table listed;   /* the indexes of the functions that its page lists */
    struct table by_place; /* the records of FRAME_CODE, by image and address */
    cJSON *summary;        /* its entry in summary.json */
    cJSON *view;           /* what only templates see */
};

void graph_init(struct graph *graph, struct report *report, const struct measure_record *measure,
                const char *page);
void graph_free(struct graph *graph);

/* All the samples of a tracepoint or a wait are in one function, so only their stacks tell them
 * apart. */
bool graph_goes_by_stack(const struct graph *graph);
/* Never NULL, even for a damaged profile. */
const struct call_function_record *graph_function(const struct graph *graph, uint64_t index);
/* NULL if no path has it. */
const struct call_function_record *graph_find(const struct graph *graph,
                                              const struct function_record *function);
/* The path that the function's image was recorded with; NULL for a thread or a mark. */
const char *graph_image_path(const struct graph *graph,
                             const struct call_function_record *function);
bool graph_is_kernel(const struct graph *graph, const struct call_function_record *function);
/* The function's own page or source line; NULL if it has neither. */
const char *graph_code_link(struct report *report, const struct call_function_record *function);
/* Its callers and callees on the graph's page; NULL if that does not list them. */
const char *graph_callers_link(const struct graph *graph,
                               const struct call_function_record *function);
/* "1.81 s". Interned. */
const char *graph_duration(uint64_t nanoseconds);
/* Adds "samples" and "share", and for a time "time". */
void graph_add_amount(const struct graph *graph, uint64_t samples, uint64_t period, cJSON *item);

#endif
