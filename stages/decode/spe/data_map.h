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
    struct inherited_store inherited;
};

/* What one page of addresses belongs to. */
struct region {
    uint64_t start, end;                /* both 0 if no map covers it */
    const char *path;                   /* interned */
    struct module *module;              /* NULL unless an image that is at hand holds it */
    uint64_t bias;                      /* with `module`: a run-time address less the image's own */
    const struct data_objects *objects; /* valid with `module` */
};

void data_map_init(struct data_map *data_map, struct decode_context *context);
void data_map_free(struct data_map *data_map);

/* What one worker has looked up, so that it seldom takes the lock. A zeroed one is empty. */
struct data_map_cache {
    struct table extents_by_space, objects_by_image;
};

struct region data_map_region_at(struct data_map *data_map, struct data_map_cache *cache,
                                 const struct map_window *window, uint64_t address);
void data_map_cache_free(struct data_map_cache *cache);

#endif
