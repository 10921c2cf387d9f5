/* Names the type and the field of each sampled load and store of an image. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_TYPING_H
#define TRACEMILL_SYMBOLIZE_TYPES_TYPING_H

#include "stages/symbolize/types/reader.h"

/* Set the members before `file` first. */
void typing_start(struct typing *typing);
/* Call once `file` is loaded from `debug`, and its units are listed. */
void typing_open(struct typing *typing, struct dwarf_file *file, const struct image *debug);
/* Whether there is something to name in those spans, which need not be in order. */
bool typing_wants(const struct typing *typing, const struct address_set *spans);
/* Each thread has its own `*reader`, which starts as NULL. */
void typing_name_function(struct typing *typing, struct type_reader **reader,
                          struct die_place function);
/* Hands in what it has found, and sets it to NULL. Call before a file that it has read is closed.
 */
void typing_end_reader(struct type_reader **reader);
/* Writes the records one by one, in no table, and frees all. */
void typing_finish(struct typing *typing, struct writer *out);

#endif
