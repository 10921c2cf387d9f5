/* The words in which a kernel that ran differs from its file. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_PATCHES_H
#define TRACEMILL_SYMBOLIZE_ELF_PATCHES_H

#include "pipeline/image/image.h"
#include "pipeline/stream/writer.h"

/* For the code from `start` to `end`. Does nothing unless the image was overlaid with kcore. */
void patches_write(const char *identity, const struct image *image, uint64_t start, uint64_t end,
                   struct writer *out);

#endif
