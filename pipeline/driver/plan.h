/* Chooses the stages of a command, and what each is told. */
#ifndef TRACEMILL_DRIVER_PLAN_H
#define TRACEMILL_DRIVER_PLAN_H

#include "pipeline/cli/formats.h"
#include "pipeline/cli/options.h"

/* `format` is NULL for a report. */
enum exit_code plan_run(const struct options *options, const struct format *format,
                        struct error *error);

#endif
