/* The command line of the driver and of every stage: one table, so they cannot drift apart. */
#ifndef TRACEMILL_CLI_OPTIONS_H
#define TRACEMILL_CLI_OPTIONS_H

#include "pipeline/base/error.h"
#include "pipeline/cli/option_types.h"
#include "pipeline/stream/values.h"

#include <stdio.h>

#define TRACEMILL_VERSION "0.1.0"
#define PROFILE_NAME "profile.tmr" /* in a report folder */

/* Stands where a stage is expected for the driver, which takes the options of them all. */
#define DRIVER STAGE_COUNT

struct given_option {
    const struct option_row *row;
    const char *text; /* --NAME=VALUE */
};

struct options {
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
    const char *sort, *table_format, *color;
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

/* Borrows the arguments, which exclude the program's name. */
bool options_parse(struct options *options, enum stage program, int count, char **arguments,
                   struct error *error);
/* Fails if the output would replace a file that is to be read. */
bool options_spare_inputs(const struct options *options, struct error *error);
/* Prints to standard error, unless --quiet was given. */
void options_warn(const struct options *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void options_print_help(enum stage program, FILE *out);
void options_free(struct options *options);

/* Whether the report is to be compared, gated, labelled or added to a history. */
bool options_judge(const struct options *options);

#endif
