#include "stages/extract/samples.h"

void samples_extract(struct perf_file *file, const struct history *history,
                     const struct options *options, struct writer *out) {
    (void)file, (void)history, (void)options, (void)out;
}
