#include "stages/symbolize/dwarf/lto_paths.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"

static uint64_t basename_key(const char *path) {
    return table_key(intern(path_basename(path)));
}

static bool is_known(const struct lto_paths *paths, const char *path) {
    return table_find(&paths->known, table_key(path), 0);
}

void lto_paths_add(struct lto_paths *paths, const char *path) {
    if (is_known(paths, path))
        return;
    table_at(&paths->known, table_key(path), 0);
    table_at(&paths->known, table_key(path_directory(path)), 0);
    struct table_entry *namesakes = table_at(&paths->by_basename, basename_key(path), 0);
    if (!namesakes->pointer)
        namesakes->pointer = memory_zeroed(1, sizeof(struct words));
    vec_push((struct words *)namesakes->pointer, path);
}

/* NULL unless the compiler knew the file's folder by another name, and a file of that name. */
static const struct words *candidates_for(const struct lto_paths *paths, const char *path) {
    const struct table_entry *namesakes = table_find(&paths->by_basename, basename_key(path), 0);
    return namesakes && !is_known(paths, path_directory(path)) ? namesakes->pointer : NULL;
}

static bool starts_step(const char *path, size_t at) {
    return !at || path[at - 1] == '/';
}

/* What is left of two paths with one basename, without the steps that both end in. */
static struct path_move move_between(const char *from, const char *to) {
    size_t i = strlen(from), j = strlen(to), from_size = i, to_size = j;
    while (i && j && from[--i] == to[--j])
        if (starts_step(from, i) && starts_step(to, j)) {
            from_size = i;
            to_size = j;
        }
    return (struct path_move){intern_format("%.*s", (int)from_size, from),
                              intern_format("%.*s", (int)to_size, to)};
}

static uint64_t *votes_for(struct table *votes, struct path_move move) {
    return &table_at(votes, table_key(move.from), table_key(move.to))->number;
}

/* Of equally common moves, the one that keeps most of the path. */
static bool is_likelier(struct table *votes, struct path_move a, struct path_move b) {
    if (!b.from)
        return true;
    uint64_t for_a = *votes_for(votes, a), for_b = *votes_for(votes, b);
    return for_a != for_b ? for_a > for_b : strlen(a.from) < strlen(b.from);
}

static struct path_move likeliest_move(const struct lto_paths *paths, struct table *votes,
                                       const char *path) {
    const struct words *candidates = candidates_for(paths, path);
    struct path_move best = {0};
    for (size_t i = 0; candidates && i < candidates->count; i++) {
        struct path_move move = move_between(path, candidates->items[i]);
        if (is_likelier(votes, move, best))
            best = move;
    }
    return best;
}

struct path_move lto_paths_rename(const struct lto_paths *paths, struct words *files) {
    struct table votes = {0};
    struct path_move commonest = {0};
    vec_each (file, files) {
        const struct words *candidates = candidates_for(paths, *file);
        for (size_t i = 0; candidates && i < candidates->count; i++) {
            struct path_move move = move_between(*file, candidates->items[i]);
            ++*votes_for(&votes, move);
            if (is_likelier(&votes, move, commonest))
                commonest = move;
        }
    }
    vec_each (file, files) {
        /* The compiler's units lack a file that declares nothing, such as a table of cases. */
        struct path_move own = likeliest_move(paths, &votes, *file);
        if (!is_known(paths, path_directory(*file)))
            *file = path_moved(own.from ? own : commonest, *file);
    }
    table_free(&votes);
    return commonest;
}

void lto_paths_free(struct lto_paths *paths) {
    for (struct table_entry *namesakes = NULL;
         (namesakes = table_next(&paths->by_basename, namesakes));)
        vec_free((struct words *)namesakes->pointer);
    table_free_pointers(&paths->by_basename);
    table_free(&paths->known);
}
