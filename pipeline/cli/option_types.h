/* The kinds of value that options take. */
#ifndef TRACEMILL_CLI_OPTION_TYPES_H
#define TRACEMILL_CLI_OPTION_TYPES_H

#include "pipeline/base/words.h"

struct id_range {
    uint64_t first, last;
};

struct id_ranges {
    struct id_range *items;
    size_t count, capacity;
};

/* Share `number` of `count`, from 1. Both are 0 without --shard. */
struct shard {
    uint64_t number, count;
};

enum engine { ENGINE_FAST, ENGINE_OPENCSD };

struct percentage {
    bool is_set;
    double value;
};

/* Reads the value of --load. The path is interned. */
bool options_split_load(const char *load, const char **path, uint64_t *address);

/* An empty list chooses everything. */
bool id_ranges_choose(const struct id_ranges *ranges, uint64_t id);

#endif
