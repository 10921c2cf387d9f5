#include "stages/decode/scene.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#define ANY_SINK UINT64_MAX

void scene_init(struct scene *scene, const struct options *options, const char *origin) {
    *scene = (struct scene){.options = options};
    modules_init(&scene->modules, options, origin);
}

void scene_free(struct scene *scene) {
    tasks_free(&scene->tasks);
    modules_free(&scene->modules);
    vec_free(&scene->units);
    vec_free(&scene->spe_units);
    vec_free(&scene->events);
    switches_free(&scene->switches);
    table_free(&scene->units_by_cpu);
    table_free(&scene->units_by_id);
}

static void add_map(struct scene *scene, struct map_record map) {
    struct module *module = modules_add(&scene->modules, &map);
    if (module->is_kernel)
        map.offset = string_equals(module->path, KERNEL_PATH) ? map.start : 0;
    tasks_add_map(&scene->tasks, &map, module);
}

/* For memory that the recording has no map of. It goes over the kernel's own first map. */
static void add_global_map(struct scene *scene, const char *path, uint64_t start, uint64_t size,
                           uint64_t offset) {
    const struct space *kernel = tasks_space_of(&scene->tasks, NO_ID);
    uint64_t place = 0;
    for (size_t i = 0; kernel && i < kernel->mappings.count && !place; i++)
        if (string_equals(kernel->mappings.items[i].module->path, KERNEL_PATH))
            place = kernel->mappings.items[i].place;
    add_map(scene,
            (struct map_record){place, 0, NO_ID, start, size, offset, true, path, intern("")});
}

static void add_symbol(struct scene *scene, const struct symbol_record *symbol) {
    struct names *given = &modules_named(&scene->modules, symbol->path, "")->given;
    vec_push(given, (struct name){symbol->offset, symbol->size, symbol->name, given->count});
    if (string_equals(symbol->path, KERNEL_EXTENSION_PATH))
        add_global_map(scene, symbol->path, symbol->offset, symbol->size, 0);
}

static void add_load(struct scene *scene, const char *load) {
    const char *path;
    uint64_t address;
    options_split_load(load, &path, &address);
    const struct image *image = finder_find(scene->modules.finder, path, intern("")).image;
    if (!image)
        return;
    uint64_t lowest = UINT64_MAX;
    vec_each (segment, &image->segments)
        lowest = min_u64(lowest, segment->address);
    vec_each (segment, &image->segments)
        if (segment->executable)
            add_global_map(scene, path, segment->address - lowest + address, segment->size,
                           segment->offset);
}

/* With kcore, the modules are known even where perf recorded no maps of them. */
static void add_unmapped_modules(struct scene *scene) {
    const struct kallsyms *kallsyms = finder_kallsyms(scene->modules.finder, NULL);
    const struct space *kernel = tasks_space_of(&scene->tasks, NO_ID);
    struct table mapped = {0};
    table_at(&mapped, table_key(intern("")), 0);
    vec_each (mapping, &kernel->mappings)
        table_at(&mapped, table_key(kernel_module_name(mapping->module->path)), 0);
    vec_each (symbol, kallsyms) {
        uint64_t start, end;
        if (!table_find(&mapped, table_key(symbol->module), 0) &&
            kallsyms_bounds(kallsyms, symbol->module, &start, &end))
            add_global_map(scene, intern_format("[%s]", symbol->module), start, end - start, 0);
        table_at(&mapped, table_key(symbol->module), 0);
    }
    table_free(&mapped);
}

bool scene_add(struct scene *scene, const struct record *record) {
    switch (record->type) {
    case RECORD_TASK:
        tasks_add_task(&scene->tasks, &record->as.task);
        return true;
    case RECORD_MAP:
        add_map(scene, record->as.map);
        return true;
    case RECORD_TRACE_UNIT:
        vec_push(&scene->units, record->as.trace_unit);
        return true;
    case RECORD_SPE_UNIT:
        vec_push(&scene->spe_units, record->as.spe_unit);
        return true;
    case RECORD_CONTEXT_SWITCH:
        switches_add(&scene->switches, &record->as.context_switch);
        return true;
    case RECORD_RECORDING:
        scene->recording = record->as.recording;
        return true;
    case RECORD_EVENT:
        vec_push(&scene->events, record->as.event);
        return true;
    case RECORD_TEXT_POKE:
        address_set_add(&scene->modules.kernel.pokes, record->as.text_poke.address,
                        span_end(record->as.text_poke.address, record->as.text_poke.size));
        return true;
    case RECORD_SYMBOL:
        add_symbol(scene, &record->as.symbol);
        return true;
    case RECORD_CLOCK:
        scene->clock = record->as.clock;
        return true;
    default:
        return false;
    }
}

void scene_index(struct scene *scene) {
    scene->modules.has_trace = scene->units.count != 0;
    vec_each (load, &scene->options->loads)
        add_load(scene, *load);
    if (finder_has_kcore(scene->modules.finder) && tasks_space_of(&scene->tasks, NO_ID))
        add_unmapped_modules(scene);
    tasks_index(&scene->tasks);
    switches_index(&scene->switches);
    for (size_t i = scene->units.count; i-- > 0;) {
        struct trace_unit_record *unit = &scene->units.items[i];
        table_at(&scene->units_by_cpu, unit->cpu, 0)->pointer = unit;
        table_at(&scene->units_by_id, unit->trace_id, unit->sink)->pointer = unit;
        table_at(&scene->units_by_id, unit->trace_id, ANY_SINK)->pointer = unit;
    }
}

static const struct trace_unit_record *unit_in(const struct table *table, uint64_t first,
                                               uint64_t second) {
    const struct table_entry *entry = table_find(table, first, second);
    return entry ? entry->pointer : NULL;
}

const struct trace_unit_record *scene_unit_of(const struct scene *scene,
                                              const struct fragment_record *fragment,
                                              unsigned trace_id) {
    const struct trace_unit_record *own = unit_in(&scene->units_by_cpu, fragment->cpu, 0);
    if (fragment->format == FRAGMENT_RAW)
        return own || !scene->units.count ? own : scene->units.items;
    if (own && own->trace_id == trace_id)
        return own;
    const struct trace_unit_record *neighbour =
        own ? unit_in(&scene->units_by_id, trace_id, own->sink) : NULL;
    return neighbour ? neighbour : unit_in(&scene->units_by_id, trace_id, ANY_SINK);
}

uint64_t scene_nanoseconds(const struct scene *scene, uint64_t ticks) {
    const struct clock_record *clock = &scene->clock;
    if (clock->mask)
        ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
    return clock->zero +
           (uint64_t)((unsigned __int128)ticks * clock->multiplier >> (clock->shift & 63));
}

const struct mapping *scene_mapping_at(const struct scene *scene, const struct space *space,
                                       uint64_t address, uint64_t place) {
    const struct mapping *mapping = space_mapping_at(space, address, place);
    return mapping ? mapping : space_mapping_at(scene->tasks.kernel, address, place);
}

bool scene_chooses(const struct scene *scene, const struct thread *thread) {
    const struct options *options = scene->options;
    bool is_named = !options->comms.count;
    vec_each (comm, &options->comms)
        is_named |= string_equals(*comm, thread->comm);
    return is_named && id_ranges_choose(&options->pids, thread->pid) &&
           id_ranges_choose(&options->tids, thread->tid);
}

void scene_report_selection(const struct scene *scene, struct profile *out) {
    const struct options *options = scene->options;
    if (options->pids.count || options->tids.count || options->comms.count || options->cpus.count ||
        options->times.count)
        profile_add(
            out, problem, SEVERITY_ON_PURPOSE, "selection", .count = 1,
            .message = "Only the chosen processes, threads, CPUs or time window are counted.",
            .remedy =
                "Leave out --pid, --tid, --comm, --cpu and --time to see the whole recording.");
}
