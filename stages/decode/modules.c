#include "stages/decode/modules.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

static struct module *module_named(struct modules *modules, const char *path,
                                   const char *build_id) {
    struct table_entry *entry = table_at(&modules->by_name, table_key(path), table_key(build_id));
    if (!entry->pointer)
        entry->pointer = memory_copy(&(struct module){path, build_id}, sizeof(struct module));
    return entry->pointer;
}

void modules_init(struct modules *modules, const struct options *options, const char *origin) {
    *modules =
        (struct modules){.finder = finder_new(options, origin), .lock = PTHREAD_MUTEX_INITIALIZER};
    modules->unmapped = module_named(modules, intern("[unknown]"), intern(""));
    modules->remapped = module_named(modules, intern("[remapped]"), intern(""));
}

void modules_free(struct modules *modules) {
    for (struct table_entry *entry = NULL; (entry = table_next(&modules->by_name, entry));)
        vec_free(&((struct module *)entry->pointer)->code);
    table_free_pointers(&modules->by_name);
    finder_free(modules->finder);
}

struct module *modules_add(struct modules *modules, const struct map_record *map) {
    const char *path = string_starts_with(map->path, KERNEL_PATH) ? intern(KERNEL_PATH) : map->path;
    struct module *module = module_named(modules, path, map->build_id);
    module->is_kernel |= map->pid == NO_ID;
    return module;
}

static bool is_anonymous(const char *path) {
    static const char *const names[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                        "[stack", "[anon",     "/memfd:",        "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_starts_with(path, names[i]))
            return true;
    return !*path;
}

static void find_code(struct modules *modules, struct module *module) {
    if (module == modules->unmapped || module == modules->remapped || is_anonymous(module->path)) {
        module->finding.identity = image_identity_of_absent(module->path, module->build_id);
        return;
    }
    module->finding = finder_find(modules->finder, module->path, module->build_id);
    const struct image *image = module->finding.image;
    if (image)
        vec_each (segment, &image->segments)
            if (segment->executable && segment->size)
                vec_push(&module->code,
                         (struct code_span){
                             segment->address, segment->offset,
                             bytes_slice(image->content, segment->offset, segment->size)});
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
    return (struct location){module, address, false};
}

struct bytes module_code_at(const struct module *module, uint64_t address) {
    vec_each (span, &module->code)
        if (address - span->address < span->bytes.size)
            return bytes_slice(span->bytes, address - span->address, UINT64_MAX);
    return (struct bytes){0};
}

void modules_describe(struct modules *modules, struct module *module, bool with_location,
                      struct profile *out) {
    if (module->is_described)
        return;
    module->is_described = true;
    modules_load(modules, module);
    const struct finding *finding = &module->finding;
    const char *location = finding->image ? finding->image->location : finding->refused;
    profile_add(out, image, finding->identity, module->path, module->build_id,
                module->is_withdrawn ? IMAGE_WITHDRAWN : finding->status, module->is_kernel,
                .found_at = with_location ? location : NULL);
}

const char *modules_publish(struct modules *modules, struct location location, bool is_data,
                            struct profile *out) {
    modules_describe(modules, location.module, false, out);
    if (location.is_in_file)
        profile_add(out, spot, location.module->finding.identity, location.address, is_data);
    return location.module->finding.identity;
}

bool location_is_known(struct location location) {
    return location.is_in_file;
}

void module_report_absence(const struct modules *modules, const struct module *module,
                           const char *unit, uint64_t count, struct profile *out) {
    struct problem_record problem = {
        .kind = "missing-image", .image_path = module->path, .unit = unit, .count = count};
    if (module == modules->remapped) {
        problem.kind = "remap-doubt";
        problem.message = "Two files were mapped at one address while a piece of trace was "
                          "recorded, and nothing says which of them ran when.";
        problem.remedy = "Record per CPU with timestamps (cs_etm/timestamp/), or start tracing "
                         "after the exec or dlopen.";
    } else if (module == modules->unmapped) {
        problem.message = "Code ran at addresses that no map in the recording covers.";
        problem.remedy =
            "Start the program under perf record, so that all of its maps are recorded.";
    } else if (is_anonymous(module->path)) {
        problem.message =
            "Code ran in memory that no file backs, as code from a JIT compiler does.";
        problem.remedy = "Run the program with its JIT compiler off, or leave that code out with "
                         "perf record --filter.";
    } else if (module->finding.status == IMAGE_WRONG) {
        problem.kind = "wrong-image";
        problem.message = intern_format("The copy of %s at hand is not the one that ran: its build "
                                        "ID is not %s. It was not used.",
                                        module->path, module->build_id);
        problem.remedy = "Pass the very binary that ran: run `perf archive` on the recording "
                         "machine and give the result to --archive, or put the file under --symfs.";
    } else if (module->finding.image) {
        problem.message = intern_format(
            "Code ran in the map of %s, outside the code that the file holds.", module->path);
        problem.remedy = "Pass the whole binary that ran, not a debug file or a part of it.";
    } else {
        problem.message =
            intern_format("%s was not found%s%s.", module->path,
                          *module->build_id ? " with build ID " : "", module->build_id);
        problem.remedy =
            module->is_kernel
                ? "Record with `perf record --kcore`, and pass the kernel that ran to --vmlinux."
                : "Pass a copy of the recording machine's files to --symfs, or the result of `perf "
                  "archive` to --archive.";
    }
    profile_put(out, RECORD_PROBLEM, &problem);
}
