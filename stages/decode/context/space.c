#include "stages/decode/context/space.h"

/* Past this many replacements of one address inside one fragment, it counts as contested. */
enum { MAX_REPLACEMENTS = 64 };

static size_t slice_after(const struct space *space, uint64_t address) {
    return memory_rank(space->bounds.items, space->bounds.count, sizeof(uint64_t), 0, address);
}

static int compare_mappings(const void *left, const void *right) {
    const struct mapping *a = left, *b = right;
    return a->place != b->place ? compare_u64(a->place, b->place)
                                : compare_u64(a->number, b->number);
}

void space_index(struct space *space) {
    vec_sort(&space->mappings, compare_mappings);
    vec_each (mapping, &space->mappings) {
        vec_push(&space->bounds, mapping->start);
        vec_push(&space->bounds, mapping->end);
    }
    vec_sort(&space->bounds, compare_leading_u64);
    size_t leaves = space->bounds.count;
    space->nodes = memory_zeroed(2 * leaves + 1, sizeof *space->nodes);
    vec_each (mapping, &space->mappings)
        for (size_t low = leaves + slice_after(space, mapping->start) - 1,
                    high = leaves + slice_after(space, mapping->end) - 1;
             low < high; low /= 2, high /= 2) {
            if (low & 1) {
                vec_push(&space->nodes[low], mapping);
                low++;
            }
            if (high & 1)
                vec_push(&space->nodes[high - 1], mapping);
        }
}

void space_free(struct space *space) {
    for (size_t i = 0; space->nodes && i < 2 * space->bounds.count; i++)
        vec_free(&space->nodes[i]);
    free(space->nodes);
    vec_free(&space->versions);
    vec_free(&space->bounds);
    vec_free(&space->births);
    vec_free(&space->mappings);
}

static const struct mapping *newest_in(const struct mapping_list *list, uint64_t place) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle]->place <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? list->items[low - 1] : NULL;
}

static const struct mapping *newest_own(const struct space *space, uint64_t address,
                                        uint64_t place) {
    const struct mapping *newest = NULL;
    size_t slice = slice_after(space, address);
    for (size_t node = slice ? space->bounds.count + slice - 1 : 0; node; node /= 2) {
        const struct mapping *mapping = newest_in(&space->nodes[node], place);
        if (mapping && (!newest || mapping > newest))
            newest = mapping;
    }
    return newest;
}

static struct birth last_birth(const struct space *space, uint64_t place) {
    size_t count = vec_rank(&space->births, place, place);
    return count ? space->births.items[count - 1] : (struct birth){0};
}

static const struct inherited *version_at(struct space *space, uint64_t place,
                                          struct inherited_store *store);

/* NOLINTBEGIN(misc-no-recursion): through MOST_WALKED_FORKS parents at most */
static const struct inherited *version_at_birth(struct birth birth, struct inherited_store *store) {
    if (birth.forks > MOST_WALKED_FORKS)
        return birth.inherited;
    return birth.forks ? version_at(birth.parent, birth.place - 1, store) : NULL;
}

/* All that the space had mapped just after `place`. */
static const struct inherited *version_at(struct space *space, uint64_t place,
                                          struct inherited_store *store) {
    size_t count = vec_rank(&space->mappings, place, place);
    struct birth birth = last_birth(space, place);
    if (!count || space->mappings.items[count - 1].place < birth.place)
        return version_at_birth(birth, store);
    while (space->versions.count < count) {
        const struct mapping *next = &space->mappings.items[space->versions.count];
        birth = last_birth(space, next->place);
        const struct inherited *before = space->versions.count && next[-1].place >= birth.place
                                             ? *vec_last(&space->versions)
                                             : version_at_birth(birth, store);
        before = inherited_with(store, before, next);
        vec_push(&space->versions, before);
    }
    return space->versions.items[count - 1];
}
/* NOLINTEND(misc-no-recursion) */

void spaces_inherit(const struct space_list *spaces, struct inherited_store *store) {
    struct fork {
        uint64_t place;
        struct birth *birth;
    };
    VEC(struct fork) forks = {0};
    vec_each (space, spaces)
        vec_each (birth, &(*space)->births)
            if (birth->parent && birth->place)
                vec_push(&forks, (struct fork){birth->place, birth});
    vec_sort(&forks, compare_leading_u64);
    vec_each (fork, &forks) {
        struct birth *birth = fork->birth;
        size_t count = last_birth(birth->parent, birth->place - 1).forks + 1;
        if (count > MOST_WALKED_FORKS)
            birth->inherited = version_at(birth->parent, birth->place - 1, store);
        birth->forks = count;
    }
    vec_free(&forks);
}

const struct mapping *space_mapping_at(const struct space *space, uint64_t address,
                                       uint64_t place) {
    while (space) {
        const struct mapping *mapping = newest_own(space, address, place);
        struct birth birth = last_birth(space, place);
        if (mapping && mapping->place >= birth.place)
            return mapping;
        if (birth.forks > MOST_WALKED_FORKS)
            return inherited_at(birth.inherited, address);
        space = birth.place ? birth.parent : NULL;
        place = birth.place - 1;
    }
    return NULL;
}

static bool same_code(const struct mapping *left, const struct mapping *right) {
    return left->module == right->module &&
           left->start - left->offset == right->start - right->offset;
}

/* A JIT compiler gets its memory before it puts code there. */
static bool fills(const struct mapping *newer, const struct mapping *older) {
    return newer->module->is_jitdump && older->module->is_anonymous;
}

const struct mapping *space_code_between(const struct space *space, uint64_t address,
                                         uint64_t since, uint64_t place, bool *is_contested) {
    const struct mapping *newest = NULL;
    for (unsigned round = 0; space; round++) {
        const struct mapping *mapping = space_mapping_at(space, address, place);
        if (mapping && mapping->executable && !newest) {
            newest = mapping;
        } else if ((mapping && mapping->executable && !same_code(mapping, newest) &&
                    !fills(newest, mapping)) ||
                   round >= MAX_REPLACEMENTS) {
            *is_contested = true;
            break;
        }
        uint64_t changed = max_u64(mapping ? mapping->place : 0, last_birth(space, place).place);
        if (changed <= since)
            break;
        place = changed - 1;
    }
    return newest;
}

uint64_t space_last_change(const struct space *space, uint64_t place) {
    size_t count = vec_rank(&space->mappings, place, place);
    return max_u64(count ? space->mappings.items[count - 1].place : 0,
                   last_birth(space, place).place);
}

uint64_t space_place_at_time(const struct space *space, uint64_t time) {
    size_t mappings = vec_rank(&space->mappings, time, time),
           births = vec_rank(&space->births, time, time);
    return max_u64(mappings ? space->mappings.items[mappings - 1].place : 0,
                   births ? space->births.items[births - 1].place : 0);
}
