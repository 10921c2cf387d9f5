/* The tables of one event's call graph. Each adds to `parent`. */
#ifndef TRACEMILL_REPORT_TOPICS_CALL_GRAPH_TABLES_H
#define TRACEMILL_REPORT_TOPICS_CALL_GRAPH_TABLES_H

#include "stages/report/html/flame.h"
#include "stages/report/topics/call_graph/graph.h"

/* {name, image, page, self, children, ...}, with its callers and callees if `most_neighbours`. */
cJSON *tables_add_function(const struct graph *graph, const struct call_function_record *function,
                           size_t most_neighbours, cJSON *parent);
/* "functions", by children, and "threads". The view gets "by_self", "by_children" and "listed",
 * which has those with callers and callees. */
void tables_add_functions(struct graph *graph, cJSON *parent);
enum { MOST_STACKS = 20, STACK_FRAMES = 5 };

/* A path, only as far as the thread's entry into the kernel. */
struct heavy_stack {
    const char *thread;
    const struct call_function_record *frames[STACK_FRAMES]; /* the innermost ones, callers first */
    size_t frame_count, outer_frames;
    uint64_t samples, period;
    bool is_kernel_thread, is_in_kernel;
};

/* The heaviest first. Returns how many. */
size_t tables_find_stacks(const struct graph *graph, struct heavy_stack heavy[MOST_STACKS]);
/* The same, as "stacks". */
void tables_add_stacks(const struct graph *graph, cJSON *parent);
void tables_add_flame(const struct graph *graph, size_t most_nodes, cJSON *parent);

/* "by_thread", unless the profile knows only the threads' names. */
void threads_add_table(const struct graph *graph, cJSON *parent);
/* A record of the heaviest process but the idle task; NULL if none is known. */
const struct thread_sample_record *threads_busiest_process(const struct graph *graph);
/* The plot "samples-over-time". False if the samples have no times to plot. */
bool threads_plot(const struct graph *graph);

/* "fields", "branches" and "unnamed_addresses", where there are any. */
void details_add(const struct graph *graph, cJSON *parent);

#endif
