/* What the entries of an image follow from. */
#ifndef TRACEMILL_SYMBOLIZE_CACHE_KEYS_H
#define TRACEMILL_SYMBOLIZE_CACHE_KEYS_H

#include "pipeline/base/cache.h"
#include "stages/symbolize/subjects.h"

struct image_keys {
    struct cache *cache;        /* NULL if the cache is off, or cannot serve this image */
    struct cache_key build;     /* the files, the options and Tracemill itself */
    struct cache_key recording; /* those, and what the recordings ask of the image */
    const char *places;         /* all that decides where other debug files are looked for */
};

/* `debug` may be NULL. */
struct image_keys keys_of(const struct subjects *subjects, const struct subject *subject,
                          const struct address_set *accesses, const struct image *code,
                          const struct image *debug);

#endif
