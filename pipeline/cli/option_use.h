/* Each option that is given is used, or else the user is told why not. */
#ifndef TRACEMILL_CLI_OPTION_USE_H
#define TRACEMILL_CLI_OPTION_USE_H

#include "pipeline/cli/option_table.h"
#include "pipeline/cli/options.h"

/* `command` is a bit of option_row.commands, `name` what the user typed for it, and `stages` has a
 * bit for each stage that it runs. */
bool options_fit_command(const struct options *options, unsigned command, const char *name,
                         unsigned stages, struct error *error);

/* Warns of what was given in vain, going by the stages that the inputs had been through. */
void options_warn_of_stored(const struct options *options, unsigned stages_seen);
/* The same, where no input held trace. */
void options_warn_of_no_trace(const struct options *options);

/* Whether it changes what decode makes of a recording. A profile remembers those. */
static inline bool option_shapes_profile(const struct option_row *row) {
    return (row->stages & (FOR_RECORDINGS | ONLY_HELPS)) == FOR_RECORDINGS;
}

#endif
