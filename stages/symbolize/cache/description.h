/* Keeps the records that describe an image, for a later run. Source text is never kept, and an
 * entry serves only while every source is still found as it was. */
#ifndef TRACEMILL_SYMBOLIZE_CACHE_DESCRIPTION_H
#define TRACEMILL_SYMBOLIZE_CACHE_DESCRIPTION_H

#include "pipeline/base/cache.h"
#include "stages/symbolize/source/sources.h"

/* Zero all but the first four to start. */
struct description_entry {
    struct cache *cache; /* NULL if nothing is to be kept */
    struct cache_key key;
    struct cache_key recording; /* what is asked of the image, if the key leaves that open */
    const char *places;         /* all that decides where other debug files are looked for */

    /* These are kept beside the records. */
    enum image_detail detail;
    struct text bare_functions; /* as functions_write() leaves them */

    int descriptor;
    struct output_file draft;
    struct writer *copy;
};

enum entry_fit { ENTRY_ABSENT, ENTRY_OF_OTHER_RECORDING, ENTRY_FITS };

/* Unless the entry is absent, this leaves `sources` as sources_find() does; then replay it once. */
enum entry_fit description_open(struct description_entry *entry, struct sources *sources);
void description_replay(struct description_entry *entry, struct writer *out);
/* Hands over the functions and inlined copies, and leaves out the records before the first table.
 */
typedef void description_handler(void *context, const struct record *record);
void description_replay_except(struct description_entry *entry, description_handler *handle,
                               void *context, struct writer *out);

/* If it is absent, write the records between these two. */
void description_begin(struct description_entry *entry, struct writer *out);
void description_end(struct description_entry *entry, const struct sources *sources, bool is_kept,
                     struct writer *out);

#endif
