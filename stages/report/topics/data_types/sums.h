/* The samples of a profile, added up by type and by field. */
#ifndef TRACEMILL_REPORT_TOPICS_DATA_TYPES_SUMS_H
#define TRACEMILL_REPORT_TOPICS_DATA_TYPES_SUMS_H

#include "pipeline/analysis/data_accesses.h"
#include "stages/report/topics/spe/figures.h"

enum { LINE_BYTES = 1 << CACHE_LINE_SHIFT };

struct field_sum {
    struct type_sum *type;
    const char *path, *name;    /* "price" and "order.price" */
    uint64_t offset, end;       /* of the bytes that its accesses may touch */
    struct data_use_slice uses; /* in order of offset */
    struct spe_figures figures;
};

struct advice {
    const char *kind, *title, *evidence;
};

struct type_sum {
    const char *name;
    const struct data_type_record *record; /* NULL for a scalar or a pointer */
    struct entries fields;                 /* the most latency first */
    struct spe_figures figures;
    uint64_t lent;    /* samples */
    const char *page; /* NULL unless it is hot */

    /* Of a hot type's misses whose data address the profile has kept. */
    uint64_t starts[LINE_BYTES]; /* by the place in a line at which their object starts */
    uint64_t placed, from_peer, lines;

    VEC(struct advice) advice;
};

struct type_sums {
    struct entries types, fields; /* their records are the sums, which they own; in no order */
    struct table by_layout;       /* with the name */
    struct spe_figures all, named, in_structures, lent, unnamed[UNNAMED_REASONS];
};

void type_sums_gather(struct type_sums *sums, const struct profile *profile);
/* Finds where the objects of the types that have a page lie. */
void type_sums_place(struct type_sums *sums, const struct profile *profile);
void type_sums_free(struct type_sums *sums);

static inline struct type_sum *type_sum_of(const struct entry *entry) {
    return (struct type_sum *)entry->record;
}

/* The field on its type's page, or NULL. */
const char *field_sum_link(const struct field_sum *field);
/* The id of its row there. */
const char *field_sum_anchor(const struct field_sum *field);
/* Adds "code": the lines that touch it, up to `most`, by latency. */
void field_sum_describe_code(struct report *report, const struct field_sum *field, size_t most,
                             cJSON *row);

#endif
