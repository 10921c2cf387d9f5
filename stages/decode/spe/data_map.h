/* What lies at a data address. A recording seldom has the maps of data, and .bss is in no file, so
 * the place of each image's data is worked out from the map of its code. */
#ifndef TRACEMILL_DECODE_SPE_DATA_MAP_H
#define TRACEMILL_DECODE_SPE_DATA_MAP_H

#include "pipeline/image/data_objects.h"
#include "stages/decode/spe/samples.h"

struct data_map {
    struct decode_context *context;
    pthread_mutex_t lock;
    struct table extents_by_space; /* each a space whose mappings are whole images */
    struct table objects_by_image;
};

/* What one page of addresses belongs to. */
struct region {
    uint64_t start, end;   /* both 0 if no map covers it */
    const char *path;      /* interned */
    struct module *module; /* NULL unless an image that is at hand holds it */
    uint64_t bias;         /* a run-time address less the image's own */
    const struct data_objects *objects;
};

void data_map_init(struct data_map *data_map, struct decode_context *context);
void data_map_free(struct data_map *data_map);

/* One thread's memory of its latest questions. A zeroed one is empty. */
struct data_map_memo {
    struct table extents_by_space, objects_by_image;
};

struct region data_map_region_at(struct data_map *data_map, struct data_map_memo *memo,
                                 const struct map_window *map_window, uint64_t address);
void data_map_memo_free(struct data_map_memo *memo);

#endif
