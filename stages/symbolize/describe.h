/* Writes all that the report needs to know of one image. */
#ifndef TRACEMILL_SYMBOLIZE_DESCRIBE_H
#define TRACEMILL_SYMBOLIZE_DESCRIBE_H

#include "pipeline/stream/writer.h"
#include "stages/symbolize/subjects.h"

/* `accesses` are the instructions whose data is to be named. */
void describe_image(const struct subjects *subjects, const struct subject *subject,
                    const struct address_set *accesses, struct writer *out);

#endif
