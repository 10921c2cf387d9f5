#include "stages/decode/spe/atlas.h"

#include "pipeline/base/text.h"

static const uint64_t PAGE_MASK = (1 << DATA_PAGE_SHIFT) - 1;

void atlas_init(struct atlas *atlas, struct scene *scene) {
    *atlas = (struct atlas){scene, PTHREAD_MUTEX_INITIALIZER};
}

void atlas_free(struct atlas *atlas) {
    for (struct table_entry *entry = NULL; (entry = table_next(&atlas->extents_by_space, entry));)
        space_free(entry->pointer);
    for (struct table_entry *entry = NULL; (entry = table_next(&atlas->objects_by_image, entry));)
        vec_free((struct data_objects *)entry->pointer);
    table_free_pointers(&atlas->extents_by_space);
    table_free_pointers(&atlas->objects_by_image);
}

void atlas_memo_free(struct atlas_memo *memo) {
    table_free(&memo->extents_by_space);
    table_free(&memo->objects_by_image);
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
    if (!mapping->executable || !find_bias(modules, mapping, &bias))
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

struct space_list {
    const struct space **items;
    size_t count, capacity;
};

static struct space *reserve_extents(struct atlas *atlas, const struct space *space,
                                     struct space_list *waiting) {
    struct table_entry *entry = table_at(&atlas->extents_by_space, table_key(space), 0);
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(1, sizeof(struct space));
        vec_push(waiting, space);
    }
    return entry->pointer;
}

/* Also makes those of the spaces that it was forked from. */
static struct space *make_extents(struct atlas *atlas, const struct space *wanted) {
    struct space_list waiting = {0};
    struct space *result = reserve_extents(atlas, wanted, &waiting);
    while (waiting.count) {
        const struct space *space = waiting.items[--waiting.count];
        struct space *extents = reserve_extents(atlas, space, &waiting);
        vec_each (mapping, &space->mappings)
            add_extents(&atlas->scene->modules, mapping, extents);
        vec_each (birth, &space->births)
            vec_push(&extents->births,
                     (struct birth){birth->place, birth->time,
                                    birth->parent ? reserve_extents(atlas, birth->parent, &waiting)
                                                  : NULL});
        space_index(extents);
    }
    vec_free(&waiting);
    return result;
}

static const struct space *extents_of(struct atlas *atlas, struct atlas_memo *memo,
                                      const struct space *space) {
    struct table_entry *known = table_at(&memo->extents_by_space, table_key(space), 0);
    if (space && !known->pointer) {
        pthread_mutex_lock(&atlas->lock);
        known->pointer = make_extents(atlas, space);
        pthread_mutex_unlock(&atlas->lock);
    }
    return known->pointer;
}

static const struct data_objects *objects_of(struct atlas *atlas, struct atlas_memo *memo,
                                             const struct module *module) {
    struct table_entry *known = table_at(&memo->objects_by_image, table_key(module), 0);
    if (known->pointer)
        return known->pointer;
    pthread_mutex_lock(&atlas->lock);
    const struct image *image = module->finding.image;
    struct table_entry *entry = table_at(&atlas->objects_by_image, table_key(module), 0);
    if (!entry->pointer) {
        const struct image *debug =
            image_has_dwarf(image)
                ? NULL
                : finder_find_debug(atlas->scene->modules.finder, module->path, image);
        struct data_objects objects = data_objects_of(image, debug);
        entry->pointer = memory_copy(&objects, sizeof objects);
    }
    known->pointer = entry->pointer;
    pthread_mutex_unlock(&atlas->lock);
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

struct region atlas_region_at(struct atlas *atlas, struct atlas_memo *memo,
                              const struct outlook *outlook, uint64_t address) {
    const struct scene *scene = atlas->scene;
    const struct space *space = address >> 63 ? scene->tasks.kernel : outlook->space;
    const struct mapping *mapping = space_mapping_at(space, address, outlook->place),
                         *extent = space_mapping_at(extents_of(atlas, memo, space), address,
                                                    outlook->place);
    if (extent && !replaces(mapping, extent))
        return (struct region){extent->start,
                               extent->end,
                               extent->module->path,
                               extent->module,
                               extent->start - extent->offset,
                               objects_of(atlas, memo, extent->module)};
    return mapping ? (struct region){mapping->start, mapping->end, mapping->module->path}
                   : (struct region){.path = scene->modules.unmapped->path};
}
