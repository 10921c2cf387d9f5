/* Keeps the records that describe an image, for a later run that needs the same ones. Source text
 * is never kept, and an entry serves only while every source is still found as it was. */
#ifndef TRACEMILL_SYMBOLIZE_CACHE_DESCRIPTION_H
#define TRACEMILL_SYMBOLIZE_CACHE_DESCRIPTION_H

#include "pipeline/base/cache.h"
#include "stages/symbolize/source/sources.h"

struct description_entry {
    struct cache *cache; /* NULL if nothing is to be kept */
    struct cache_key key;
    const char *places; /* all that decides where other debug files are looked for */

    struct output_file draft;
    struct writer *copy;
};

/* If the entry serves: writes its records, and leaves `sources` as sources_find() does. */
bool description_replay(struct description_entry *entry, struct sources *sources,
                        enum image_detail *detail, struct writer *out);
/* If not, write the records between these two. */
void description_begin(struct description_entry *entry, struct writer *out);
void description_end(struct description_entry *entry, const struct sources *sources,
                     enum image_detail detail, struct writer *out);

#endif
