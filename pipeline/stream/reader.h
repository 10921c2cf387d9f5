/* Reads record streams. Streams joined end to end, as by cat(1), read as one. */
#ifndef TRACEMILL_STREAM_READER_H
#define TRACEMILL_STREAM_READER_H

#include "pipeline/base/error.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"
#include "pipeline/stream/section.h"

/* The record's strings are interned; its byte fields last only for the call.
 * Returning false, with the error filled in, stops the reading. */
typedef bool record_handler(void *context, const struct record *record, struct error *error);

/* Hands over each record of a known type. A cut or damaged stream is an error, which may show only
 * at its end: publish nothing before this returns true. */
bool reader_read(int descriptor, const char *name, record_handler *handle, void *context,
                 struct error *error);
/* The same for a path, where "-" is standard input. */
bool reader_read_path(const char *path, record_handler *handle, void *context, struct error *error);

/* Returns true if it has dealt with the section, which then stays unopened. */
typedef bool section_handler(void *context, const struct stream_section *section);

/* The same for a reader that need not open every section, over any number of inputs. */
struct stream_reading {
    record_handler *handle;
    void *context;
    section_handler *divert; /* may be NULL */
    /* Skips sections of derived records, and of a build's facts that came before. A handler may
     * change it when a part starts. */
    bool is_for_merge;
    struct text *copy; /* gets every byte that is read; may be NULL */

    bool knows_texts;     /* of the images in this part */
    unsigned stages_seen; /* a bit for the stage of each part */
    struct table seen;
    struct table_reader *tables;
};

bool stream_reading_take(struct stream_reading *reading, int descriptor, const char *name,
                         struct error *error);
bool stream_reading_take_path(struct stream_reading *reading, const char *path,
                              struct error *error);
void stream_reading_free(struct stream_reading *reading);

bool reader_recognizes(struct bytes start);
/* Whether it starts as a merged profile of today's version does. */
bool reader_recognizes_current_profile(struct bytes start);

#endif
