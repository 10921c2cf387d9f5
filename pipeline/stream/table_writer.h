/* Gathers records into tables, one for each type, and makes sections of them and their strings.
 *
 * A table of a build's facts holds one image, and uses only strings that were written for that
 * image's. So its sections are the same in every profile of that build. Derived tables may use
 * those strings too; any other table has its own. */
#ifndef TRACEMILL_STREAM_TABLE_WRITER_H
#define TRACEMILL_STREAM_TABLE_WRITER_H

#include "pipeline/stream/record.h"

struct table_writer;

/* Gets the body of each section. */
typedef void section_sink(void *context, struct bytes body);

struct table_writer *table_writer_new(bool compresses, section_sink *sink, void *context);
/* The record's strings are interned or NULL. */
void table_writer_add(struct table_writer *writer, enum record_type type, const void *fields);
/* Sends the records that wait, by type. */
void table_writer_flush(struct table_writer *writer);
/* After a flush, so that later tables use no string of an earlier section. */
void table_writer_forget_strings(struct table_writer *writer);
void table_writer_free(struct table_writer *writer);

#endif
