/* Samples by image, file, line and instruction, for the tables and the margins of the code pages.
 */
#ifndef TRACEMILL_REPORT_TOPICS_CALL_GRAPH_MARGINS_H
#define TRACEMILL_REPORT_TOPICS_CALL_GRAPH_MARGINS_H

#include "stages/report/topics/call_graph/graph.h"

enum { MOST_MARGINS = 3 };

/* A zeroed one is empty. */
struct margins {
    const struct graph *graphs[MOST_MARGINS]; /* the first also fills the tables */
    size_t count;
};

/* Gives the graph's code its weight in the catalog, and the graph a margin if there is room. */
void margins_add(struct margins *margins, const struct graph *graph);
/* Adds "sampled" to the rows of images, files and functions, and "sample_columns" to the view. */
void margins_describe(const struct margins *margins, struct report *report);
void margins_fill_instruction(const struct margins *margins, const char *image, uint64_t address,
                              cJSON *row);
void margins_fill_line(const struct margins *margins, const struct file_subject *file,
                       uint64_t line, cJSON *row);

#endif
