/* The parts of the topic `data_types`. */
#ifndef TRACEMILL_REPORT_TOPICS_DATA_TYPES_PARTS_H
#define TRACEMILL_REPORT_TOPICS_DATA_TYPES_PARTS_H

#include "stages/report/topics/data_types/sums.h"

/* advice.c: for a type with a page, once its objects are placed. */
void advice_find(struct report *report, struct type_sum *type);

/* layout.c: adds "rows", which are the members, their holes and the ends of cache lines. */
void layout_describe(struct report *report, const struct type_sum *type, cJSON *page);

/* The fields that an instruction or a source line touches. A zeroed one is empty. */
struct mentions {
    VEC(struct mention) all; /* by an image and an address, or a file and a line */
    size_t next;             /* where the last search ended, since rows come in order */
};

void mentions_gather(struct mentions *mentions, const struct catalog *catalog,
                     const struct type_sums *sums);
/* Adds "fields" to the row, if there are any. `place` is interned. */
void mentions_describe(struct mentions *mentions, const char *place, uint64_t number, cJSON *row);
void mentions_free(struct mentions *mentions);

#endif
