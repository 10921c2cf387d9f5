#include "pipeline/image/find/finder.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/kernel_files.h"
#include "pipeline/image/find/search.h"

#include <pthread.h>

struct finder {
    pthread_mutex_t lock;
    struct search_path search_path;
    struct kernel_files kernel;
    struct table findings; /* path, build ID → finding */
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
    return module ? kernel_files_merge(&finder->kernel, finder->search_path.options, finding,
                                       module, build_id)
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

bool finder_map_text(const struct finder *finder, const char *path, struct bytes *text) {
    vec_each (root, &finder->search_path.options->symfs)
        if (file_map(path_below(*root, path), text) ||
            file_map(path_below(*root, path_basename(path)), text))
            return true;
    return *finder->search_path.origin &&
           file_map(path_below(path_directory(finder->search_path.origin), path_basename(path)),
                    text);
}

static void find_cached_kallsyms(struct finder *finder, const char *id) {
    struct kallsyms *kallsyms = &finder->kernel.kallsyms;
    vec_each (cache, &finder->search_path.caches)
        if (kallsyms_read(kallsyms, intern_format("%s/" KERNEL_PATH "/%s/kallsyms", *cache, id)))
            return;
    vec_each (archive, &finder->search_path.archives) {
        struct bytes text = image_archive_kallsyms(*archive, id);
        if (text.size) {
            kallsyms_parse(kallsyms, text);
            return;
        }
    }
}

const struct kallsyms *finder_kallsyms(struct finder *finder, const char *build_id) {
    pthread_mutex_lock(&finder->lock);
    const struct kallsyms *kallsyms =
        kernel_files_kallsyms(&finder->kernel, finder->search_path.options);
    if (!kallsyms->text && build_id && build_id_is_valid(build_id))
        find_cached_kallsyms(finder, build_id);
    pthread_mutex_unlock(&finder->lock);
    return kallsyms;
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
    vec_each (archive, &finder->search_path.archives)
        if (image_archive_complaint(*archive))
            return image_archive_complaint(*archive);
    return NULL;
}
