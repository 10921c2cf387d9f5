/* Adds figures up by image, file, function, line or instruction. Every stage does it here, so that
 * all agree on which code a figure belongs to. */
#ifndef TRACEMILL_ANALYSIS_GROUP_BY_H
#define TRACEMILL_ANALYSIS_GROUP_BY_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/profile.h"

/* Rows of any layout that has the fields `image` and `address`. Its other numbers, unless they are
 * keys, are the figures, and merge by their rules. If it also has `instructions` and `width`, a row
 * stands for each of that many instructions. Rows in order of image and address are quickest. */
struct facts {
    const struct record_layout *layout;
    const void *rows;
    size_t count;
};

/* A merged profile's records of one type. If its first key is an event, `event` chooses one. */
struct facts group_facts(const struct profile *profile, enum record_type type, const char *event);

/* The fields of a layout that is no record's. */
#define FACT_KEY(type, name)                                                                       \
    { #name, offsetof(type, name), FIELD_NUMBER, RULE_KEY }
#define FACT_SUM(type, name)                                                                       \
    { #name, offsetof(type, name), FIELD_NUMBER, RULE_SUM }

/* Each key brings those that it lies in. With none, there is one group. */
enum group_key {
    BY_IMAGE = 1 << 0,
    BY_FUNCTION = 1 << 1 | BY_IMAGE, /* code that is inlined into it included */
    BY_INSTRUCTION = 1 << 2 | BY_IMAGE,
    BY_FILE = 1 << 3, /* that of the instruction's own line */
    BY_LINE = 1 << 4 | BY_FILE,
    /* In place of its own line, each line at which the instruction is inlined. */
    BY_CALL_SITE = 1 << 5 | BY_LINE,
};

/* What the keys do not ask for, or the code lacks, is NULL or 0. */
struct place {
    const char *image, *file;
    const struct function_record *function;
    uint64_t address, line;
};

struct group {
    struct place place;
    void *sum; /* a row of the facts' layout; only its figures are set */
};

/* In the order in which the facts reach them. */
struct groups {
    struct group *items;
    size_t count, capacity;
    struct table numbers; /* by place, from 1 */
    char *sums;
};

/* `profile` describes the code. `keys` is any of enum group_key. */
struct groups group_by(const struct profile *profile, struct facts facts, unsigned keys);
/* The sum, or NULL. The strings of `place` are interned. */
const void *groups_find(const struct groups *groups, struct place place);
void groups_free(struct groups *groups);

#endif
