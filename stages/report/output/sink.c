#include "stages/report/output/sink.h"

#include "pipeline/base/file.h"

#include <errno.h>

enum { DRAIN_SIZE = 1 << 16 };

bool sink_flush(struct sink *sink) {
    if (!sink->failure && !file_write_all(sink->descriptor, sink->text.data, sink->text.size))
        sink->failure = errno;
    sink->text.size = 0;
    return !sink->failure;
}

bool sink_drain(struct sink *sink) {
    return sink->text.size < DRAIN_SIZE ? !sink->failure : sink_flush(sink);
}
