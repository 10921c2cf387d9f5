/* Makes the report folder. */
#ifndef TRACEMILL_REPORT_WRITE_H
#define TRACEMILL_REPORT_WRITE_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/profile.h"

/* Writes the folder and prints the text summary. Returns `exit_code`, unless a topic changes it or
 * the writing fails. `stream` is the profile as it came, to be stored; if empty, it is packed anew.
 */
enum exit_code report_write(const struct profile *profile, struct bytes stream,
                            const struct options *options, enum exit_code exit_code,
                            struct error *error);

#endif
