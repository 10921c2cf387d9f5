/* The command line of the driver and of every stage: one table, so they cannot drift apart. */
#ifndef TRACEMILL_CLI_OPTIONS_H
#define TRACEMILL_CLI_OPTIONS_H

#include "pipeline/base/error.h"
#include "pipeline/cli/option_types.h"

#include <stdio.h>

#define TRACEMILL_VERSION "0.1.0"
#define PROFILE_NAME "profile.tmr" /* in a report folder */

/* Stands where a stage is expected for the driver, which takes the options of them all. */
#define DRIVER STAGE_COUNT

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
