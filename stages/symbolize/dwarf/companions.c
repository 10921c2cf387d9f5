#include "stages/symbolize/dwarf/companions.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/find/servers.h"

static void add_path(struct words *paths, const char *path) {
    vec_each (known, paths)
        if (*known == path)
            return;
    vec_push(paths, path);
}

/* For a path of the machine that built or ran the image. */
static void add_foreign_path(struct words *paths, const struct companions *companions,
                             const char *path) {
    vec_each (root, &companions->request->sources->options->symfs) {
        add_path(paths, path_below(*root, path));
        add_path(paths, path_below(*root, path_basename(path)));
    }
    add_path(paths, path);
}

/* The cache must know of each, whether or not it is there. */
static const char *noted(const struct companions *companions, const char *path) {
    sources_note_debug_file(companions->request->sources, path);
    return path;
}

static void add_beside(struct words *paths, const char *location, const char *name) {
    if (!location)
        return;
    const char *folder = path_directory(path_absolute(location));
    if (name[0] != '/')
        add_path(paths, intern_format("%s/%s", folder, name));
    add_path(paths, intern_format("%s/%s", folder, path_basename(name)));
}

/* A relative `name` starts from `folder`, which may be empty. */
static struct words places_of(const struct companions *companions, const char *folder,
                              const char *name) {
    struct words paths = {0};
    add_beside(&paths, companions->image->location, name);
    add_beside(&paths, companions->request->location, name);
    add_foreign_path(&paths, companions,
                     name[0] == '/' || !*folder ? name : intern_format("%s/%s", folder, name));
    return paths;
}

/* What a file says of its supplement, or a supplement of itself. */
struct supplement_link {
    const char *name; /* NULL if there is no link */
    const char *id;
    bool is_own;
};

static struct supplement_link link_of(const struct image *image) {
    const struct section *gnu = image_section(image, ".gnu_debugaltlink");
    struct debug_section standard = debug_section_find(image, ".debug_sup"); /* DWARF 5, 7.3.6 */
    struct cursor rest = cursor_over(gnu ? gnu->content : debug_section_load(&standard));
    struct supplement_link link = {0};
    if (rest.left) {
        cursor_take(&rest, gnu ? 0 : 2); /* version */
        link.is_own = !gnu && cursor_u8(&rest);
        link.name = intern_bytes(cursor_string(&rest));
        link.id = intern_hex(cursor_take(&rest, gnu ? rest.left : cursor_varint(&rest)));
    }
    debug_section_free(&standard);
    return link;
}

static bool has_id(const struct image *image, const char *id) {
    struct supplement_link link = link_of(image);
    return (link.is_own ? link.id : image->build_id) == id;
}

static void fetch_supplement(struct companions *companions, const char *id) {
    const char *path = servers_find_debug(id);
    struct image *found = path ? image_open(path) : NULL;
    if (found && has_id(found, id)) {
        companions->supplement_image = found;
        return;
    }
    image_close(found);
    companions->request->sources->awaits_debug_file = servers_are_named();
}

const char *companions_open(struct companions *companions, const struct image *image,
                            const struct debug_request *request) {
    *companions = (struct companions){request, image};
    struct supplement_link link = link_of(image);
    if (!link.name || link.is_own)
        return NULL;
    struct words paths =
        places_of(companions, request->recorded_path ? path_directory(request->recorded_path) : "",
                  link.name);
    if (*link.id)
        add_foreign_path(
            &paths, companions,
            intern_format("/usr/lib/debug/.build-id/%.2s/%s.debug", link.id, link.id + 2));
    vec_each (path, &paths) {
        struct image *found =
            companions->supplement_image ? NULL : image_open(noted(companions, *path));
        if (found && has_id(found, link.id))
            companions->supplement_image = found;
        else
            image_close(found);
    }
    vec_free(&paths);
    if (!companions->supplement_image)
        fetch_supplement(companions, link.id);
    return companions->supplement_image ? NULL : link.name;
}

void companions_open_package(struct companions *companions, size_t jobs, struct reading *reading) {
    const struct debug_request *request = companions->request;
    struct words paths = {0}, real_paths = {0};
    add_path(&paths, intern_format("%s.dwp", companions->image->location));
    if (request->location)
        add_path(&paths, intern_format("%s.dwp", path_absolute(request->location)));
    if (request->recorded_path) {
        add_foreign_path(&paths, companions, intern_format("%s.dwp", request->recorded_path));
        add_foreign_path(&paths, companions,
                         intern_format("/usr/lib/debug%s.dwp", request->recorded_path));
    }
    vec_each (path, &paths)
        add_path(&real_paths, path_absolute(noted(companions, *path)));
    vec_each (path, &real_paths) {
        struct package package;
        if (package_open(&package, *path, jobs, reading))
            vec_push(&companions->packages, package);
    }
    vec_free(&paths);
    vec_free(&real_paths);
}

void companions_close(struct companions *companions) {
    image_close(companions->supplement_image);
    vec_each (package, &companions->packages)
        package_close(package);
    vec_free(&companions->packages);
}

/* gcc gives each type unit a .debug_info.dwo of its own, so the last is tried first. */
static bool next_section(struct split_file *split, struct reading *reading) {
    while (split->next_section) {
        const struct section *section = &split->image->sections.items[--split->next_section];
        if (!string_equals(section->name, ".debug_info.dwo") &&
            !string_equals(section->name, ".zdebug_info.dwo"))
            continue;
        dwarf_file_find_sections(&split->file, split->image, ".dwo");
        split->file.stored[DEBUG_INFO] = debug_section_of(split->image, section);
        dwarf_file_load(&split->file, 1, reading);
        return true;
    }
    return false;
}

bool companions_next_split(const struct companions *companions, const struct unit *skeleton,
                           struct split_file *split, struct reading *reading) {
    while (split->next_package < companions->packages.count)
        if (package_find(&companions->packages.items[split->next_package++], skeleton->dwo_id,
                         &split->file))
            return true;
    if (!split->paths.count)
        split->paths = places_of(companions, skeleton->build_folder, skeleton->dwo_name);
    while (!next_section(split, reading)) {
        if (split->next_path == split->paths.count)
            return false;
        image_close(split->image);
        split->image = image_open(noted(companions, split->paths.items[split->next_path++]));
        split->next_section = split->image ? split->image->sections.count : 0;
    }
    return true;
}

void companions_close_split(struct split_file *split) {
    image_close(split->image);
    vec_free(&split->paths);
}
