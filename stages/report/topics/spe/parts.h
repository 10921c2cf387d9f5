/* The parts of the topics `misses` and `data_side`. Each needs a profile with SPE samples. */
#ifndef TRACEMILL_REPORT_TOPICS_SPE_PARTS_H
#define TRACEMILL_REPORT_TOPICS_SPE_PARTS_H

#include "stages/report/topics/spe/figures.h"

/* Adds "latency" and "data_sources" to `spe`, and plots them. */
void latency_describe(struct report *report, cJSON *spe);
/* Adds "data_sources" and "load_latency" for the loads of one function. */
void latency_describe_function(const struct report *report, const struct function_record *function,
                               cJSON *page);

/* Adds the tables by line, instruction, thread and CPU to `spe`. */
void miss_tables_describe(struct report *report, cJSON *spe);

/* For each kind of miss: its row in the overview, its plot and its finding. */
void culprits_describe(struct report *report);
/* The findings about a line's latency and a branch's misses. */
void culprits_find_spots(struct report *report);

void timelines_plot_misses(struct report *report);
void timelines_plot_addresses(struct report *report);

/* Adds "cache_lines" and "contended_lines" to `spe`, with their findings. */
void sharing_describe(struct report *report, cJSON *spe);

/* Adds the figures of a page, a cache line or an access to `row`. */
void touches_describe(const struct report *report, const struct touch_figures *figures, cJSON *row);

/* NULL if no variable or section is known there. */
const struct variable_record *variable_at(const struct profile *profile, const char *image,
                                          uint64_t address);

#endif
