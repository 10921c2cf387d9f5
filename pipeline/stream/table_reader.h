/* Opens sections: keeps their strings, and turns their tables back into records. */
#ifndef TRACEMILL_STREAM_TABLE_READER_H
#define TRACEMILL_STREAM_TABLE_READER_H

#include "pipeline/stream/record.h"
#include "pipeline/stream/section.h"

struct table_reader;

struct table_reader *table_reader_new(void);
/* A table's type must be a known one. False if it is damaged, or uses strings that have not
 * been opened. Otherwise all of a table's records are sound, and `rows` counts them. */
bool table_reader_open(struct table_reader *reader, const struct stream_section *section,
                       size_t *rows);
/* The next of those records. Its bytes last as long as the section's, or until the next opens. */
void table_reader_next(struct table_reader *reader, void *fields);
/* Accepts NULL. */
void table_reader_free(struct table_reader *reader);

#endif
