#include "stages/decode/context/decode_context.h"

#include "pipeline/analysis/clock.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#define ANY_SINK UINT64_MAX

void decode_context_init(struct decode_context *context, const struct options *options,
                         const char *origin) {
    *context = (struct decode_context){.options = options};
    modules_init(&context->modules, options, origin);
}

void decode_context_free(struct decode_context *context) {
    tasks_free(&context->tasks);
    modules_free(&context->modules);
    vec_free(&context->units);
    vec_free(&context->spe_units);
    vec_free(&context->events);
    switches_free(&context->switches);
    table_free(&context->units_by_cpu);
    table_free(&context->units_by_id);
}

static void add_map(struct decode_context *context, struct map_record map) {
    struct module *module = modules_add(&context->modules, &map);
    if (module->is_kernel)
        map.offset = string_equals(module->path, KERNEL_PATH) ? map.start : 0;
    tasks_add_map(&context->tasks, &map, module);
}

/* For memory that the recording has no map of. It goes over the kernel's own first map. */
static void add_global_map(struct decode_context *context, const char *path, uint64_t start,
                           uint64_t size, uint64_t offset) {
    const struct space *kernel = tasks_space_of(&context->tasks, NO_ID);
    uint64_t place = 0;
    for (size_t i = 0; kernel && i < kernel->mappings.count && !place; i++)
        if (string_equals(kernel->mappings.items[i].module->path, KERNEL_PATH))
            place = kernel->mappings.items[i].place;
    add_map(context,
            (struct map_record){place, 0, NO_ID, start, size, offset, true, path, intern("")});
}

static void add_symbol(struct decode_context *context, const struct symbol_record *symbol) {
    struct names *given = &modules_named(&context->modules, symbol->path, "")->given;
    vec_push(given, (struct name){symbol->offset, symbol->size, symbol->name, given->count});
    if (string_equals(symbol->path, KERNEL_EXTENSION_PATH))
        add_global_map(context, symbol->path, symbol->offset, symbol->size, 0);
}

/* Programs that put their code in huge pages map an anonymous copy over the file. */
static void cover_memory(struct decode_context *context, const struct mapping *load) {
    for (struct table_entry *entry = NULL; (entry = table_next(&context->tasks.spaces, entry));) {
        struct space *space = entry->pointer;
        for (size_t i = 0, count = space->mappings.count; i < count; i++) {
            struct mapping part = space->mappings.items[i];
            if (!part.module->is_anonymous || !part.executable || part.end <= load->start ||
                part.start >= load->end)
                continue;
            part.start = max_u64(part.start, load->start);
            part.end = min_u64(part.end, load->end);
            part.offset = load->offset + (part.start - load->start);
            part.module = load->module;
            part.number = space->mappings.count;
            vec_push(&space->mappings, part);
        }
    }
}

static void note_covered_files(struct decode_context *context) {
    const struct tasks *tasks = &context->tasks;
    for (struct table_entry *entry = NULL; (entry = table_next(&tasks->spaces, entry));)
        vec_each (mapping, &((const struct space *)entry->pointer)->mappings) {
            struct module *memory = mapping->module;
            if (!memory->is_anonymous || !mapping->executable || !mapping->place)
                continue;
            const struct mapping *under =
                space_mapping_at(entry->pointer, mapping->start, mapping->place - 1);
            if (under && under->executable && !under->module->is_anonymous &&
                !under->module->is_jitdump &&
                (!memory->covered || under->place < memory->covered->place))
                memory->covered = under;
            if (memory->covered)
                modules_load(&context->modules, memory->covered->module);
        }
}

static void add_load(struct decode_context *context, const char *load) {
    const char *path;
    uint64_t address;
    options_split_load(load, &path, &address);
    const struct image *image = finder_find(context->modules.finder, path, intern("")).image;
    if (!image)
        return;
    uint64_t lowest = UINT64_MAX;
    vec_each (segment, &image->segments)
        lowest = min_u64(lowest, segment->address);
    vec_each (segment, &image->segments) {
        if (!segment->executable)
            continue;
        uint64_t start = segment->address - lowest + address;
        add_global_map(context, path, start, segment->size, segment->offset);
        cover_memory(context,
                     &(struct mapping){.start = start,
                                       .end = span_end(start, segment->size),
                                       .offset = segment->offset,
                                       .module = modules_named(&context->modules, path, "")});
    }
}

/* With kcore, the modules are known even where perf recorded no maps of them. */
static void add_unmapped_modules(struct decode_context *context) {
    const struct kallsyms *kallsyms = finder_kallsyms(context->modules.finder, NULL);
    const struct space *kernel = tasks_space_of(&context->tasks, NO_ID);
    struct table mapped = {0};
    table_at(&mapped, table_key(intern("")), 0);
    vec_each (mapping, &kernel->mappings)
        table_at(&mapped, table_key(kernel_module_name(mapping->module->path)), 0);
    vec_each (symbol, kallsyms) {
        uint64_t start, end;
        if (!table_find(&mapped, table_key(symbol->module), 0) &&
            kallsyms_bounds(kallsyms, symbol->module, &start, &end))
            add_global_map(context, intern_format("[%s]", symbol->module), start, end - start, 0);
        table_at(&mapped, table_key(symbol->module), 0);
    }
    table_free(&mapped);
}

bool decode_context_add(struct decode_context *context, const struct record *record) {
    switch (record->type) {
    case RECORD_TASK:
        tasks_add_task(&context->tasks, &record->as.task);
        return true;
    case RECORD_MAP:
        add_map(context, record->as.map);
        return true;
    case RECORD_TRACE_UNIT:
        vec_push(&context->units, record->as.trace_unit);
        return true;
    case RECORD_SPE_UNIT:
        vec_push(&context->spe_units, record->as.spe_unit);
        return true;
    case RECORD_CONTEXT_SWITCH:
        switches_add(&context->switches, &record->as.context_switch);
        return true;
    case RECORD_RECORDING:
        context->recording = record->as.recording;
        modules_note_recording(&context->modules, &context->recording);
        return true;
    case RECORD_EVENT:
        vec_push(&context->events, record->as.event);
        return true;
    case RECORD_TEXT_POKE:
        address_set_add(&context->modules.kernel.pokes, record->as.text_poke.address,
                        span_end(record->as.text_poke.address, record->as.text_poke.size));
        return true;
    case RECORD_SYMBOL:
        add_symbol(context, &record->as.symbol);
        return true;
    case RECORD_CLOCK:
        context->clock = record->as.clock;
        return true;
    default:
        return false;
    }
}

void decode_context_index(struct decode_context *context) {
    context->modules.has_trace = context->units.count != 0;
    vec_each (load, &context->options->loads)
        add_load(context, *load);
    if (finder_has_kcore(context->modules.finder) && tasks_space_of(&context->tasks, NO_ID))
        add_unmapped_modules(context);
    tasks_index(&context->tasks);
    note_covered_files(context);
    switches_index(&context->switches);
    for (size_t i = context->units.count; i-- > 0;) {
        struct trace_unit_record *unit = &context->units.items[i];
        table_at(&context->units_by_cpu, unit->cpu, 0)->pointer = unit;
        table_at(&context->units_by_id, unit->trace_id, unit->sink)->pointer = unit;
        table_at(&context->units_by_id, unit->trace_id, ANY_SINK)->pointer = unit;
    }
}

static const struct trace_unit_record *unit_in(const struct table *table, uint64_t first,
                                               uint64_t second) {
    const struct table_entry *entry = table_find(table, first, second);
    return entry ? entry->pointer : NULL;
}

const struct trace_unit_record *decode_context_unit_of(const struct decode_context *context,
                                                       const struct fragment_record *fragment,
                                                       unsigned trace_id) {
    const struct trace_unit_record *own = unit_in(&context->units_by_cpu, fragment->cpu, 0);
    if (fragment->format == FRAGMENT_RAW)
        return own || !context->units.count ? own : context->units.items;
    if (own && own->trace_id == trace_id)
        return own;
    const struct trace_unit_record *neighbour =
        own ? unit_in(&context->units_by_id, trace_id, own->sink) : NULL;
    return neighbour ? neighbour : unit_in(&context->units_by_id, trace_id, ANY_SINK);
}

uint64_t decode_context_nanoseconds(const struct decode_context *context, uint64_t ticks) {
    return clock_nanoseconds(&context->clock, ticks);
}

const struct mapping *decode_context_mapping_at(const struct decode_context *context,
                                                const struct space *space, uint64_t address,
                                                uint64_t place) {
    const struct mapping *mapping = space_mapping_at(space, address, place);
    return mapping ? mapping : space_mapping_at(context->tasks.kernel, address, place);
}

bool decode_context_chooses(const struct decode_context *context, const struct thread *thread) {
    const struct options *options = context->options;
    bool is_named = !options->comms.count;
    vec_each (comm, &options->comms)
        is_named |= string_equals(*comm, thread->comm);
    return is_named && id_ranges_choose(&options->pids, thread->pid) &&
           id_ranges_choose(&options->tids, thread->tid);
}
