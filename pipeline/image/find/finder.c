#include "pipeline/image/find/finder.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/kernel_files.h"
#include "pipeline/image/find/search.h"
#include "pipeline/image/find/this_machine.h"

#include <pthread.h>

struct finder {
    pthread_mutex_t lock;
    struct search_path search_path;
    struct kernel_files kernel;
    struct table findings; /* path, build ID → finding */
    bool may_read_running_kernel;
    const char *kernel_symbol; /* and where it was in the recorded boot, or 0 */
    uint64_t kernel_address;
};

struct finder *finder_new(const struct options *options, const char *origin) {
    struct finder *finder = memory_zeroed(1, sizeof *finder);
    pthread_mutex_init(&finder->lock, NULL);
    search_path_init(&finder->search_path, options, origin);
    kernel_files_init(&finder->kernel, origin);
    return finder;
}

void finder_free(struct finder *finder) {
    if (!finder)
        return;
    kernel_files_free(&finder->kernel);
    search_path_free(&finder->search_path);
    table_free_pointers(&finder->findings);
    pthread_mutex_destroy(&finder->lock);
    free(finder);
}

static struct finding find(struct finder *finder, const char *path, const char *build_id) {
    struct finding finding = search_for_code(&finder->search_path, path, build_id);
    const char *module = string_equals(path, KERNEL_PATH) ? intern("") : kernel_module_name(path);
    return module ? kernel_files_merge(&finder->kernel, &finder->search_path, finding, module,
                                       build_id)
                  : finding;
}

struct finding finder_find(struct finder *finder, const char *path, const char *build_id) {
    pthread_mutex_lock(&finder->lock);
    struct table_entry *entry = table_at(&finder->findings, table_key(path), table_key(build_id));
    if (!entry->pointer) {
        struct finding found = find(finder, path, build_id);
        entry->pointer = memory_copy(&found, sizeof found);
    }
    struct finding finding = *(struct finding *)entry->pointer;
    pthread_mutex_unlock(&finder->lock);
    return finding;
}

const struct image *finder_find_debug(struct finder *finder, const char *path,
                                      const struct image *image) {
    pthread_mutex_lock(&finder->lock);
    const struct image *found = search_for_debug(&finder->search_path, path, image);
    pthread_mutex_unlock(&finder->lock);
    return found;
}

const struct image *finder_find_debug_file(struct finder *finder, const char *path,
                                           const struct image *image) {
    pthread_mutex_lock(&finder->lock);
    const struct image *found = search_for_debug_file(&finder->search_path, path, image);
    pthread_mutex_unlock(&finder->lock);
    return found;
}

void finder_set_recording(struct finder *finder, const char *id) {
    finder->search_path.recording = id;
}

struct side_file finder_find_side_file(struct finder *finder, const char *path, bool is_local) {
    pthread_mutex_lock(&finder->lock);
    struct side_file file = search_path_side_file(&finder->search_path, path, is_local);
    pthread_mutex_unlock(&finder->lock);
    return file;
}

const char *finder_only_vdso(struct finder *finder, uint16_t machine) {
    pthread_mutex_lock(&finder->lock);
    const char *id = search_path_only_vdso(&finder->search_path, machine);
    pthread_mutex_unlock(&finder->lock);
    return id;
}

void finder_allow_running_kernel(struct finder *finder, const char *symbol, uint64_t address) {
    finder->may_read_running_kernel = true;
    finder->kernel_symbol = symbol;
    finder->kernel_address = address;
}

/* A copied recording's date proves little, so the kernel must also lie where it did. */
static bool find_running_kallsyms(struct finder *finder) {
    struct kernel_files *kernel = &finder->kernel;
    if (!finder->may_read_running_kernel)
        return false;
    finder->may_read_running_kernel = false;
    if (!kernel_files_read_kallsyms(kernel, &finder->search_path, KALLSYMS_PATH))
        return false;
    return !finder->kernel_address ||
           kallsyms_address_of(&kernel->kallsyms, intern(""), finder->kernel_symbol) ==
               finder->kernel_address ||
           kernel_files_take_kallsyms(kernel, (struct bytes){0});
}

static bool find_filed_kallsyms(struct finder *finder, const char *id) {
    struct search_path *search_path = &finder->search_path;
    struct kernel_files *kernel = &finder->kernel;
    for (size_t i = 0; search_path->recording && i < search_path->archives.count; i++)
        if (kernel_files_take_kallsyms(kernel,
                                       image_archive_file(search_path->archives.items[i],
                                                          search_path->recording, KALLSYMS_PATH)))
            return true;
    if (!build_id_is_valid(id))
        return false;
    vec_each (cache, &search_path->caches)
        if (kernel_files_read_kallsyms(kernel, search_path,
                                       intern_format("%s/" KERNEL_PATH "/%s/kallsyms", *cache, id)))
            return true;
    vec_each (archive, &search_path->archives)
        if (kernel_files_take_kallsyms(kernel, image_archive_kallsyms(*archive, id)))
            return true;
    return false;
}

const struct kallsyms *finder_kallsyms(struct finder *finder, const char *build_id) {
    pthread_mutex_lock(&finder->lock);
    const struct kallsyms *kallsyms = kernel_files_kallsyms(&finder->kernel, &finder->search_path);
    if (!kallsyms->count && !find_running_kallsyms(finder) && build_id)
        find_filed_kallsyms(finder, build_id);
    pthread_mutex_unlock(&finder->lock);
    return kallsyms;
}

struct bytes finder_kallsyms_text(const struct finder *finder) {
    return finder->kernel.kallsyms_text;
}

bool finder_has_kcore(const struct finder *finder) {
    return finder->kernel.core_path;
}

void finder_refuse_kcore(struct finder *finder, const char *cause) {
    kernel_files_refuse_core(&finder->kernel, cause);
}

const char *finder_kcore_refusal(const struct finder *finder) {
    return finder->kernel.refusal;
}

const char *finder_complaint(const struct finder *finder) {
    /* Those that the user named come first. */
    for (size_t i = 0; i < finder->search_path.options->archives.count; i++)
        image_archive_check(finder->search_path.archives.items[i]);
    vec_each (archive, &finder->search_path.archives)
        if (image_archive_complaint(*archive))
            return image_archive_complaint(*archive);
    return NULL;
}

bool finder_take_complaint(struct finder *finder, struct complaint *complaint) {
    bool has_one = finder->search_path.complaints.count;
    if (has_one)
        *complaint = finder->search_path.complaints.items[--finder->search_path.complaints.count];
    return has_one;
}
