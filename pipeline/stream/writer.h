/* Writes a record stream. A failed write is remembered, and reported by writer_finish(). */
#ifndef TRACEMILL_STREAM_WRITER_H
#define TRACEMILL_STREAM_WRITER_H

#include "pipeline/base/error.h"
#include "pipeline/stream/record.h"

struct writer;

/* Borrows `descriptor` and `name`. */
struct writer *writer_new(int descriptor, const char *name);
/* `fields` is the struct of that type. Its strings need not be interned, and may be NULL. */
void writer_put(struct writer *writer, enum record_type type, const void *fields);
#define writer_emit(writer, name, ...)                                                             \
    writer_put(writer, RECORD_TYPE_OF(name), &(struct name##_record){__VA_ARGS__})
/* The same, and quicker, for a record whose strings are all interned, as a reader's are. */
void writer_put_interned(struct writer *writer, enum record_type type, const void *fields);

/* Each ends the stream and frees the writer. After an abort, the reader fails without a word. */
bool writer_finish(struct writer *writer, struct error *error);
void writer_abort(struct writer *writer);

#endif
