#include "stages/decode/etm/flow/view.h"

static uint64_t tag_of(const struct view *view, const struct space *space, uint64_t outer_tag) {
    uint64_t changes =
        space ? space_last_change(space, view->since) << 32 ^ space_last_change(space, view->place)
              : 0;
    struct table *tags = &view->landings->tags;
    struct table_entry *own = table_at(tags, table_key(space), changes);
    if (!own->number)
        own->number = tags->count;
    /* Odd first keys cannot be pointers. */
    struct table_entry *both = table_at(tags, own->number * 2 + 1, outer_tag);
    if (!both->number)
        both->number = tags->count;
    return both->number * VARIANT_LIMIT;
}

void view_enter(struct view *view, const struct space *space) {
    view->space = space;
    view->tags[1] = tag_of(view, view->context->tasks.kernel, view->variant);
    view->tags[0] = tag_of(view, space, view->tags[1]);
}

static struct location locate(struct view *view, uint64_t address, bool *is_contested) {
    struct modules *modules = &view->context->modules;
    const struct space *space = address >> 63 ? NULL : view->space;
    const struct mapping *mapping =
        space_code_between(space, address, view->since, view->place, is_contested);
    if (!mapping) {
        space = view->context->tasks.kernel;
        mapping = space_code_between(space, address, view->since, view->place, is_contested);
    }
    if (!*is_contested)
        return modules_locate(modules, mapping, address);
    if (view->never_guess)
        return modules_locate(modules, &(struct mapping){.module = modules->remapped}, address);
    if (view->time && space) {
        const struct mapping *dated =
            space_mapping_at(space, address, space_place_at_time(space, view->time));
        mapping = dated && dated->executable ? dated : mapping;
    }
    return modules_locate(modules, mapping, address);
}

struct location view_locate(struct view *view, uint64_t address) {
    bool is_contested = false;
    return locate(view, address, &is_contested);
}

struct landing view_land_slowly(struct view *view, uint64_t address) {
    bool is_contested = false;
    struct location location = locate(view, address, &is_contested);
    struct landing landing = {address, view->tags[address >> 63],
                              blocks_at(view->blocks, location, view->variant),
                              address - location.address};
    view->is_guessing = is_contested && !view->never_guess;
    struct landing *set = view_set(view, address);
    if (!is_contested) {
        set[1] = set[set[0].address == address];
        set[0] = landing;
    }
    return landing;
}
