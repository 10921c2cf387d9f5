/* Writes a record stream. A failed write is remembered, and reported by writer_finish(). */
#ifndef TRACEMILL_STREAM_WRITER_H
#define TRACEMILL_STREAM_WRITER_H

#include "pipeline/base/error.h"
#include "pipeline/stream/record.h"
#include "pipeline/stream/section.h"

struct writer;

/* Borrows `descriptor` and `name`. Sections are compressed if it is a regular file. */
struct writer *writer_new(int descriptor, const char *name);
/* `fields` is the struct of that type. Its strings need not be interned, and may be NULL.
 * The facts of a build wait to fill a table, so other facts may overtake them; a passing record
 * never does. */
void writer_put(struct writer *writer, enum record_type type, const void *fields);
#define writer_emit(writer, name, ...)                                                             \
    writer_put(writer, RECORD_TYPE_OF(name), &(struct name##_record){__VA_ARGS__})
/* The same, and quicker, for a record whose strings are all interned, as a reader's are. */
void writer_put_interned(struct writer *writer, enum record_type type, const void *fields);
/* Writes an array of such records, as tables unless they are passing ones. */
void writer_put_all(struct writer *writer, enum record_type type, const void *records,
                    size_t count);
/* Copies a section unopened. Pass on all of a part's, for a table uses the strings of others. */
void writer_pass_section(struct writer *writer, const struct stream_section *section);
/* Sends the tables that wait. Later sections do not need the earlier ones, nor depend on them. */
void writer_start_afresh(struct writer *writer);
/* The same; and from here on `copy` is given all that is written, unless it is NULL. */
void writer_copy_to(struct writer *writer, struct writer *copy);
/* Has writer_finish() report that errno, for a stream that cannot be made whole. */
void writer_fail(struct writer *writer, int cause);
/* Compresses even into a pipe. Call it before anything is written. */
void writer_compress(struct writer *writer);
bool writer_compresses(const struct writer *writer);

/* Each ends the stream and frees the writer. After an abort, the reader fails without a word. */
bool writer_finish(struct writer *writer, struct error *error);
void writer_abort(struct writer *writer);

#endif
