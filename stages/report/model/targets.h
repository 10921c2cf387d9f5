/* The targets that a catalog's code counts toward. Each is added to the figures if it is new. */
#ifndef TRACEMILL_REPORT_MODEL_TARGETS_H
#define TRACEMILL_REPORT_MODEL_TARGETS_H

#include "stages/report/model/figures.h"

struct naming {
    struct figures *figures;
    struct catalog *catalog;
};

struct target *target_of_total(const struct naming *naming);
/* These give NULL for code that has no such name, and take NULL for an image or a function. */
struct target *target_of_image(const struct naming *naming, const struct image_subject *image);
struct target *target_of_file(const struct naming *naming, const char *file);
struct target *target_of_function(const struct naming *naming,
                                  const struct function_subject *function);
struct target *target_of_inlined(const struct naming *naming, const struct image_subject *image,
                                 const struct inlined_record *copy);

struct targets {
    struct target **items;
    size_t count, capacity;
};

/* Sets `found` to an instruction's image, file and function; with `takes_inlined`, also to the
 * functions that are inlined there. */
void targets_at(const struct naming *naming, const struct image_subject *image, uint64_t address,
                bool takes_inlined, struct targets *found);

#endif
