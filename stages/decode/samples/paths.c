#include "stages/decode/samples/paths.h"

#include "pipeline/base/intern.h"

#include <xxhash.h>

static uint32_t number_step(struct paths *paths, const void *owner, uint64_t detail,
                            struct step step) {
    /* Owners are aligned or else strings, whose detail tells the kinds apart. */
    uint64_t key = table_key(owner) + (step.kind == FRAME_UNNAMED);
    struct table_entry *entry = table_at(&paths->step_numbers, key, detail);
    if (!entry->number) {
        vec_push(&paths->steps, step);
        entry->number = paths->steps.count;
    }
    return (uint32_t)entry->number;
}

uint32_t paths_named_step(struct paths *paths, enum frame_kind kind, const char *name) {
    return number_step(paths, name, kind, (struct step){kind, name});
}

uint32_t paths_cut_step(struct paths *paths, const struct cut *cut) {
    return number_step(paths, cut, 0, (struct step){FRAME_MARK, cut->name, .cut = cut});
}

uint32_t paths_code_step(struct paths *paths, struct location location, uint64_t bare_address) {
    struct step step = {FRAME_CODE, .location = location};
    if (!location_is_known(location))
        step = (struct step){FRAME_UNNAMED, .location = {location.module, bare_address}};
    return number_step(paths, location.module, step.location.address, step);
}

uint32_t paths_unbounded_step(struct paths *paths, struct location location) {
    return number_step(paths, location.module, location.address,
                       (struct step){FRAME_UNNAMED, .location = location});
}

uint32_t paths_child(struct paths *paths, uint32_t parent, uint32_t step) {
    struct table_entry *entry = table_at(&paths->node_numbers, parent, step);
    if (!entry->number) {
        vec_push(&paths->nodes, (struct path_node){parent, step});
        entry->number = paths->nodes.count;
    }
    return (uint32_t)entry->number;
}

uint32_t paths_sums_of(struct paths *paths, const char *event, uint32_t node) {
    return paths_sums_of_part(paths, event, "", node);
}

uint32_t paths_sums_of_part(struct paths *paths, const char *event, const char *part,
                            uint32_t node) {
    struct table_entry *entry =
        table_at(&paths->sum_numbers, table_key(*part ? part : event), node);
    if (!entry->number) {
        vec_push(&paths->sums, (struct path_sums){event, node, .part = part});
        entry->number = paths->sums.count;
    }
    return (uint32_t)entry->number - 1;
}

struct frame_record paths_describe(const struct paths *paths, uint32_t step,
                                   struct modules *modules, struct profile *out) {
    const struct step *at = paths_step(paths, step);
    struct frame_record frame = {.kind = at->kind, .address = at->location.address};
    if (at->kind == FRAME_UNNAMED) {
        modules_describe(modules, at->location.module, false, out);
        frame.name = at->location.module->finding.identity;
    } else {
        frame.name = at->kind == FRAME_CODE ? modules_publish(modules, at->location, false, out)
                                            : intern(at->name);
    }
    return frame;
}

static uint64_t hash_pair(uint64_t first, uint64_t second) {
    uint64_t words[] = {htole64(first), htole64(second)};
    return XXH3_64bits(words, sizeof words);
}

struct numbered {
    uint64_t id, depth;
    uint32_t index;
};

static int compare_depths(const void *left_item, const void *right_item) {
    const struct numbered *left = left_item, *right = right_item;
    return left->depth != right->depth ? compare_u64(left->depth, right->depth)
                                       : compare_u64(left->id, right->id);
}

/* Records that come in the order of their keys save each later stage a slower sort. */
static void publish_frames(const struct paths *paths, const struct frame_record *steps,
                           const struct numbered *nodes, struct profile *out) {
    struct numbered *sorted = memory_copy(nodes, (paths->nodes.count + 1) * sizeof *nodes);
    memory_sort(sorted + 1, paths->nodes.count, sizeof *sorted, compare_depths);
    for (size_t i = 1; i <= paths->nodes.count; i++) {
        const struct path_node *node = &paths->nodes.items[sorted[i].index];
        const struct frame_record *step = &steps[node->step];
        profile_add(out, frame, sorted[i].depth, sorted[i].id, nodes[node->parent].id, step->kind,
                    step->name, step->address);
    }
    free(sorted);
}

static void publish_sums(const struct paths *paths, const struct numbered *nodes,
                         struct profile *out) {
    VEC(struct numbered) sorted = {0};
    for (uint32_t i = 0; i < paths->sums.count; i++)
        vec_push(&sorted, (struct numbered){nodes[paths->sums.items[i].node].id, .index = i});
    vec_sort(&sorted, compare_leading_u64);
    vec_each (item, &sorted) {
        const struct path_sums *sums = &paths->sums.items[item->index];
        profile_add(out, path, sums->event, item->id, sums->samples, sums->period, sums->calls,
                    sums->part);
    }
    vec_free(&sorted);
}

void paths_publish(const struct paths *paths, struct modules *modules, struct profile *out) {
    struct frame_record *steps = memory_zeroed(paths->steps.count + 1, sizeof *steps);
    struct numbered *nodes = memory_zeroed(paths->nodes.count + 1, sizeof *nodes);
    for (uint32_t i = 0; i < paths->nodes.count; i++) {
        const struct path_node *node = &paths->nodes.items[i];
        struct frame_record *step = &steps[node->step];
        if (!step->name) {
            *step = paths_describe(paths, node->step, modules, out);
            step->id = hash_pair(XXH3_64bits_withSeed(step->name, strlen(step->name), step->kind),
                                 step->address);
        }
        const struct numbered *parent = &nodes[node->parent];
        nodes[i + 1] = (struct numbered){hash_pair(parent->id, step->id),
                                         node->parent ? parent->depth + 1 : 0, i};
    }
    publish_frames(paths, steps, nodes, out);
    publish_sums(paths, nodes, out);
    free(steps);
    free(nodes);
}

void paths_free(struct paths *paths) {
    vec_free(&paths->steps);
    vec_free(&paths->nodes);
    vec_free(&paths->sums);
    table_free(&paths->step_numbers);
    table_free(&paths->node_numbers);
    table_free(&paths->sum_numbers);
}
