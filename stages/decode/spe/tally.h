/* One worker's sums of the samples that it has read. */
#ifndef TRACEMILL_DECODE_SPE_TALLY_H
#define TRACEMILL_DECODE_SPE_TALLY_H

#include "stages/decode/spe/data_map.h"
#include "stages/decode/spe/time_buckets.h"
#include "stages/decode/spe/touches.h"

enum { CODE_CACHE_SIZE = 1 << 13, PAGE_CACHE_SIZE = 1 << 10, QUICK_CYCLES = 1 << 10 };

/* The combinations of the event bits that are counted. */
enum { EVENT_SETS = 2 * EVENT_REMOTE_ACCESS / EVENT_L1D_ACCESS };

struct instruction_sum {
    uint64_t module, address, is_known;
    struct spe_figures figures;
    struct location location;
};

struct use_sum {
    struct module *module;
    uint64_t address, instruction; /* its number among the worker's */
    struct spe_figures figures;
};

struct load_sum {
    uint64_t instruction;
    const char *source;
    uint64_t cycles;
    uint64_t count;
};

struct cached_code {
    struct map_window map_window;
    uint64_t address;
    size_t instruction; /* from 1; 0 while the entry is empty */
};

struct cached_page {
    struct map_window map_window;
    uint64_t page, pid;
    struct region region;
    size_t mapping; /* from 1; 0 while the entry is empty */
};

/* What the workers share. */
struct commons {
    struct setup setup;
    struct data_map data_map;
    struct touch_store touches;
};

struct spe_tally {
    struct commons *commons;
    SUMS(struct instruction_sum) instructions;
    SUMS(struct load_sum) loads;
    SUMS(struct use_sum) uses;
    SUMS(struct spe_mapping_record) mappings;
    SUMS(struct spe_thread_record) threads;
    SUMS(struct spe_cpu_record) cpus;
    SUMS(struct spe_latency_record) latencies;
    uint64_t quick_latencies[LATENCY_LOAD][QUICK_CYCLES]; /* those that need no hash table */
    struct table unnamed_sources;                         /* loads, by MIDR */
    struct time_buckets buckets;
    struct touches touches;
    uint64_t bytes, fragments, damaged, cut, undated;

    struct spe_figures counts[EVENT_SETS][OPERATION_BRANCH + 1]; /* valid once `samples` is 1 */
    struct data_map_cache data_map_cache;
    struct cached_code code_cache[CODE_CACHE_SIZE];
    struct cached_page page_cache[PAGE_CACHE_SIZE];
};

struct spe_tally *spe_tally_new(struct commons *commons);
void spe_tally_fragment(struct spe_tally *tally, const struct fragment_record *fragment);
/* Adds the sums and the problems to `out`, but hands the touches in to the commons. */
void spe_tally_write(struct spe_tally *tally, struct profile *out);
/* Accepts NULL. */
void spe_tally_free(struct spe_tally *tally);

#endif
