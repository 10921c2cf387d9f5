/* Colour on a terminal. */
#ifndef TRACEMILL_REPORT_OUTPUT_PALETTE_H
#define TRACEMILL_REPORT_OUTPUT_PALETTE_H

#include "pipeline/cli/option_types.h"

/* Escape sequences, or else empty strings. */
struct palette {
    const char *quiet, *symbol, *source, *branch, *notice, *alarm, *end;
};

const struct palette *palette_for(enum color_choice choice, int descriptor);

#endif
