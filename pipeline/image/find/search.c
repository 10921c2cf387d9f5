#include "pipeline/image/find/search.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"
#include "pipeline/image/find/servers.h"
#include "pipeline/image/find/this_machine.h"
#include "pipeline/image/jitdump.h"
#include "pipeline/image/kernel/kallsyms.h"
#include "pipeline/image/kernel/module.h"

#include <dirent.h>
#include <elf.h>
#include <zlib.h>

/* Of build IDs in hex: MD5 and UUID; lld's fast hash. */
static const int short_lengths[] = {32, 16};

/* One look-up: for the code of an image, or for the debug file of `subject`. */
struct search {
    struct search_path *search_path;
    const char *build_id;
    const struct image *subject;
    uint32_t link_crc;
    const char *link_name; /* empty if the link gives the image's own name */
    const struct image *found;
    const struct image *second_best; /* a wrong build; or, of debug files, one with only symbols */
    struct bytes dump;               /* what `found` was made of, if a jitdump */
    const char *obstacle;            /* what was wrong with the first file that could not be used */
};

static void note_obstacle(struct search *search, const char *location, const char *flaw) {
    /* Only a name tells a debug file that cannot be read from another copy of the image. */
    bool is_debug_file = string_ends_with(location, "debug") ||
                         string_ends_with(location, ".dbg") ||
                         string_equals(path_basename(location), search->link_name) ||
                         strstr(location, DEBUG_ROOT "/");
    if (flaw && !search->obstacle && (!search->subject || is_debug_file))
        search->obstacle = intern_format("%s %s.", location, flaw);
}

static const struct image *open_file(struct search *search, const char *path) {
    const struct shelved *file = shelf_open(&search->search_path->shelf, path);
    note_obstacle(search, path, shelved_flaw(file));
    return file->image;
}

static bool is_wanted(const struct search *search, const struct image *candidate) {
    const char *id = search->build_id;
    return !*id ||
           (string_starts_with(id, CONTENT_IDENTITY) ? image_identity(candidate) == id
                                                     : build_id_matches(id, candidate->build_id));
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
        if (!belongs_to_subject(search, candidate)) {
            if (!image_has_code(candidate) && (*search->build_id || search->link_crc))
                note_obstacle(search, candidate->location, "is the debug file of another build");
            return false;
        }
        is_right = image_has_dwarf(candidate);
        if (!is_right && !image_section(candidate, ".symtab"))
            return false;
    } else {
        if (!image_has_code(candidate)) {
            if (!strstr(candidate->location, DEBUG_ROOT "/"))
                note_obstacle(search, candidate->location,
                              "holds no code: it is only a debug file");
            return false;
        }
        is_right = is_wanted(search, candidate);
    }
    if (is_right)
        search->found = candidate;
    else if (!search->second_best)
        search->second_best = candidate;
    return is_right;
}

static bool try_file(struct search *search, const char *path) {
    return consider(search, open_file(search, path));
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

/* `tracemill pack` files by path what the recording has no build ID for. */
static bool try_packed(struct search *search, const char *path) {
    struct search_path *search_path = search->search_path;
    for (size_t i = 0; search_path->recording && i < search_path->archives.count; i++)
        if (consider(search, image_archive_at(search_path->archives.items[i],
                                              search_path->recording, path)))
            return true;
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
    if (!*search->build_id)
        return false;
    if (string_equals(path, VDSO_PATH)) {
        const struct image *vdso = shelf_keep(&search->search_path->shelf, this_machine_vdso());
        return vdso && is_wanted(search, vdso) && consider(search, vdso);
    }
    const struct image *image = path[0] == '/' ? open_file(search, path) : NULL;
    return image &&
           (image->machine == EM_AARCH64 || image->machine == EM_ARM || is_wanted(search, image)) &&
           consider(search, image);
}

static bool try_everywhere(struct search *search, const char *path) {
    return try_symfs(search, path) || try_caches(search, path) || try_this_machine(search, path) ||
           try_symfs(search, path_basename(path)) || try_archives(search) ||
           try_packed(search, path);
}

/* An ELF file, or else bare code at `address`. */
static bool try_loaded(struct search *search, const char *path, uint64_t address) {
    struct shelf *shelf = &search->search_path->shelf;
    struct bytes code;
    if (shelf_open(shelf, path)->image || !file_map(path, &code))
        return try_file(search, path);
    struct image *image = image_of_code(code, address, path);
    image->borrows_content = false;
    return consider(search, shelf_keep(shelf, image));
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

static bool try_jitdump(struct search *search, const char *path, bool is_local) {
    struct side_file file = search_path_side_file(search->search_path, path, is_local);
    struct jitdump dump;
    if (jitdump_read(&dump, jitdump_part_of(file.content, search->build_id))) {
        search->dump = dump.content;
        consider(search,
                 shelf_keep(&search->search_path->shelf, jitdump_image(&dump, file.location)));
    }
    jitdump_free(&dump);
    return search->found;
}

/* The user's own choice is never passed over in silence, whatever else is found. */
static bool try_vmlinux(struct search *search) {
    const char *path = search->search_path->options->vmlinux;
    if (!path)
        return false;
    const struct shelved *file = shelf_open(&search->search_path->shelf, intern(path));
    const char *flaw = shelved_flaw(file);
    if (file->image && !image_has_code(file->image) && !is_wanted(search, file->image))
        flaw = "is the debug file of another build";
    if (flaw)
        search_path_complain(search->search_path, CAUSE_UNUSABLE_FILE,
                             intern_format("--vmlinux %s was not used: it %s.", path, flaw),
                             "Pass the vmlinux from the kernel's build folder or debug package, "
                             "plain or compressed. A bootable Image or vmlinuz has no symbols.",
                             .image_path = KERNEL_PATH);
    return !flaw && consider(search, file->image);
}

static bool try_kernel(struct search *search) {
    return try_vmlinux(search) || try_caches(search, KERNEL_PATH) ||
           try_symfs(search, "/vmlinux") || try_symfs(search, "/boot/vmlinux") ||
           try_kernel_packages(search) || try_archives(search) || try_packed(search, KERNEL_PATH);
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

static bool try_code(struct search *search, const char *path) {
    const char *module = kernel_module_name(path);
    if (jitdump_is_named(path))
        return try_jitdump(search, path, true) || try_jitdump(search, path, false);
    /* A distribution's vmlinux is filed as a debug file, and has the code too. */
    if (string_equals(path, KERNEL_PATH))
        return try_kernel(search) || try_servers(search, servers_find_code) ||
               try_servers(search, servers_find_debug);
    return (module ? try_module(search, path, module)
                   : try_firmware(search, path) || try_everywhere(search, path)) ||
           try_servers(search, servers_find_code);
}

struct finding search_for_code(struct search_path *search_path, const char *path,
                               const char *build_id) {
    struct search search = {search_path, build_id, .link_name = ""};
    bool is_found = try_code(&search, path_before_deletion(path));
    const char *refused = search.second_best ? search.second_best->location : NULL;
    if (!is_found)
        return (struct finding){NULL, refused ? IMAGE_WRONG : IMAGE_MISSING,
                                image_identity_of_absent(path, build_id), refused, search.obstacle};
    const char *vmlinux = search_path->options->vmlinux;
    return (struct finding){search.found, *build_id ? IMAGE_VERIFIED : IMAGE_UNVERIFIED,
                            image_identity(search.found),
                            vmlinux && refused == intern(vmlinux) ? refused : NULL,
                            .file = search.dump.size ? search.dump : search.found->content};
}

/* The places that gdb tries, below each --symfs and on this machine. */
static bool try_debug_link(struct search *search, const char *path) {
    const struct section *section = image_section(search->subject, ".gnu_debuglink");
    const char *name = intern_format("%s.debug", path_basename(path));
    if (section && section->content.size >= 8) {
        name = path_basename(intern_bytes(section->content));
        search->link_crc = load_u32(section->content.data + section->content.size - 4);
        search->link_name = string_equals(name, path_basename(path)) ? "" : name;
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

/* MiniDebugInfo: an ELF file, compressed with xz, with the symbols that .dynsym lacks. */
static const struct image *unpack_symbols(struct search_path *search_path,
                                          const struct image *image) {
    const struct section *packed = image_section(image, ".gnu_debugdata");
    return packed ? shelf_keep(&search_path->shelf, image_unpack(packed->content, image->location))
                  : NULL;
}

const struct image *search_for_debug_file(struct search_path *search_path, const char *path,
                                          const struct image *image) {
    struct search search = {search_path, image->build_id, image, .link_name = ""};
    const char *recorded_path = path;
    path = path_before_deletion(path);
    const char *module = kernel_module_name(path);
    bool is_found = try_debug_link(&search, path) || try_everywhere(&search, path) ||
                    try_packed(&search, path_below(DEBUG_ROOT, path)) ||
                    (module && try_module(&search, path, module)) ||
                    (string_equals(path, KERNEL_PATH) && try_kernel(&search)) ||
                    try_servers(&search, servers_find_debug);
    if (!is_found && search.obstacle)
        search_path_complain(search_path, CAUSE_UNUSABLE_DEBUG_FILE,
                             intern_format("%s So the image has no lines.", search.obstacle),
                             "Supply the debug file of this very build, whole and readable.",
                             .image_path = recorded_path);
    return is_found ? search.found : search.second_best;
}

const struct image *search_for_debug(struct search_path *search_path, const char *path,
                                     const struct image *image) {
    const struct image *found = search_for_debug_file(search_path, path, image);
    if (found && found->type == ET_REL && image->type == ET_REL)
        return shelf_keep(&search_path->shelf, kernel_module_link_debug(found, image));
    return found ? found : unpack_symbols(search_path, image);
}
