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
/* Tells the pages if `rows` is a selection. `key` is what `tracemill query` calls such a row; NULL
 * if it has none. */
void miss_tables_note_selection(struct report *report, const cJSON *rows, size_t shown,
                                size_t total, const char *key);
/* entries_keep_notable(), with that note. */
void miss_tables_keep_notable(struct report *report, struct entries *entries, size_t most,
                              const cJSON *rows, const char *key);

/* "Its loads came from DRAM (109) and L2 (5). ", or "" if their sources have no names. */
const char *latency_word_sources(const struct report *report,
                                 const struct function_record *function);

/* Adds "load_waits" to `spe`, with a finding for each part of the latency that one line leads. */
void waits_describe(struct report *report, cJSON *spe);

bool kernel_holds(struct report *report, const struct spe_instruction_record *instruction);
/* Adds "kernel" to `spe` and returns its figures, with a finding if it has most of some misses. */
struct spe_figures kernel_describe(struct report *report, cJSON *spe);

/* For each kind of miss: its row in the overview, its plot and its finding. */
void culprits_describe(struct report *report, const struct spe_figures *kernel);
void culprits_find_hard_branch(struct report *report);

void timelines_plot_misses(struct report *report);
void timelines_plot_addresses(struct report *report);

/* Adds "cache_lines" and "contended_lines" to `spe`, with their findings. */
void sharing_describe(struct report *report, cJSON *spe);

/* Adds the figures of a page, a cache line or an access to `row`. */
void touches_describe(const struct report *report, const struct touch_figures *figures, cJSON *row);

#endif
