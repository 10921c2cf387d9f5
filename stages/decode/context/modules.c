#include "stages/decode/context/modules.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/this_machine.h"
#include "pipeline/image/jitdump.h"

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
        (struct modules){options, finder_new(options, origin), .lock = PTHREAD_MUTEX_INITIALIZER};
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

void modules_note_recording(struct modules *modules, const struct recording_record *recording) {
    const char *name = recording->architecture;
    modules->machine = string_equals(name, "aarch64") || string_equals(name, "arm64") ? EM_AARCH64
                       : string_starts_with(name, "arm")                              ? EM_ARM
                       : string_equals(name, "x86_64")                                ? EM_X86_64
                                                                                      : EM_NONE;
    finder_set_recording(modules->finder, recording->id);
}

/* NULL unless the process's perf-PID.map is at hand. */
static struct module *jit_module(struct modules *modules, const struct map_record *map) {
    const struct table_entry *known = table_find(&modules->jit_maps, map->pid, 0);
    if (known)
        return known->pointer;
    const char *path = intern_format(PERF_MAP_PATH, map->pid);
    struct side_file file =
        finder_find_side_file(modules->finder, path, this_machine_is_in_boot(map->boot));
    struct module *module = file.content.size ? modules_named(modules, path, "") : NULL;
    if (module) {
        module->finding.file = file.content;
        if (!names_add_jit_map(&module->given, file.content))
            module->finding.obstacle = intern_format(
                memchr(file.content.data, 0, file.content.size)
                    ? "%s is no perf map: it is binary, or UTF-16 with no byte-order mark."
                    : "%s has lines that are not START SIZE NAME, with both numbers in hex.",
                file.location);
    }
    table_at(&modules->jit_maps, map->pid, 0)->pointer = module;
    return module;
}

static void note_kernel(struct modules *modules, struct map_record map) {
    modules->has_kernel_map = true;
    if (this_machine_is_in_boot(map.boot))
        finder_allow_running_kernel(modules->finder, map.path + strlen(KERNEL_PATH), map.offset);
    map.build_id = *map.build_id ? map.build_id : intern(map.presumed_id);
    kernel_note_map(&modules->kernel, &map);
}

/* Files that differ are modules apart, even where the recording has no build IDs for them. */
static struct module *file_module(struct modules *modules, const char *path,
                                  const struct map_record *map) {
    const char *presumed = *map->build_id ? NULL : intern(map->presumed_id);
    bool is_presumed = presumed && *presumed,
         is_shared = !is_presumed && map->doubt == MAP_PATH_SHARED;
    struct module *module = modules_named(modules, path,
                                          is_presumed ? intern_format("presumed %s", presumed)
                                          : is_shared ? "shared"
                                                      : map->build_id);
    module->build_id = intern(map->build_id);
    module->presumed_id = is_presumed ? presumed : NULL;
    module->is_jitdump = is_presumed && jitdump_is_named(path_before_deletion(path));
    if (!is_presumed && map->doubt)
        module->doubt = is_shared ? MAP_PATH_SHARED : MAP_FILE_CHANGED;
    return module;
}

struct module *modules_add(struct modules *modules, const struct map_record *map) {
    bool is_kernel_image = string_starts_with(map->path, KERNEL_PATH),
         is_memory = path_is_anonymous(map->path);
    if (is_kernel_image)
        note_kernel(modules, *map);
    struct module *module = is_memory && map->executable ? jit_module(modules, map) : NULL;
    if (!module)
        module = file_module(modules, is_kernel_image ? KERNEL_PATH : map->path, map);
    if (is_kernel_image && map->pid == NO_ID)
        modules->kernel.module = module;
    module->is_anonymous |= is_memory;
    module->is_kernel |= map->pid == NO_ID && (is_kernel_image || kernel_module_name(map->path));
    module->is_32_bit |= map->start <= UINT32_MAX;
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

static struct finding find_file(struct modules *modules, const struct module *module) {
    struct finder *finder = modules->finder;
    const char *presumed = module->presumed_id;
    struct finding finding =
        finder_find(finder, module->path, presumed ? presumed : module->build_id);
    /* The vdso is no file, so a perf that writes build IDs only into maps has none for it. */
    if (!finding.image && !presumed && !*module->build_id &&
        string_equals(module->path, VDSO_PATH)) {
        bool is_arm = module->is_32_bit && modules->machine == EM_AARCH64;
        presumed = finder_only_vdso(finder, is_arm ? EM_ARM : modules->machine);
        finding = finder_find(finder, module->path, presumed);
    }
    if (presumed && finding.image && !finding.image->is_from_kcore)
        finding.status = IMAGE_UNVERIFIED;
    if (presumed && !finding.image)
        finding.identity = image_identity_of_absent(module->path, module->build_id);
    return finding;
}

static void find_code(struct modules *modules, struct module *module) {
    if (module->is_anonymous || module->doubt == MAP_PATH_SHARED)
        module->finding.identity = image_identity_of_absent(module->path, module->build_id);
    else
        module->finding = find_file(modules, module);
    if (module->finding.image)
        add_spans(modules, module, module->finding.image);
    else if (module->doubt != MAP_PATH_SHARED)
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

/* The address in the kernel's image of one in KPTI's trampoline, or 0. */
static uint64_t unalias(struct modules *modules, const struct mapping *mapping, uint64_t address) {
    struct kernel *kernel = &modules->kernel;
    if ((mapping && mapping->module != kernel->module) || !kernel_may_alias(kernel, address))
        return 0;
    modules_load(modules, kernel->module);
    return kernel_unalias(kernel, address);
}

struct location modules_locate(struct modules *modules, const struct mapping *mapping,
                               uint64_t address) {
    struct module *module = mapping ? mapping->module : modules->unmapped;
    modules_load(modules, module);
    uint64_t offset = mapping ? address - mapping->start + mapping->offset : 0;
    vec_each (span, &module->code)
        if (offset - span->offset < span->bytes.size)
            return (struct location){module, offset - span->offset + span->address, true};
    uint64_t own = unalias(modules, mapping, address);
    if (own)
        return (struct location){modules->kernel.module, own, true};
    return (struct location){module, module->has_names_by_offset ? offset : address, false};
}

/* The function of a jitdump that holds `address`; or else one of no size. */
static struct symbol jit_function_at(const struct module *module, uint64_t address) {
    const struct symbols *functions = &module->finding.image->given_symbols;
    size_t count = vec_rank(functions, address, address);
    return count && address - functions->items[count - 1].address < functions->items[count - 1].size
               ? functions->items[count - 1]
               : (struct symbol){address};
}

struct bytes module_code_at(const struct module *module, uint64_t address) {
    uint64_t most = UINT64_MAX;
    if (module->is_jitdump && module->code.count) {
        struct symbol function = jit_function_at(module, address);
        most = function.address + function.size - address;
    }
    vec_each (span, &module->code)
        if (address - span->address < span->bytes.size)
            return bytes_slice(span->bytes, address - span->address, most);
    return (struct bytes){0};
}

bool module_is_near(const struct module *module, uint64_t from, uint64_t to) {
    if (!module->is_jitdump)
        return module_code_at(module, to).size;
    struct symbol function = jit_function_at(module, from);
    return to - function.address < function.size;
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
    if (image)
        vec_each (segment, &image->segments)
            if (segment->executable)
                profile_add(out, segment, finding->identity, segment->address, segment->offset,
                            segment->size);
    /* Otherwise the refusal is told with what it cost. */
    if (finding->refused && (image || module->names.count))
        module_report_refusal(module, out);
    /* A survey counts no losses, which is where the cause is told otherwise. */
    if (with_location && !image && (finding->obstacle || module->doubt))
        module_report_absence(modules, module,
                              modules->has_trace ? ABSENT_FOR_TRACE : ABSENT_FOR_SAMPLES, 0, out);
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
