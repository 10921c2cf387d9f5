#include "pipeline/image/find/search.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/servers.h"
#include "pipeline/image/kernel/kallsyms.h"
#include "pipeline/image/kernel/module.h"

#include <dirent.h>
#include <elf.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* Of build IDs in hex: MD5 and UUID; lld's fast hash. */
static const int short_lengths[] = {32, 16};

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

void search_path_init(struct search_path *search_path, const struct options *options,
                      const char *origin) {
    *search_path = (struct search_path){options, origin};
    vec_each (root, &options->symfs) {
        add_cache(search_path, *root);
        add_cache(search_path, path_below(*root, ".debug"));
        add_cache(search_path, path_below(*root, DEBUG_ROOT));
    }
    const char *home = getenv("HOME");
    if (options->buildid_dir)
        add_cache(search_path, options->buildid_dir);
    else if (home && *home)
        add_cache(search_path, path_below(home, ".debug"));
    add_cache(search_path, DEBUG_ROOT);
    vec_each (path, &options->archives)
        vec_push(&search_path->archives, image_archive_open(intern(*path)));
    if (!options->archives.count && *origin &&
        !add_archive_if_present(search_path, intern_format("%s.tar.bz2", origin)))
        add_archive_if_present(search_path,
                               path_below(path_directory(origin), "perf.data.tar.bz2"));
}

void search_path_free(struct search_path *search_path) {
    for (struct table_entry *file = NULL; (file = table_next(&search_path->files, file));)
        image_close(file->pointer);
    table_free(&search_path->files);
    vec_each (image, &search_path->made)
        image_close(*image);
    vec_free(&search_path->made);
    vec_each (archive, &search_path->archives)
        image_archive_close(*archive);
    vec_free(&search_path->archives);
    vec_free(&search_path->caches);
}

/* One look-up: for the code of an image, or for the debug file of `subject`. */
struct search {
    struct search_path *search_path;
    const char *build_id;
    const struct image *subject;
    uint32_t link_crc;
    const struct image *found;
    const struct image *second_best; /* a wrong build; or, of debug files, one with only symbols */
};

static const struct image *open_once(struct search_path *search_path, const char *path) {
    struct table_entry *known = table_find(&search_path->files, table_key(path), 0);
    if (known)
        return known->pointer;
    struct image *image = image_open(path);
    if (!image && strstr(path_basename(path), ".ko."))
        image = image_open_compressed(path);
    if (image)
        table_at(&search_path->files, table_key(path), 0)->pointer = image;
    return image;
}

static bool belongs_to_subject(const struct search *search, const struct image *candidate) {
    if (*search->build_id && *candidate->build_id)
        return search->build_id == candidate->build_id;
    return search->link_crc &&
           crc32_z(0, candidate->content.data, candidate->content.size) == search->link_crc;
}

/* These return true once the search is over. */
static bool consider(struct search *search, const struct image *candidate) {
    if (!candidate || candidate == search->subject)
        return false;
    bool is_right;
    if (search->subject) {
        if (!belongs_to_subject(search, candidate))
            return false;
        is_right = image_has_dwarf(candidate);
        if (!is_right && !image_section(candidate, ".symtab"))
            return false;
    } else {
        if (!image_has_code(candidate))
            return false;
        is_right = !*search->build_id || build_id_matches(search->build_id, candidate->build_id);
    }
    if (is_right)
        search->found = candidate;
    else if (!search->second_best)
        search->second_best = candidate;
    return is_right;
}

static bool try_file(struct search *search, const char *path) {
    return consider(search, open_once(search->search_path, path));
}

static bool try_cache_entry(struct search *search, const char *entry) {
    static const char *const leaves[] = {"/elf", "/vdso", "/debug"};
    if (file_is_directory(entry)) {
        for (size_t i = 0; i < COUNT_OF(leaves); i++)
            if (try_file(search, intern_format("%s%s", entry, leaves[i])))
                return true;
    }
    return try_file(search, entry) ||
           (search->subject && try_file(search, intern_format("%s.debug", entry)));
}

static bool try_caches_as(struct search *search, const char *path, const char *id) {
    vec_each (cache, &search->search_path->caches)
        if (try_cache_entry(search, intern_format("%s/.build-id/%.2s/%s", *cache, id, id + 2)) ||
            try_cache_entry(search, intern_format("%s/%s", path_below(*cache, path), id)))
            return true;
    return false;
}

static bool try_caches(struct search *search, const char *path) {
    const char *id = search->build_id;
    if (!build_id_is_valid(id))
        return false;
    const char *padded = build_id_key(id);
    if (try_caches_as(search, path, id) || (padded != id && try_caches_as(search, path, padded)))
        return true;
    for (size_t i = 0; padded == id && i < COUNT_OF(short_lengths); i++) {
        const char *unpadded = intern_format("%.*s", short_lengths[i], id);
        if (build_id_key(unpadded) == id && try_caches_as(search, path, unpadded))
            return true;
    }
    return false;
}

static bool try_archives(struct search *search) {
    if (!*search->build_id)
        return false;
    vec_each (archive, &search->search_path->archives) {
        const struct image *member;
        for (size_t i = 0; (member = image_archive_find(*archive, search->build_id, i)); i++)
            if (consider(search, member))
                return true;
    }
    return false;
}

static bool try_symfs(struct search *search, const char *path) {
    vec_each (root, &search->search_path->options->symfs)
        if (try_file(search, path_below(*root, path)))
            return true;
    return false;
}

/* A file for another processor is no rebuild of the one that ran: it only has the same name. */
static bool try_this_machine(struct search *search, const char *path) {
    if (!*search->build_id || path[0] != '/')
        return false;
    const struct image *image = open_once(search->search_path, path);
    return image &&
           (image->machine == EM_AARCH64 || image->machine == EM_ARM ||
            build_id_matches(search->build_id, image->build_id)) &&
           consider(search, image);
}

static bool try_everywhere(struct search *search, const char *path) {
    return try_symfs(search, path) || try_caches(search, path) || try_this_machine(search, path) ||
           try_symfs(search, path_basename(path)) || try_archives(search);
}

/* An ELF file, or else bare code at `address`. */
static bool try_loaded(struct search *search, const char *path, uint64_t address) {
    struct bytes code;
    if (open_once(search->search_path, path) || !file_map(path, &code))
        return try_file(search, path);
    struct image *image = image_of_code(code, address, path);
    image->borrows_content = false;
    vec_push(&search->search_path->made, image);
    return consider(search, image);
}

/* The files of --load, and the memory dumps of a snapshot folder, which are named FILE@ADDRESS. */
static bool try_firmware(struct search *search, const char *path) {
    const char *file, *origin = search->search_path->origin;
    uint64_t address;
    vec_each (load, &search->search_path->options->loads)
        if (options_split_load(*load, &file, &address) && file == path)
            return try_loaded(search, file, address);
    return options_split_load(path, &file, &address) && *origin &&
           file_exists(path_below(origin, "snapshot.ini")) &&
           try_loaded(search, path_below(origin, file), address);
}

/* perf pads a short ID with zeros, which a server does not expect. */
static bool try_servers(struct search *search, const char *(*find)(const char *build_id)) {
    const char *id = search->build_id, *path = find(id);
    for (size_t i = 0; !path && i < COUNT_OF(short_lengths); i++) {
        const char *unpadded = intern_format("%.*s", short_lengths[i], id);
        if (unpadded != id && build_id_key(unpadded) == id)
            path = find(unpadded);
    }
    return path && try_file(search, path);
}

/* Adds each file at `folder`/`before`RELEASE`after`. */
static void add_releases(struct words *paths, const char *folder, const char *before,
                         const char *after) {
    struct dirent **names;
    int count = scandir(folder, &names, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        if (name[0] != '.' && string_starts_with(name, before)) {
            const char *path = intern_format("%s/%s%s", folder, name, after);
            if (file_exists(path))
                vec_push(paths, path);
        }
        free(names[i]);
    }
    if (count >= 0)
        free(names);
}

/* Where the debug packages of Debian, Ubuntu and Fedora put vmlinux. Without a build ID there is no
 * choosing between several. */
static bool try_kernel_packages(struct search *search) {
    struct words paths = {0};
    vec_each (root, &search->search_path->options->symfs) {
        add_releases(&paths, path_below(*root, DEBUG_ROOT "/boot"), "vmlinux-", "");
        add_releases(&paths, path_below(*root, DEBUG_ROOT "/lib/modules"), "", "/vmlinux");
        add_releases(&paths, path_below(*root, DEBUG_ROOT "/usr/lib/modules"), "", "/vmlinux");
    }
    bool can_choose = true, is_found = false;
    vec_each (path, &paths)
        can_choose &= *search->build_id || path_absolute(*path) == path_absolute(*paths.items);
    vec_each (path, &paths)
        is_found = is_found || (can_choose && try_file(search, *path));
    vec_free(&paths);
    return is_found;
}

/* `stem` is the module's path up to ".ko". It may start with /lib or /usr/lib, here as there. */
static bool try_module_packages(struct search *search, const char *stem) {
    static const char *const folders[] = {DEBUG_ROOT, DEBUG_ROOT "/usr"};
    const char *rest = stem + (string_starts_with(stem, "/usr/") ? strlen("/usr") : 0);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (try_symfs(search, intern_format("%s/%s.ko", folders[i], rest)) ||
            try_symfs(search, intern_format("%s/%s.ko.debug", folders[i], rest)))
            return true;
    return false;
}

static bool try_kernel(struct search *search) {
    const char *vmlinux = search->search_path->options->vmlinux;
    return (vmlinux && try_file(search, intern(vmlinux))) || try_caches(search, KERNEL_PATH) ||
           try_symfs(search, "/vmlinux") || try_symfs(search, "/boot/vmlinux") ||
           try_kernel_packages(search) || try_archives(search);
}

/* A module may be at hand under any of its compressed names, or none. */
static bool try_module(struct search *search, const char *path, const char *module) {
    static const char *const suffixes[] = {".ko", ".ko.xz", ".ko.zst", ".ko.gz"};
    const char *stem =
        path[0] == '['
            ? module
            : intern_format("%.*s", (int)(strstr(path_basename(path), ".ko") - path), path);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (try_everywhere(search, intern_format("%s%s", stem, suffixes[i])))
            return true;
    return try_module_packages(search, stem);
}

struct finding search_for_code(struct search_path *search_path, const char *path,
                               const char *build_id) {
    struct search search = {search_path, build_id};
    const char *module = kernel_module_name(path);
    bool is_kernel = string_equals(path, KERNEL_PATH);
    bool is_at_hand = is_kernel ? try_kernel(&search)
                      : module  ? try_module(&search, path, module)
                                : try_firmware(&search, path) || try_everywhere(&search, path);
    /* A distribution's vmlinux is filed as a debug file, and has the code too. */
    if (is_at_hand || try_servers(&search, servers_find_code) ||
        (is_kernel && try_servers(&search, servers_find_debug)))
        return (struct finding){search.found, *build_id ? IMAGE_VERIFIED : IMAGE_UNVERIFIED,
                                image_identity(search.found)};
    return (struct finding){NULL, search.second_best ? IMAGE_WRONG : IMAGE_MISSING,
                            image_identity_of_absent(path, build_id),
                            search.second_best ? search.second_best->location : NULL};
}

/* The places that gdb tries, below each --symfs and on this machine. */
static bool try_debug_link(struct search *search, const char *path) {
    const struct section *section = image_section(search->subject, ".gnu_debuglink");
    const char *name = intern_format("%s.debug", path_basename(path));
    if (section && section->content.size >= 8) {
        name = path_basename(intern_bytes(section->content));
        search->link_crc = load_u32(section->content.data + section->content.size - 4);
    }
    const char *beside = path_directory(search->subject->location), *folder = path_directory(path);
    const char *places[] = {
        path_below(folder, name),
        intern_format("%s/.debug/%s", folder, name),
        intern_format(DEBUG_ROOT "/%s/%s", folder, name),
        intern_format(DEBUG_ROOT "/%s", path),
    };
    if (try_file(search, path_below(beside, name)) ||
        try_file(search, intern_format("%s/.debug/%s", beside, name)))
        return true;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (try_symfs(search, places[i]) || try_this_machine(search, places[i]))
            return true;
    return try_symfs(search, name);
}

static const struct image *keep(struct search_path *search_path, struct image *image) {
    if (image)
        vec_push(&search_path->made, image);
    return image;
}

/* MiniDebugInfo: an ELF file, compressed with xz, with the symbols that .dynsym lacks. */
static const struct image *unpack_symbols(struct search_path *search_path,
                                          const struct image *image) {
    const struct section *packed = image_section(image, ".gnu_debugdata");
    return packed ? keep(search_path, image_unpack(packed->content, image->location)) : NULL;
}

const struct image *search_for_debug(struct search_path *search_path, const char *path,
                                     const struct image *image) {
    struct search search = {search_path, image->build_id, image};
    const char *module = kernel_module_name(path);
    bool is_found = try_debug_link(&search, path) || try_everywhere(&search, intern(path)) ||
                    (module && try_module(&search, path, module)) ||
                    (string_equals(path, KERNEL_PATH) && try_kernel(&search)) ||
                    try_servers(&search, servers_find_debug);
    const struct image *found = is_found ? search.found : search.second_best;
    if (found && found->type == ET_REL && image->type == ET_REL)
        return keep(search_path, kernel_module_link_debug(found, image));
    return found ? found : unpack_symbols(search_path, image);
}
