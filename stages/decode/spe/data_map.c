#include "stages/decode/spe/data_map.h"

#include "pipeline/base/text.h"

static const uint64_t PAGE_MASK = (1 << DATA_PAGE_SHIFT) - 1;

void data_map_init(struct data_map *map, struct decode_context *context) {
    *map = (struct data_map){context, PTHREAD_MUTEX_INITIALIZER};
}

void data_map_free(struct data_map *map) {
    for (struct table_entry *entry = NULL; (entry = table_next(&map->extents_by_space, entry));)
        space_free(entry->pointer);
    for (struct table_entry *entry = NULL; (entry = table_next(&map->objects_by_image, entry));)
        vec_free((struct data_objects *)entry->pointer);
    inherited_store_free(&map->inherited);
    table_free_pointers(&map->extents_by_space);
    table_free_pointers(&map->objects_by_image);
}

void data_map_cache_free(struct data_map_cache *cache) {
    table_free(&cache->extents_by_space);
    table_free(&cache->objects_by_image);
}

/* Some address of the map that is code tells how far the whole image was moved. */
static bool find_bias(struct modules *modules, const struct mapping *mapping, uint64_t *bias) {
    uint64_t address = mapping->start + (mapping->end - mapping->start) / 2;
    struct location location = modules_locate(modules, mapping, address);
    vec_each (span, &mapping->module->code)
        if (!location.is_in_file) {
            address = mapping->start + max_u64(span->offset, mapping->offset) - mapping->offset;
            if (address < mapping->end)
                location = modules_locate(modules, mapping, address);
        }
    *bias = address - location.address;
    return location.is_in_file && location.module == mapping->module &&
           mapping->module->finding.image;
}

/* The `offset` of an extent is the image's own address for its start. */
static void add_extents(struct modules *modules, const struct mapping *mapping,
                        struct space *extents) {
    uint64_t bias;
    if (!mapping->executable || mapping->module->is_jitdump || !find_bias(modules, mapping, &bias))
        return;
    vec_each (segment, &mapping->module->finding.image->segments) {
        uint64_t start = (segment->address + bias) & ~PAGE_MASK;
        uint64_t end =
            span_end(span_end(segment->address + bias, segment->memory_size), PAGE_MASK) &
            ~PAGE_MASK;
        if (start < end)
            vec_push(&extents->mappings, (struct mapping){mapping->place, mapping->time, start, end,
                                                          start - bias, mapping->module});
    }
}

struct waiting_spaces {
    const struct space **items;
    size_t count, capacity;
};

static struct space *reserve_extents(struct data_map *map, const struct space *space,
                                     struct waiting_spaces *waiting) {
    struct table_entry *entry = table_at(&map->extents_by_space, table_key(space), 0);
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(1, sizeof(struct space));
        vec_push(waiting, space);
    }
    return entry->pointer;
}

/* Also makes those of the spaces that it was forked from. */
static struct space *make_extents(struct data_map *map, const struct space *wanted) {
    struct waiting_spaces waiting = {0};
    struct space_list made = {0};
    struct space *result = reserve_extents(map, wanted, &waiting);
    while (waiting.count) {
        const struct space *space = waiting.items[--waiting.count];
        struct space *extents = reserve_extents(map, space, &waiting);
        vec_each (mapping, &space->mappings)
            add_extents(&map->context->modules, mapping, extents);
        vec_each (birth, &space->births)
            vec_push(&extents->births,
                     (struct birth){birth->place, birth->time,
                                    birth->parent ? reserve_extents(map, birth->parent, &waiting)
                                                  : NULL});
        space_index(extents);
        vec_push(&made, extents);
    }
    spaces_inherit(&made, &map->inherited);
    vec_free(&made);
    vec_free(&waiting);
    return result;
}

static const struct space *extents_of(struct data_map *map, struct data_map_cache *cache,
                                      const struct space *space) {
    struct table_entry *known = table_at(&cache->extents_by_space, table_key(space), 0);
    if (space && !known->pointer) {
        pthread_mutex_lock(&map->lock);
        known->pointer = make_extents(map, space);
        pthread_mutex_unlock(&map->lock);
    }
    return known->pointer;
}

static const struct data_objects *objects_of(struct data_map *map, struct data_map_cache *cache,
                                             const struct module *module) {
    struct table_entry *known = table_at(&cache->objects_by_image, table_key(module), 0);
    if (known->pointer)
        return known->pointer;
    pthread_mutex_lock(&map->lock);
    const struct image *image = module->finding.image;
    struct table_entry *entry = table_at(&map->objects_by_image, table_key(module), 0);
    if (!entry->pointer) {
        const struct image *debug =
            image_has_dwarf(image)
                ? NULL
                : finder_find_debug(map->context->modules.finder, module->path, image);
        struct data_objects objects = data_objects_of(image, debug);
        entry->pointer = memory_copy(&objects, sizeof objects);
    }
    known->pointer = entry->pointer;
    pthread_mutex_unlock(&map->lock);
    return known->pointer;
}

/* The loader follows an image's code with maps of the same file, and one of zeros for .bss. Any
 * other map there means that the image is gone. */
static bool replaces(const struct mapping *mapping, const struct mapping *extent) {
    if (!mapping || mapping->place <= extent->place ||
        mapping->module->path == extent->module->path)
        return false;
    const char *path = mapping->module->path;
    return *path == '/' && !string_equals(path, "//anon");
}

struct region data_map_region_at(struct data_map *map, struct data_map_cache *cache,
                                 const struct map_window *window, uint64_t address) {
    const struct decode_context *context = map->context;
    const struct space *space = address >> 63 ? context->tasks.kernel : window->space;
    const struct mapping *mapping = space_mapping_at(space, address, window->place),
                         *extent = space_mapping_at(extents_of(map, cache, space), address,
                                                    window->place);
    if (extent && !replaces(mapping, extent))
        return (struct region){extent->start,
                               extent->end,
                               extent->module->path,
                               extent->module,
                               extent->start - extent->offset,
                               objects_of(map, cache, extent->module)};
    return mapping ? (struct region){mapping->start, mapping->end, mapping->module->path}
                   : (struct region){.path = context->modules.unmapped->path};
}
