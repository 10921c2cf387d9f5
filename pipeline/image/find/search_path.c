#include "pipeline/image/find/search_path.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <glob.h>

static void add_cache(struct search_path *search_path, const char *folder) {
    if (file_is_directory(folder))
        vec_push(&search_path->caches, folder);
}

static bool add_archive_if_present(struct search_path *search_path, const char *path) {
    if (!file_exists(path))
        return false;
    vec_push(&search_path->archives, image_archive_open(path));
    return true;
}

static void add_archives(struct search_path *search_path) {
    const char *origin = search_path->origin, *name = path_basename(origin);
    vec_each (path, &search_path->options->archives)
        vec_push(&search_path->archives, image_archive_open(intern(*path)));
    if (!search_path->archives.count && *origin &&
        !add_archive_if_present(search_path, intern_format("%s.tar.bz2", origin)))
        add_archive_if_present(search_path,
                               path_below(path_directory(origin), "perf.data.tar.bz2"));
    /* The recording may have come out of an archive that has its files too. */
    if (file_is_regular(origin) &&
        (strstr(name, ".tar") || string_ends_with(name, ".tgz") || string_ends_with(name, ".zip")))
        add_archive_if_present(search_path, intern(origin));
}

void search_path_init(struct search_path *search_path, const struct options *options,
                      const char *origin) {
    *search_path = (struct search_path){options, origin};
    vec_each (root, &options->symfs) {
        add_cache(search_path, *root);
        add_cache(search_path, path_below(*root, ".debug"));
        add_cache(search_path, path_below(*root, DEBUG_ROOT));
    }
    if (options->buildid_dir)
        add_cache(search_path, options->buildid_dir);
    search_path->given_caches = search_path->caches.count;
    const char *home = getenv("HOME");
    if (!options->buildid_dir && home && *home)
        add_cache(search_path, path_below(home, ".debug"));
    add_cache(search_path, DEBUG_ROOT);
    add_archives(search_path);
}

void search_path_free(struct search_path *search_path) {
    shelf_free(&search_path->shelf);
    vec_each (archive, &search_path->archives)
        image_archive_close(*archive);
    vec_free(&search_path->archives);
    vec_free(&search_path->caches);
    vec_free(&search_path->complaints);
}

void search_path_put_complaint(struct search_path *search_path, struct complaint complaint) {
    vec_push(&search_path->complaints, complaint);
}

/* True once the search is over: a later place does not stand in for a file that cannot be read. */
static bool try_side_file(struct search_path *search_path, const char *path, const char *location,
                          struct side_file *found) {
    const struct shelved *file = shelf_open(&search_path->shelf, location);
    if (file->failure)
        search_path_complain(search_path, CAUSE_UNUSABLE_NAMES,
                             intern_format("%s %s.", location, file->failure),
                             "Copy the file again, and make it readable.", .image_path = path);
    *found = (struct side_file){file->content, location};
    return file->failure || file->content.size;
}

struct side_file search_path_side_file(struct search_path *search_path, const char *path,
                                       bool is_local) {
    const char *name = path_basename(path), *origin = search_path->origin;
    struct side_file found = {0};
    vec_each (root, &search_path->options->symfs)
        if (try_side_file(search_path, path, path_below(*root, path), &found) ||
            try_side_file(search_path, path, path_below(*root, name), &found))
            return found;
    if (is_local && try_side_file(search_path, path, intern(path), &found))
        return found;
    const char *beside = path_below(path_directory(origin), name);
    if (*origin && try_side_file(search_path, path, beside, &found))
        return found;
    for (size_t i = 0; search_path->recording && i < search_path->archives.count; i++) {
        found.content =
            image_archive_file(search_path->archives.items[i], search_path->recording, path);
        if (found.content.size)
            return (struct side_file){found.content, intern_format("the archived %s", name)};
    }
    return (struct side_file){0};
}

static void count_vdso(struct table *ids, const struct image *image, uint16_t machine) {
    if (image && image->machine == machine && *image->build_id)
        table_at(ids, table_key(image->build_id), 0);
}

const char *search_path_only_vdso(struct search_path *search_path, uint16_t machine) {
    static const char *const patterns[] = {".build-id/*/*/vdso", "\\[vdso\\]/*/vdso"};
    struct table ids = {0};
    for (size_t i = 0; i < search_path->given_caches * COUNT_OF(patterns); i++) {
        struct text pattern = {0};
        for (const char *at = search_path->caches.items[i / COUNT_OF(patterns)]; *at; at++)
            text_format(&pattern, *at == '/' ? "%c" : "\\%c", *at);
        text_format(&pattern, "/%s", patterns[i % COUNT_OF(patterns)]);
        glob_t paths = {0};
        glob(text_string(&pattern), 0, NULL, &paths);
        for (size_t j = 0; j < paths.gl_pathc; j++)
            count_vdso(&ids, shelf_open(&search_path->shelf, intern(paths.gl_pathv[j]))->image,
                       machine);
        globfree(&paths);
        text_free(&pattern);
    }
    vec_each (archive, &search_path->archives) {
        const struct image *image;
        for (size_t i = 0; (image = image_archive_vdso(*archive, i)); i++)
            count_vdso(&ids, image, machine);
    }
    const char *id = ids.count == 1 ? table_pointer(table_next(&ids, NULL)->first) : intern("");
    table_free(&ids);
    return id;
}
