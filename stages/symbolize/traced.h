/* Which of an image's code each recording's trace could have shown. */
#ifndef TRACEMILL_SYMBOLIZE_TRACED_H
#define TRACEMILL_SYMBOLIZE_TRACED_H

#include "pipeline/stream/writer.h"
#include "stages/symbolize/elf/code.h"
#include "stages/symbolize/subjects.h"

/* Writes TRACED records, and leaves in `edges` the addresses at which they start or end. */
void traced_write(const struct subject *subject, const struct image *image, const struct code *code,
                  const struct symbols *symbols, struct address_set *edges, struct writer *out);
/* Says that a recording was filtered, if it was. */
void traced_write_notice(const struct input_part *part, struct writer *out);

#endif
