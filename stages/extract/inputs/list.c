#include "stages/extract/inputs/list.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/run_name.h"
#include "stages/extract/snapshot/snapshot.h"

#include <fnmatch.h>
#include <fts.h>

/* perf keeps the recording before the last as perf.data.old, and macOS adds ._NAME to archives. */
bool input_name_is_recording(const char *name) {
    return fnmatch("?(*).@(data|perf)?(.gz|.bz2|.xz|.zst|.lz4)", path_basename(name),
                   FNM_EXTMATCH | FNM_PERIOD) == 0;
}

static bool is_recording_folder(const char *path) {
    return file_is_regular(path_below(path, "data")) || snapshot_is_at(path);
}

static bool is_report(const char *path) {
    return file_exists(path_below(path, PROFILE_NAME));
}

static bool starts_as_recording(const char *path) {
    struct bytes content;
    if (string_ends_with(path, ".old") || !file_map(path, &content))
        return false;
    bool is_recording = bytes_start_with(content, "PERFILE2", 8);
    file_unmap(content);
    return is_recording;
}

static int compare_entries(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool add_folder(struct input_list *list, struct listed_input folder, struct error *error) {
    size_t before = list->count;
    const char *root = path_normalize(folder.path);
    FTS *walk =
        fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
    bool ok = true;
    for (FTSENT *entry; ok && walk && (entry = fts_read(walk));) {
        const char *path = entry->fts_path;
        bool is_folder = entry->fts_info == FTS_D;
        if (!entry->fts_level && is_folder)
            continue;
        if (entry->fts_level && (entry->fts_name[0] == '.' || (is_folder && is_report(path)))) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR) {
            ok = fail(error, "%s: cannot open: %s; check its permissions", path,
                      strerror(entry->fts_errno));
        } else if (is_folder ? is_recording_folder(path)
                             : entry->fts_info != FTS_DP &&
                                   (input_name_is_recording(path) || starts_as_recording(path))) {
            fts_set(walk, entry, FTS_SKIP);
            const char *below = path + strlen(root) + !string_ends_with(root, "/");
            vec_push(list, (struct listed_input){intern(path),
                                                 folder.is_named ? folder.run : run_path(below),
                                                 folder.is_named});
        }
    }
    if (walk)
        fts_close(walk);
    return ok && (list->count > before ||
                  fail(error,
                       "%s: a folder with no recording in it, and no " PROFILE_NAME
                       "; name the perf.data, or the folder that holds it",
                       folder.path));
}

static bool add(struct input_list *list, struct listed_input input, struct error *error) {
    if (file_is_directory(input.path) && !is_recording_folder(input.path)) {
        if (!is_report(input.path))
            return add_folder(list, input, error);
        input.path = path_below(path_normalize(input.path), PROFILE_NAME);
    }
    vec_push(list, input);
    return true;
}

/* The last `steps` steps of a path. */
static const char *tail_of(const char *path, size_t steps) {
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || --steps))
        at--;
    return intern(at);
}

/* unit/parse.data and fuzz/parse.data are two runs. One path that is given twice is one. */
static bool lengthen_shared_names(struct input_list *list, size_t steps) {
    struct table paths = {0}, counts = {0};
    vec_each (input, list)
        if (!table_at(&paths, table_key(run_path(input->path)), 0)->number++)
            table_at(&counts, table_key(input->run), 0)->number++;
    bool has_changed = false;
    vec_each (input, list) {
        if (input->is_named || !input->is_direct ||
            table_at(&counts, table_key(input->run), 0)->number < 2)
            continue;
        const char *longer = tail_of(run_path(input->path), steps);
        has_changed |= longer != input->run;
        input->run = longer;
    }
    table_free(&paths);
    table_free(&counts);
    return has_changed;
}

bool input_list_make(struct input_list *list, const struct options *options, struct error *error) {
    vec_each (path, &options->inputs)
        if (!add(list,
                 (struct listed_input){
                     *path, string_equals(*path, "-") ? intern("perf") : run_name_of(*path),
                     .is_direct = true},
                 error))
            return false;
    vec_each (run, &options->runs) {
        int size = (int)strcspn(*run, "=");
        if (!add(list,
                 (struct listed_input){*run + size + 1, intern_format("%.*s", size, *run), true,
                                       true},
                 error))
            return false;
    }
    for (size_t steps = 2; lengthen_shared_names(list, steps); steps++)
        continue;
    return true;
}
