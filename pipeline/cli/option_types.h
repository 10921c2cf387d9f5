/* What a command line says, and the kinds of value that options take. */
#ifndef TRACEMILL_CLI_OPTION_TYPES_H
#define TRACEMILL_CLI_OPTION_TYPES_H

#include "pipeline/base/words.h"
#include "pipeline/stream/values.h"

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
enum table_format { TABLE_ALIGNED, TABLE_CSV, TABLE_JSON };
enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct percentage {
    bool is_set;
    double value;
};

struct given_option {
    const struct option_row *row;
    const char *text; /* --NAME=VALUE */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, so it goes by subject */
struct options {
    enum stage program;
    struct words inputs;
    struct words runs; /* NAME=DATA */
    const char *output;
    bool help, version, quiet;
    uint64_t jobs;

    struct words symfs, archives, source_maps;
    const char *buildid_dir, *vmlinux, *kallsyms;
    struct words loads; /* FILE@ADDRESS */
    struct words source_roots;
    bool no_source;

    bool no_cache;
    const char *cache_dir;
    uint64_t cache_size; /* in MB */

    struct id_ranges pids, tids, cpus;
    struct id_ranges times; /* nanoseconds */
    struct words comms, includes, excludes, covers;
    bool exception_branches;

    enum engine engine;
    bool uses_libdwarf;
    struct shard shard;
    bool no_checks, strict, calls, no_inline;
    const char *templates;
    uint64_t most_megabytes, most_files; /* of a report; 0 for the default */

    const char *event, *image;
    struct words diffs, functions;
    uint64_t limit, last; /* 0 for none */
    struct words by, filters, files;
    const char *sort;
    enum table_format table_format;
    enum color_choice color;
    bool explain, minimal, per_run, repeats;

    const char *baseline, *history, *label;
    struct words gates;
    struct percentage fail_under_lines;

    /* How the driver sets the stages up. */
    bool by_reference, ordered, survey, pack;
    const char *export_format;

    struct words forwarded[STAGE_COUNT]; /* the options given, as each stage takes them */
    VEC(struct given_option) given;
};

/* Reads the value of --load. The path is interned. */
bool options_split_load(const char *load, const char **path, uint64_t *address);

/* An empty list chooses everything. */
bool id_ranges_choose(const struct id_ranges *ranges, uint64_t id);

#endif
