/* Buffered output. Write to `text`, and call sink_drain() after each row. */
#ifndef TRACEMILL_REPORT_OUTPUT_SINK_H
#define TRACEMILL_REPORT_OUTPUT_SINK_H

#include "pipeline/base/text.h"

struct sink {
    int descriptor;
    struct text text;
    int failure; /* errno of the first write that failed, or 0 */
};

/* Each is false once a write has failed, so that a long export can stop. */
bool sink_flush(struct sink *sink);
/* Flushes only when enough has gathered. */
bool sink_drain(struct sink *sink);

#endif
