/* Holds a stored profile against the options that shape decoding. It is too late to apply them, so
 * they must be those that it was made with. */
#ifndef TRACEMILL_DECODE_STORED_H
#define TRACEMILL_DECODE_STORED_H

#include "pipeline/cli/options.h"
#include "pipeline/stream/writer.h"

/* Has a new part remember them. */
void stored_write_options(const struct options *options, struct writer *out);
bool stored_needs_check(const struct options *options);
/* `made_with` has the interned texts of a part's decode_option records. */
bool stored_check(const struct options *options, const struct words *made_with,
                  struct error *error);

#endif
