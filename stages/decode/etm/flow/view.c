#include "stages/decode/etm/flow/view.h"

static uint64_t tag_of(const struct view *view, const struct space *space, uint64_t outer_tag) {
    uint64_t changes =
        space ? space_last_change(space, view->since) << 32 ^ space_last_change(space, view->place)
              : 0;
    struct table *tags = &view->cache->tags;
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
    view->tags[KERNEL_HALF] = tag_of(view, view->context->tasks.kernel, view->variant);
    view->tags[USER_HALF] = tag_of(view, space, view->tags[KERNEL_HALF]);
}

static struct location locate(struct view *view, uint64_t address, bool *is_remapped) {
    struct modules *modules = &view->context->modules;
    const struct space *space = address_half(address) == KERNEL_HALF ? NULL : view->space;
    const struct mapping *mapping =
        space_code_between(space, address, view->since, view->place, is_remapped);
    if (!mapping) {
        space = view->context->tasks.kernel;
        mapping = space_code_between(space, address, view->since, view->place, is_remapped);
    }
    if (!*is_remapped)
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
    bool is_remapped = false;
    return locate(view, address, &is_remapped);
}

struct resolved_address view_resolve_slowly(struct view *view, uint64_t address) {
    bool is_remapped = false;
    struct location location = locate(view, address, &is_remapped);
    struct resolved_address resolved = {address, view->tags[address_half(address)],
                                        blocks_at(view->blocks, location, view->variant),
                                        address - location.address};
    view->remaps += is_remapped;
    view->is_guessing = is_remapped && !view->never_guess;
    struct resolved_address *set = view_set(view, address);
    if (!is_remapped) {
        set[1] = set[set[0].address == address];
        set[0] = resolved;
    }
    return resolved;
}
