#include "pipeline/image/find/finder.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/search.h"

static void add_cache(struct finder *finder, const char *folder) {
    if (file_is_directory(folder))
        vec_push(&finder->caches, folder);
}

static bool add_archive_if_present(struct finder *finder, const char *path) {
    if (!file_exists(path))
        return false;
    vec_push(&finder->archives, image_archive_new(path));
    return true;
}

struct finder *finder_new(const struct options *options, const char *origin) {
    struct finder *finder = memory_zeroed(1, sizeof *finder);
    pthread_mutex_init(&finder->lock, NULL);
    finder->options = options;
    finder->origin = origin;
    kernel_files_init(&finder->kernel, origin);
    vec_each (root, &options->symfs) {
        add_cache(finder, *root);
        add_cache(finder, path_below(*root, ".debug"));
        add_cache(finder, path_below(*root, DEBUG_ROOT));
    }
    const char *home = getenv("HOME");
    if (options->buildid_dir)
        add_cache(finder, options->buildid_dir);
    else if (home && *home)
        add_cache(finder, path_below(home, ".debug"));
    add_cache(finder, DEBUG_ROOT);
    vec_each (path, &options->archives)
        vec_push(&finder->archives, image_archive_new(intern(*path)));
    if (!options->archives.count && *origin &&
        !add_archive_if_present(finder, intern_format("%s.tar.bz2", origin)))
        add_archive_if_present(finder, path_below(path_directory(origin), "perf.data.tar.bz2"));
    return finder;
}

void finder_free(struct finder *finder) {
    if (!finder)
        return;
    for (struct table_entry *file = NULL; (file = table_next(&finder->files, file));)
        image_close(file->pointer);
    table_free(&finder->files);
    kernel_files_free(&finder->kernel);
    table_free_pointers(&finder->findings);
    vec_each (archive, &finder->archives)
        image_archive_free(*archive);
    vec_free(&finder->archives);
    vec_free(&finder->caches);
    pthread_mutex_destroy(&finder->lock);
    free(finder);
}

static struct finding find(struct finder *finder, const char *path, const char *build_id) {
    struct finding finding = search_for_code(finder, path, build_id);
    const char *module = string_equals(path, KERNEL_PATH) ? intern("") : kernel_module_name(path);
    return module ? kernel_files_merge(&finder->kernel, finder->options, finding, module, build_id)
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
    const struct image *found = search_for_debug(finder, path, image);
    pthread_mutex_unlock(&finder->lock);
    return found;
}

bool finder_map_text(const struct finder *finder, const char *path, struct bytes *text) {
    vec_each (root, &finder->options->symfs)
        if (file_map(path_below(*root, path), text) ||
            file_map(path_below(*root, path_basename(path)), text))
            return true;
    return *finder->origin &&
           file_map(path_below(path_directory(finder->origin), path_basename(path)), text);
}

static void find_cached_kallsyms(struct finder *finder, const char *id) {
    struct kallsyms *kallsyms = &finder->kernel.kallsyms;
    vec_each (cache, &finder->caches)
        if (kallsyms_read(kallsyms, intern_format("%s/" KERNEL_PATH "/%s/kallsyms", *cache, id)))
            return;
    vec_each (archive, &finder->archives) {
        struct bytes text = image_archive_kallsyms(*archive, id);
        if (text.size) {
            kallsyms_parse(kallsyms, text);
            return;
        }
    }
}

const struct kallsyms *finder_kallsyms(struct finder *finder, const char *build_id) {
    pthread_mutex_lock(&finder->lock);
    const struct kallsyms *kallsyms = kernel_files_kallsyms(&finder->kernel, finder->options);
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
    vec_each (archive, &finder->archives)
        if (image_archive_complaint(*archive))
            return image_archive_complaint(*archive);
    return NULL;
}
