/* The start-up and shut-down that the stage programs share. */
#ifndef TRACEMILL_CLI_STAGE_H
#define TRACEMILL_CLI_STAGE_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/reader.h"
#include "pipeline/stream/writer.h"

/* Set for the stages of a chain, whose driver says which of them died. */
#define CHAIN_VARIABLE "TRACEMILL_CHAIN"

const char *stage_name(enum stage stage);

/* Fills those of the descriptors 0 to 2 that are closed, so that no pipe or file takes their place.
 * Writing to them still fails. */
void stage_hold_standard_files(void);
/* Fails if what was printed could not be written. */
bool stage_flush_output(struct error *error);

typedef enum exit_code stage_body(const struct options *options, struct error *error);
/* Parses the command line, runs `body`, and prints the error that it leaves. */
int stage_main(enum stage stage, int argc, char **argv, stage_body *body);

typedef bool stage_filter(const struct options *options, struct writer *out, struct error *error);
/* Runs `filter` with a writer on the stage's output, which is closed or aborted as it ends. */
enum exit_code stage_write_stream(const struct options *options, stage_filter *filter,
                                  struct error *error);

/* Reads every input stream, or standard input if none is named. */
bool stage_read_inputs(const struct options *options, record_handler *handle, void *context,
                       struct error *error);
/* The same for a stage that need not open every section. */
bool stage_read(const struct options *options, struct stream_reading reading, struct error *error);

/* Refuses a part that has not been through the stage before `stage`. */
bool stage_accepts(enum stage stage, const struct part_record *part, struct error *error);

#endif
