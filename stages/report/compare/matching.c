#include "stages/report/compare/matching.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

enum looseness { SAME_FOLDER, SAME_BASE_NAMES, SAME_STEM, ANY_FILE, LOOSENESS_COUNT };

static const char *with_folder(const char *path) {
    const char *start = path_basename(path);
    if (start > path)
        for (start--; start > path && start[-1] != '/';)
            start--;
    return start;
}

/* Without a library's version or a JIT map's process. */
static const char *stem_of(const char *path) {
    const char *name = path_basename(path), *version = strstr(name, ".so.");
    if (string_starts_with(name, "perf-") && string_ends_with(name, ".map"))
        return "perf.map";
    return version ? intern_format("%.*s.so", (int)(version - name), name) : name;
}

static struct table_entry *entry_of(struct table *table, const struct target *target,
                                    enum looseness looseness) {
    const char *image = looseness == SAME_FOLDER       ? with_folder(target->image)
                        : looseness == SAME_BASE_NAMES ? path_basename(target->image)
                                                       : stem_of(target->image);
    /* A function with a file may be in any image. */
    if (*target->file && looseness != ANY_FILE)
        image = "";
    const char *file = looseness == SAME_FOLDER ? with_folder(target->file)
                       : looseness == ANY_FILE && target->level == LEVEL_FUNCTION
                           ? ""
                           : path_basename(target->file);
    return table_at(
        table,
        table_key(intern_format("%d %zu %s%s", (int)target->level, strlen(image), image, file)),
        table_key(target->name));
}

/* Pairs those that are left, where a key names exactly one on each side. */
static void match_loosely(const struct figures *from, const struct figures *to,
                          enum looseness looseness, const struct target **matches, bool *is_taken) {
    struct table seekers = {0}, candidates = {0}, names = {0};
    vec_each (target, &to->targets) {
        if (is_taken[(*target)->index])
            continue;
        table_at(&names, table_key((*target)->name), 0);
        struct table_entry *entry = entry_of(&candidates, *target, looseness);
        entry->number = entry->number ? UINT64_MAX : (*target)->index + 1;
    }
    /* A night of the history has few targets and a kernel has many, so most are ruled out here. */
    VEC(const struct target *) left = {0};
    vec_each (target, &from->targets)
        if (!matches[(*target)->index] && table_find(&names, table_key((*target)->name), 0)) {
            entry_of(&seekers, *target, looseness)->number++;
            vec_push(&left, *target);
        }
    vec_each (target, &left) {
        if (entry_of(&seekers, *target, looseness)->number != 1)
            continue;
        uint64_t found = entry_of(&candidates, *target, looseness)->number;
        if (found && found != UINT64_MAX) {
            matches[(*target)->index] = to->targets.items[found - 1];
            is_taken[found - 1] = true;
        }
    }
    vec_free(&left);
    table_free(&names);
    table_free(&seekers);
    table_free(&candidates);
}

/* A night's only run is the other's only run, unless the user has named both. */
static const struct target *only_run_for(const struct figures *figures, const struct target *run) {
    vec_each (target, &figures->targets)
        if (figures->run_count == 1 && (*target)->level == LEVEL_RUN &&
            !((*target)->is_named && run->is_named))
            return *target;
    return NULL;
}

const struct target **figures_match(const struct figures *from, const struct figures *to) {
    const struct target **matches = memory_zeroed(from->targets.count + 1, sizeof(struct target *));
    bool *is_taken = memory_zeroed(to->targets.count + 1, sizeof *is_taken);
    size_t taken = 0;
    vec_each (item, &to->targets) {
        const struct target *target = *item, *same = figures_same(from, target);
        if (!same && target->level == LEVEL_RUN && to->run_count == 1)
            same = only_run_for(from, target);
        if (same && !matches[same->index]) {
            matches[same->index] = target;
            is_taken[target->index] = true;
            taken++;
        }
    }
    for (enum looseness looseness = 0; looseness < LOOSENESS_COUNT && taken < to->targets.count;
         looseness++)
        match_loosely(from, to, looseness, matches, is_taken);
    free(is_taken);
    return matches;
}
