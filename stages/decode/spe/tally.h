/* One worker's sums of the samples that it has read. */
#ifndef TRACEMILL_DECODE_SPE_TALLY_H
#define TRACEMILL_DECODE_SPE_TALLY_H

#include "stages/decode/spe/data_map.h"
#include "stages/decode/spe/running_sum.h"
#include "stages/decode/spe/time_buckets.h"
#include "stages/decode/spe/touches.h"

enum { CODE_CACHE_SIZE = 1 << 15, PAGE_CACHE_SIZE = 1 << 10, QUICK_CYCLES = 1 << 10 };

/* The combinations of the event bits that are counted. */
enum { EVENT_SETS = 2 * EVENT_REMOTE_ACCESS / EVENT_L1D_ACCESS };

/* Who a sample belongs to, and the maps that it saw. */
struct owner {
    struct map_window map_window;
    uint64_t pid, tid;
    const char *comm;
    uint64_t cpu;
    uint32_t window; /* numbers `map_window`, from 1 */
    uint32_t thread; /* its index in `threads` */
};

struct numbered_window {
    struct map_window map_window;
    uint64_t number;
};

struct instruction_sum {
    struct module *module;
    uint64_t address, is_known;
    struct running_sum sum; /* of the first thread alone, which is mostly the only one */
    uint32_t thread;
    bool is_in_file;
};

/* Instructions and threads are given by their index among the worker's. */
struct later_thread_sum {
    uint64_t instruction, thread;
    struct running_sum sum;
};

struct use_sum {
    struct module *module;
    uint64_t address, instruction;
    struct running_sum sum;
};

struct region_sum {
    uint64_t pid;
    struct region region;
    struct running_sum sum;
};

enum { ACCESS_INSTRUCTION_SHIFT = 32 };

struct access_sum {
    uint64_t address, physical_address;
    uint64_t source; /* the instruction, the owner, and in the lowest bit whether they missed */
    struct running_sum sum;
    uint64_t not_first_time, last_time; /* inverted, the first time too starts at 0 and grows */
};

/* The latencies of the loads with one data source code. */
struct quick_loads {
    const char *source; /* the first name that the code had; NULL before that */
    uint64_t counts[QUICK_CYCLES];
};

struct load_sum {
    uint64_t instruction;
    const char *source;
    uint64_t cycles;
    uint64_t count;
};

struct branch_sum {
    uint64_t source; /* the instruction, the window of maps, and in the lowest bit whether taken */
    uint64_t target; /* the run-time address; 0 if there is none */
    uint64_t count, mispredicted;
    struct location location; /* of `target` */
};

/* An entry of either cache is empty while `window` is 0. */
struct cached_code {
    uint64_t address;
    uint32_t window, instruction;
};

struct cached_page {
    uint64_t page, pid;
    uint32_t window, region;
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
    SUMS(struct later_thread_sum) later_threads;
    SUMS(struct owner) owners;
    SUMS(struct numbered_window) windows;
    SUMS(struct access_sum) accesses; /* of the current stretch */
    SUMS(struct load_sum) loads;
    SUMS(struct branch_sum) branches;
    SUMS(struct use_sum) uses;
    SUMS(struct region_sum) regions;
    SUMS(struct spe_thread_record) threads;
    SUMS(struct spe_cpu_record) cpus;
    SUMS(struct spe_latency_record) latencies;
    uint64_t quick_latencies[LATENCY_LOAD][QUICK_CYCLES]; /* those that need no hash table */
    struct quick_loads quick_loads[SOURCE_CODES + 1];     /* the last is for loads with no code */
    struct table unnamed_sources;                         /* loads, by MIDR */
    struct time_buckets buckets;
    struct touches touches;
    uint64_t bytes, fragments, damaged, cut, undated;

    struct lanes counts[EVENT_SETS][OPERATION_BRANCH + 1]; /* valid once `samples` is 1 */
    struct data_map_cache data_map_cache;
    struct cached_code code_cache[CODE_CACHE_SIZE];
    struct cached_page page_cache[PAGE_CACHE_SIZE];
};

struct spe_tally *spe_tally_new(struct commons *commons);
void spe_tally_piece(struct spe_tally *tally, const struct piece *piece);
/* Call after the last piece of each stretch. Hands the touches in to the commons. */
void spe_tally_end_stretch(struct spe_tally *tally);
/* Adds the sums and the problems to `out`. */
void spe_tally_write(struct spe_tally *tally, struct profile *out);
/* Accepts NULL. */
void spe_tally_free(struct spe_tally *tally);

#endif
