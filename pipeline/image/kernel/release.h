/* Versions of Linux, as numbers that compare. */
#ifndef TRACEMILL_IMAGE_KERNEL_RELEASE_H
#define TRACEMILL_IMAGE_KERNEL_RELEASE_H

#include <stdint.h>
#include <stdlib.h>

#define LINUX_RELEASE(major, minor) ((uint64_t)(major) << 16 | (minor))

/* From "6.1.0-13-arm64". 0 if the text is NULL or no such name. */
static inline uint64_t linux_release(const char *text) {
    char *end = NULL;
    uint64_t major = text ? strtoul(text, &end, 10) : 0;
    return major && *end == '.' ? LINUX_RELEASE(major, (uint16_t)strtoul(end + 1, NULL, 10)) : 0;
}

#endif
