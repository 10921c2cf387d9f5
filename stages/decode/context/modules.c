#include "stages/decode/context/modules.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <elf.h>
#include <inttypes.h>

struct module *modules_named(struct modules *modules, const char *path, const char *build_id) {
    path = intern(path);
    build_id = intern(build_id);
    struct table_entry *entry = table_find(&modules->by_name, table_key(path), table_key(build_id));
    if (entry)
        return entry->pointer;
    struct module *module = memory_copy(&(struct module){path, build_id}, sizeof *module);
    table_at(&modules->by_name, table_key(path), table_key(build_id))->pointer = module;
    return module;
}

void modules_init(struct modules *modules, const struct options *options, const char *origin) {
    *modules =
        (struct modules){.finder = finder_new(options, origin), .lock = PTHREAD_MUTEX_INITIALIZER};
    modules->unmapped = modules_named(modules, UNMAPPED_PATH, "");
    modules->remapped = modules_named(modules, "[remapped]", "");
    modules->unmapped->is_anonymous = modules->remapped->is_anonymous = true;
    modules->kernel =
        (struct kernel){modules->finder, &modules_named(modules, KERNEL_PATH, "")->given};
}

void modules_free(struct modules *modules) {
    for (struct table_entry *entry = NULL; (entry = table_next(&modules->by_name, entry));) {
        struct module *module = entry->pointer;
        vec_free(&module->code);
        vec_free(&module->doubtful);
        vec_free(&module->given);
        vec_free(&module->names);
    }
    table_free_pointers(&modules->by_name);
    table_free(&modules->jit_maps);
    vec_free(&modules->kernel.pokes);
    finder_free(modules->finder);
}

static bool is_anonymous(const char *path) {
    static const char *const names[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                        "[stack", "[anon",     "/memfd:",        "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_starts_with(path, names[i]))
            return true;
    return !*path;
}

/* NULL unless the user has supplied the process's perf-PID.map. */
static struct module *jit_module(struct modules *modules, uint64_t pid) {
    const struct table_entry *known = table_find(&modules->jit_maps, pid, 0);
    if (known)
        return known->pointer;
    const char *path = intern_format("/tmp/perf-%" PRIu64 ".map", pid);
    struct module *module = NULL;
    struct bytes text;
    if (finder_map_text(modules->finder, path, &text)) {
        module = modules_named(modules, path, "");
        names_add_jit_map(&module->given, text);
        file_unmap(text);
    }
    table_at(&modules->jit_maps, pid, 0)->pointer = module;
    return module;
}

struct module *modules_add(struct modules *modules, const struct map_record *map) {
    bool is_kernel_image = string_starts_with(map->path, KERNEL_PATH),
         is_memory = is_anonymous(map->path);
    if (is_kernel_image)
        kernel_note_map(&modules->kernel, map);
    struct module *module = is_memory && map->executable ? jit_module(modules, map->pid) : NULL;
    if (!module)
        module = modules_named(modules, is_kernel_image ? KERNEL_PATH : map->path, map->build_id);
    module->is_anonymous |= is_memory;
    module->is_kernel |= map->pid == NO_ID && (is_kernel_image || kernel_module_name(map->path));
    return module;
}

static void add_spans(struct modules *modules, struct module *module, const struct image *image) {
    bool is_kernel_image = module->is_kernel && string_equals(module->path, KERNEL_PATH);
    uint64_t slide = 0;
    if (is_kernel_image && !kernel_slide(&modules->kernel, image, &slide))
        return;
    /* The maps of the kernel and its modules are of memory, not of a file. */
    vec_each (segment, &image->segments)
        if (segment->executable && segment->size)
            vec_push(
                &module->code,
                (struct code_span){segment->address,
                                   module->is_kernel ? segment->address + slide : segment->offset,
                                   bytes_slice(image->content, segment->offset, segment->size)});
    if (module->is_kernel && modules->has_trace)
        kernel_find_doubts(&modules->kernel, module, slide);
}

static void add_names(struct modules *modules, struct module *module) {
    const struct table_entry *entry =
        table_find(&modules->by_name, table_key(module->path), table_key(intern("")));
    if (entry)
        vec_each (name, &((const struct module *)entry->pointer)->given)
            vec_push(&module->names, *name);
    bool is_memory = module->is_anonymous || string_equals(module->path, KERNEL_PATH) ||
                     string_equals(module->path, KERNEL_EXTENSION_PATH);
    module->has_names_by_offset = module->names.count && !is_memory;
    if (module->is_kernel && !module->names.count)
        kernel_add_names(&modules->kernel, module);
    names_index(&module->names);
}

static void find_code(struct modules *modules, struct module *module) {
    if (module->is_anonymous)
        module->finding.identity = image_identity_of_absent(module->path, module->build_id);
    else
        module->finding = finder_find(modules->finder, module->path, module->build_id);
    if (module->finding.image)
        add_spans(modules, module, module->finding.image);
    else
        add_names(modules, module);
}

void modules_load(struct modules *modules, struct module *module) {
    if (atomic_load_explicit(&module->is_loaded, memory_order_acquire))
        return;
    pthread_mutex_lock(&modules->lock);
    if (!module->is_loaded)
        find_code(modules, module);
    atomic_store_explicit(&module->is_loaded, true, memory_order_release);
    pthread_mutex_unlock(&modules->lock);
}

struct location modules_locate(struct modules *modules, const struct mapping *mapping,
                               uint64_t address) {
    struct module *module = mapping ? mapping->module : modules->unmapped;
    modules_load(modules, module);
    uint64_t offset = mapping ? address - mapping->start + mapping->offset : 0;
    vec_each (span, &module->code)
        if (offset - span->offset < span->bytes.size)
            return (struct location){module, offset - span->offset + span->address, true};
    return (struct location){module, module->has_names_by_offset ? offset : address, false};
}

struct bytes module_code_at(const struct module *module, uint64_t address) {
    vec_each (span, &module->code)
        if (address - span->address < span->bytes.size)
            return bytes_slice(span->bytes, address - span->address, UINT64_MAX);
    return (struct bytes){0};
}

uint32_t location_copy_code(struct location location, uint8_t *buffer, uint32_t size) {
    struct bytes code = bytes_slice(module_code_at(location.module, location.address), 0, size);
    if (!location.is_in_file || !code.size)
        return 0;
    memcpy(buffer, code.data, code.size);
    return (uint32_t)code.size;
}

void modules_describe(struct modules *modules, struct module *module, bool with_location,
                      struct profile *out) {
    if (module->is_described)
        return;
    module->is_described = true;
    modules_load(modules, module);
    const struct finding *finding = &module->finding;
    const struct image *image = finding->image;
    const char *location = image ? image->location : finding->refused;
    profile_add(out, image, finding->identity, module->path, module->build_id,
                module->is_withdrawn  ? IMAGE_WITHDRAWN
                : module->names.count ? IMAGE_NAMES_ONLY
                                      : finding->status,
                module->is_kernel, .detail = module->names.count ? DETAIL_SYMBOLS : DETAIL_NONE,
                .found_at = with_location ? location : NULL,
                .is_from_kcore = image && image->is_from_kcore,
                .ran_as_32_bit = module->ran_as_32_bit);
    if (image && modules->has_trace)
        vec_each (segment, &image->segments)
            if (segment->executable)
                profile_add(out, segment, finding->identity, segment->address, segment->offset,
                            segment->size);
    /* Otherwise the refusal is told with what it cost. */
    if (finding->refused && (image || module->names.count))
        module_report_refusal(module, out);
}

const char *modules_publish(struct modules *modules, struct location location, bool is_data,
                            struct profile *out) {
    const char *identity = location.module->finding.identity;
    const struct name *name = is_data ? NULL : names_at(&location.module->names, location.address);
    modules_describe(modules, location.module, false, out);
    if (location.is_in_file)
        profile_add(out, spot, location.module->finding.identity, location.address, is_data);
    else if (name)
        profile_add(out, function, identity, name->start, name->size, name->text, name->text);
    return location.module->finding.identity;
}

bool location_is_known(struct location location) {
    return location.is_in_file || names_at(&location.module->names, location.address);
}
