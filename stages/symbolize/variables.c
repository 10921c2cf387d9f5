#include "stages/symbolize/variables.h"

void variables_write(const struct subject *subject, const struct image *image,
                     const struct image *debug, struct writer *out) {
    (void)subject, (void)image, (void)debug, (void)out;
}
