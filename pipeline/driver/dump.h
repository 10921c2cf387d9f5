/* Prints record streams as JSON lines. */
#ifndef TRACEMILL_DRIVER_DUMP_H
#define TRACEMILL_DRIVER_DUMP_H

#include "pipeline/cli/options.h"

bool dump_streams(const struct options *options, struct error *error);

#endif
