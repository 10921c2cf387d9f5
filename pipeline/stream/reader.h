/* Reads record streams. Streams joined end to end, as by cat(1), read as one. */
#ifndef TRACEMILL_STREAM_READER_H
#define TRACEMILL_STREAM_READER_H

#include "pipeline/base/error.h"
#include "pipeline/stream/record.h"

/* The record's strings are interned; its byte fields last only for the call.
 * Returning false, with the error filled in, stops the reading. */
typedef bool record_handler(void *context, const struct record *record, struct error *error);

/* Hands over each record of a known type. A cut or damaged stream is an error, which may show only
 * at its end: publish nothing before this returns true. */
bool reader_read(int descriptor, const char *name, record_handler *handle, void *context,
                 struct error *error);
/* The same for a path, where "-" is standard input. */
bool reader_read_path(const char *path, record_handler *handle, void *context, struct error *error);

bool reader_recognizes(struct bytes start);

#endif
