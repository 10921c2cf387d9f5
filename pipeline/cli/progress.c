#include "pipeline/cli/progress.h"

#include "pipeline/base/file.h"

#include <stdlib.h>

void progress_send(struct progress progress) {
    const char *descriptor = getenv(PROGRESS_VARIABLE);
    if (descriptor)
        file_write_all((int)strtol(descriptor, NULL, 10), &progress, sizeof progress);
}
