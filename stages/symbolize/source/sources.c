#include "stages/symbolize/source/sources.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/scope.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/find/servers.h"
#include "stages/symbolize/source/roots.h"

#include <pthread.h>
#include <sys/stat.h>
#include <xxhash.h>

/* libiberty has this, but installs no header for it. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

enum { MAX_SOURCE_SIZE = 16 << 20 };

/* NULL unless `path` is in the FROM of a FROM=TO. */
static const char *apply_map(const char *map, const char *path) {
    const char *to = strchr(map, '=') + 1;
    const char *from = path_normalize(intern_format("%.*s", (int)(to - 1 - map), map));
    size_t size = strlen(from);
    if (string_equals(from, path[0] == '/' ? "/" : "."))
        size = 0;
    else if (!string_starts_with(path, from) || (path[size] && path[size] != '/'))
        return NULL;
    char *absolute = realpath(*to ? to : ".", NULL);
    const char *mapped =
        path_normalize(intern_format("%s/%s", absolute ? absolute : to, path + size));
    free(absolute);
    return mapped;
}

const char *path_moved(struct path_move move, const char *path) {
    if (!move.from || !string_starts_with(path, move.from) || (!*move.from && path[0] == '/'))
        return path;
    return path_normalize(intern_format("%s%s", move.to, path + strlen(move.from)));
}

/* The first map that leads to a file, or else the first that applies. */
static const char *map_path(const struct sources *sources, const char *name) {
    const char *path = path_normalize(name), *first = NULL;
    vec_each (map, &sources->options->source_maps) {
        const char *mapped = apply_map(*map, path);
        if (!mapped)
            mapped = apply_map(*map, path_moved(sources->unmapping, path));
        if (mapped && sources->used_maps)
            table_at(sources->used_maps, table_key(*map), 0);
        if (mapped && file_exists(mapped))
            return mapped;
        first = first ? first : mapped;
    }
    return first ? first : path;
}

static bool has_source_name(const char *path) {
    static const char extensions[] = ".c.h.i.cc.hh.cpp.hpp.cxx.hxx.c++.h++.cp.tcc.ipp.tpp.txx.inc."
                                     "inl.def.tbl.ixx.cppm.cu.cuh.m.mm"
                                     ".s.sx.asm.rs.go.zig.d.swift.f.for.f77.f90.f95.f03.f08.adb."
                                     "ads.pas.nim.y.yy.l.ll.rl.re.pyx.";
    const char *dot = strrchr(path_basename(path), '.');
    return dot ? strcasestr(extensions, intern_format("%s.", dot)) : strstr(path, "/include/");
}

/* An image can name any path, and reports get passed around: so no key or password file may pass
 * for source, even through a link. */
static bool is_named_like_source(const char *path) {
    char *real = realpath(path, NULL);
    bool is_source = real && has_source_name(real);
    free(real);
    return is_source;
}

/* A project's own string.h or malloc.c must not pass for that of the system. */
static const char *resolve_by_tail(const struct sources *sources, const char *path) {
    size_t fewest_steps = scope_is_system_source(path) ? SIZE_MAX : sources->is_of_system ? 2 : 1;
    const char *found = roots_find(&sources->options->source_roots, path, fewest_steps);
    return found && has_source_name(found) ? found : path;
}

static const char *resolve(struct sources *sources, const char *name, const char *build_folder) {
    const char *path = map_path(sources, name);
    if (sources->options->source_roots.count)
        return resolve_by_tail(sources, path);
    if (scope_is_system_source(path))
        return path;
    sources->links.roots = &sources->options->symfs;
    const char *resolved = links_resolve(&sources->links, path, map_path(sources, build_folder));
    /* Some build systems link each source to a file that is named by its hash. */
    return resolved == path || has_source_name(resolved) ? resolved : path;
}

struct source_file *sources_name(struct sources *sources, const char *name,
                                 const char *build_folder, const uint8_t *md5) {
    static const uint8_t unset[MD5_SIZE];
    struct table_entry *named =
        table_at(&sources->by_name, table_key(intern(name)), table_key(intern(build_folder)));
    if (!named->pointer) {
        const char *path = resolve(sources, name, build_folder);
        struct table_entry *known = table_at(&sources->by_path, table_key(path), 0);
        if (!known->pointer) {
            known->pointer = memory_copy(&(struct source_file){path}, sizeof(struct source_file));
            vec_push(&sources->files, known->pointer);
        }
        named->pointer = known->pointer;
        struct source_file *file = known->pointer;
        if (!file->built_as || strcmp(name, file->built_as) < 0)
            file->built_as = intern(name);
    }
    struct source_file *file = named->pointer;
    if (md5 && !file->has_md5 && memcmp(md5, unset, MD5_SIZE) != 0) {
        file->has_md5 = true;
        memcpy(file->md5, md5, MD5_SIZE);
    }
    return file;
}

struct source_file *sources_at(const struct sources *sources, const char *path) {
    const struct table_entry *known = table_find(&sources->by_path, table_key(path), 0);
    return known ? known->pointer : NULL;
}

bool sources_is_own(const struct sources *sources, struct source_file *file) {
    if (file && file->owner == OWNER_UNKNOWN)
        file->owner = !scope_is_system_source(file->path) ||
                              scope_globs_match(&sources->options->includes, file->path)
                          ? OWNER_USER
                          : OWNER_SYSTEM;
    return file && file->owner == OWNER_USER;
}

bool sources_need(struct sources *sources, const char *path, uint64_t line) {
    struct source_file *file = sources_at(sources, path);
    if (!sources_is_own(sources, file))
        return false;
    file->last_line = max_u64(file->last_line, line);
    return true;
}

uint64_t sources_note_debug_file(struct sources *sources, const char *path) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct stat status;
    uint64_t stamp = 0;
    if (stat(path, &status) == 0) {
        uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size,
                            (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
        stamp = XXH3_64bits(facts, sizeof facts);
    }
    pthread_mutex_lock(&lock);
    table_at(&sources->debug_files, table_key(path), 0)->number = stamp;
    pthread_mutex_unlock(&lock);
    return stamp;
}

void sources_free(struct sources *sources) {
    links_free(&sources->links);
    table_free(&sources->by_name);
    table_free_pointers(&sources->by_path);
    vec_free(&sources->files);
    table_free(&sources->debug_files);
    *sources = (struct sources){sources->options, sources->is_of_system, sources->build_id,
                                sources->used_maps};
}

static bool matches(const struct source_file *file, struct bytes text) {
    if (file->has_md5) {
        uint32_t digest[MD5_SIZE / sizeof(uint32_t)];
        md5_buffer((const char *)text.data, text.size, digest);
        return memcmp(digest, file->md5, MD5_SIZE) == 0;
    }
    uint64_t lines = text.data[text.size - 1] != '\n';
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    return lines >= file->last_line;
}

static bool try_text(struct source_file *file, const char *path) {
    struct bytes text;
    if (!file_map(path, &text))
        return false;
    if (text.size && text.size <= MAX_SOURCE_SIZE && !memchr(text.data, 0, text.size)) {
        file->has_text = matches(file, text);
        file->differs = !file->has_text;
        file->location = path;
    }
    file_unmap(text);
    return file->has_text;
}

static bool try_path(const struct sources *sources, struct source_file *file, const char *path) {
    const struct words *roots = &sources->options->source_roots;
    return is_named_like_source(path) && (!roots->count || roots_hold(roots, path)) &&
           try_text(file, path);
}

static void search_symfs(const struct sources *sources, struct source_file *file,
                         const char *path) {
    vec_each (root, &sources->options->symfs)
        if (try_path(sources, file, path_below(*root, path)))
            return;
    try_path(sources, file, path);
}

/* A server that lacks the first few does not have the build, and each question takes time. */
static void ask_servers(const struct sources *sources) {
    enum { MOST_FIRST_MISSES = 16 };
    size_t asked = 0, answered = 0;
    vec_each (each, &sources->files) {
        struct source_file *file = *each;
        if (!file->last_line || file->has_text || !has_source_name(file->built_as) ||
            !sources_is_own(sources, file))
            continue;
        if (asked++ == MOST_FIRST_MISSES && !answered)
            return;
        const char *path = servers_find_source(sources->build_id, path_normalize(file->built_as));
        answered += path && try_text(file, path);
    }
}

void sources_find(struct sources *sources) {
    vec_each (each, &sources->files) {
        struct source_file *file = *each;
        if (!file->last_line)
            continue;
        search_symfs(sources, file, file->path);
        const char *unmapped = path_moved(sources->unmapping, file->path);
        if (!file->location && unmapped != file->path)
            search_symfs(sources, file, unmapped);
    }
    if (servers_are_named() && sources->build_id && !sources->options->source_roots.count)
        ask_servers(sources);
}

enum outcome { TEXT_MISSING, TEXT_DIFFERS, TEXT_WRITTEN };

static enum outcome write_text(const struct sources *sources, const struct source_file *file,
                               struct writer *out) {
    struct bytes text;
    if (!file->has_text || !file_map(file->location, &text))
        return file->differs ? TEXT_DIFFERS : TEXT_MISSING;
    if (!sources->options->no_source)
        writer_emit(out, source, file->path, text);
    file_unmap(text);
    return TEXT_WRITTEN;
}

void sources_write(const struct sources *sources, const char *image_path, struct writer *out) {
    const char *example[TEXT_WRITTEN + 1] = {0};
    vec_each (each, &sources->files) {
        const struct source_file *file = *each;
        if (!file->last_line)
            continue;
        enum outcome outcome = write_text(sources, file, out);
        if (!scope_is_system_source(file->path) &&
            (!example[outcome] || strcmp(file->path, example[outcome]) < 0))
            example[outcome] = file->path;
    }
    if (example[TEXT_MISSING] && !scope_is_system_image(image_path))
        problem_emit(
            out, CAUSE_MISSING_SOURCE,
            intern_format("Some source files were not found, such as %s, so their lines "
                          "have counts but no text.",
                          example[TEXT_MISSING]),
            "Say where the sources are now with --source-root DIR or --source-map FROM=TO.",
            .image_path = image_path);
    if (example[TEXT_DIFFERS])
        problem_emit(
            out, CAUSE_WRONG_SOURCE,
            intern_format("Some source files differ from the ones that were compiled, such "
                          "as %s, so their text is not shown.",
                          example[TEXT_DIFFERS]),
            "Check out the revision that was built, and name it with --source-map FROM=TO.",
            .image_path = image_path);
}
