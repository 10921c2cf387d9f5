#include "stages/extract/perf/jit_maps.h"

#include "pipeline/analysis/clock.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/finder.h"
#include "pipeline/image/jitdump.h"
#include "stages/extract/format/format.h"

static uint64_t end_of(const struct jitdump *dump, const struct jit_placement *placement) {
    return span_end(placement->start, dump->functions.items[placement->function].code.size);
}

static int compare_starts(const void *left, const void *right) {
    const struct jit_placement *a = left, *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start)
                                : compare_u64(a->function, b->function);
}

/* Without times, an address that held two functions has no name. Returns how many were dropped. */
static size_t drop_contested(struct jitdump *dump) {
    struct address_set contested = {0};
    const struct jit_placement *furthest = NULL;
    vec_sort(&dump->placements, compare_starts);
    vec_each (placement, &dump->placements) {
        uint64_t reach = furthest ? end_of(dump, furthest) : 0;
        if (placement->start < reach && compare_starts(placement, furthest) != 0)
            address_set_add(&contested, placement->start, min_u64(reach, end_of(dump, placement)));
        furthest = end_of(dump, placement) > reach ? placement : furthest;
    }
    address_set_join(&contested);
    size_t count = dump->placements.count, kept = 0;
    vec_each (placement, &dump->placements)
        if (!address_set_meets(&contested, placement->start, end_of(dump, placement)))
            dump->placements.items[kept++] = *placement;
    dump->placements.count = kept;
    vec_free(&contested);
    return count - kept;
}

/* Puts the dump's times on the recording's clock; false if they cannot be. */
static bool convert_times(struct jitdump *dump, const struct jit_search *search) {
    const struct perf_event *event = perf_events_find(&search->file->events, 0);
    if (!event || !(event->sample_type & SAMPLE_TIME))
        return false;
    if (!dump->counts_ticks)
        return event->is_monotonic;
    vec_each (placement, &dump->placements)
        placement->time = clock_nanoseconds(search->clock, placement->time);
    return search->clock->multiplier && !event->is_monotonic;
}

/* A compiler that changes the protection of its memory maps it again, over the functions in it. */
static void move_memory_first(struct history_entries *entries, size_t marker,
                              const struct jitdump *dump) {
    struct address_set code = {0};
    vec_each (placement, &dump->placements)
        address_set_add(&code, placement->start, end_of(dump, placement));
    address_set_join(&code);
    const struct history_entry *first = &entries->items[marker];
    for (struct history_entry *entry = entries->items + marker;
         entry < entries->items + entries->count; entry++) {
        const struct map_record *map = &entry->as.map;
        if (entry->type == RECORD_TASK && entry->as.task.pid == first->as.map.pid &&
            entry->as.task.change == TASK_EXECED)
            break;
        if (entry->type == RECORD_MAP && map->pid == first->as.map.pid &&
            path_is_anonymous(map->path) &&
            address_set_meets(&code, map->start, span_end(map->start, map->size)))
            entry->moment = first->moment;
    }
    vec_free(&code);
}

static void add_functions(struct history_entries *entries, size_t marker, struct jitdump *dump,
                          const struct jit_search *search) {
    struct history_entry entry = entries->items[marker];
    struct map_record *map = &entry.as.map;
    uint64_t announced = entry.moment.time;
    bool is_dated = convert_times(dump, search);
    if (is_dated && dump->placements.count && vec_last(&dump->placements)->time < announced) {
        problem_emit(search->out, CAUSE_UNUSABLE_NAMES,
                     intern_format("The copy of %s at hand is of an earlier run. It was not used.",
                                   map->path),
                     "Put the one that the recorded process wrote beside the recording.",
                     .image_path = map->path);
        return;
    }
    size_t dropped = is_dated ? 0 : drop_contested(dump);
    if (dropped)
        problem_emit(
            search->out, CAUSE_UNUSABLE_NAMES,
            intern_format("%s of %s shared their addresses with others, and the recording's "
                          "times do not say which was there when. They have no names.",
                          wording_count(dropped, "function"), map->path),
            "Record with `perf record -k mono`, which is the clock that a jitdump has.",
            .image_path = map->path);
    move_memory_first(entries, marker, dump);
    entries->items[marker].as.map.executable = false; /* no code runs in the announcement itself */
    *map = (struct map_record){.pid = map->pid,
                               .executable = true,
                               .path = map->path,
                               .build_id = "",
                               .presumed_id = jitdump_id(dump)};
    vec_each (placement, &dump->placements) {
        const struct jit_function *function = &dump->functions.items[placement->function];
        map->start = placement->start;
        map->size = function->code.size;
        map->offset = function->address;
        entry.moment.time = is_dated ? max_u64(placement->time, announced) : announced;
        entry.order = entries->count;
        vec_push(entries, entry);
    }
}

static void add_dump(struct history_entries *entries, size_t marker, struct finder *finder,
                     const struct jit_search *search) {
    const struct history_entry *entry = &entries->items[marker];
    const char *path = entry->as.map.path;
    bool is_local = local_files_have(search->local, entry);
    if (entry->as.map.doubt == MAP_PATH_SHARED && !is_local)
        return;
    struct side_file file = finder_find_side_file(finder, path_before_deletion(path), is_local);
    struct jitdump dump;
    if (jitdump_read(&dump, file.content)) {
        if (dump.content.size < file.content.size)
            problem_emit(
                search->out, CAUSE_UNUSABLE_NAMES,
                intern_format("%s is cut short or damaged at byte %zu. The functions after that "
                              "have no names, or those of earlier ones at their addresses.",
                              file.location, dump.content.size),
                "Let the process end, and copy the file again.", .image_path = path);
        add_functions(entries, marker, &dump, search);
    } else if (file.content.size) {
        problem_emit(search->out, CAUSE_UNUSABLE_NAMES,
                     intern_format("%s is not a little-endian jitdump.", file.location),
                     "Copy the file again.", .image_path = path);
    }
    jitdump_free(&dump);
}

void jit_maps_add(struct history_entries *entries, struct jit_search search) {
    struct finder *finder = NULL;
    struct table seen = {0};
    for (size_t i = 0, count = entries->count; i < count; i++) {
        const struct map_record *map = &entries->items[i].as.map;
        if (entries->items[i].type != RECORD_MAP || !map->executable ||
            !jitdump_is_named(path_before_deletion(map->path)) ||
            table_at(&seen, table_key(map->path), map->pid)->number++)
            continue;
        if (!finder) {
            finder = finder_new(search.options, search.file->input->origin);
            finder_set_recording(finder, search.file->features.recording.id);
        }
        add_dump(entries, i, finder, &search);
    }
    for (struct complaint complaint; finder && finder_take_complaint(finder, &complaint);)
        problem_write(search.out, complaint.cause, complaint.details);
    finder_free(finder);
    table_free(&seen);
}
