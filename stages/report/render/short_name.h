/* Shortens C++ and Rust names, alone or inside a sentence. */
#ifndef TRACEMILL_REPORT_RENDER_SHORT_NAME_H
#define TRACEMILL_REPORT_RENDER_SHORT_NAME_H

#include "pipeline/base/text.h"

/* Long text loses its template arguments, then its parameters, then its middle. Returns `whole`
 * itself if nothing is lost, and otherwise the content of `room`. */
const char *short_name(const char *whole, struct text *room);
/* The same for sentences, of which only a single long word loses its middle. */
const char *short_prose(const char *whole, struct text *room);

#endif
