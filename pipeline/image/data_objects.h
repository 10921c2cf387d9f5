/* An image's memory as a row of variables and the gaps between them. */
#ifndef TRACEMILL_IMAGE_DATA_OBJECTS_H
#define TRACEMILL_IMAGE_DATA_OBJECTS_H

#include "pipeline/image/image.h"

struct data_object {
    uint64_t address, end;
    const char *name; /* points into the image; a gap has its section's, or NULL outside any */
    bool is_symbol;
};

/* In order, from address 0 to the top, with no holes. */
struct data_objects {
    struct data_object *items;
    size_t count, capacity;
};

/* `debug` may be NULL. The caller frees the result with vec_free(). */
struct data_objects data_objects_of(const struct image *image, const struct image *debug);

static inline const struct data_object *data_object_at(const struct data_objects *objects,
                                                       uint64_t address) {
    return &objects->items[vec_rank(objects, address, address) - 1];
}

#endif
