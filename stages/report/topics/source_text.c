/* Which folders' source text is in the report, for whoever is about to pass it on. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/report.h"

enum { MOST_FOLDERS = 8 };

static const char *first_steps(const char *folder, size_t steps) {
    for (const char *at = folder; *at; at++)
        if (*at == '/' && at > folder && !--steps)
            return intern_format("%.*s", (int)(at - folder), folder);
    return folder;
}

static bool is_below_another(const struct table *folders, const char *folder) {
    for (const char *parent; (parent = path_directory(folder)) != folder; folder = parent)
        if (table_find(folders, table_key(parent), 0))
            return true;
    return false;
}

static int compare_folders(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The fewest that hold all of them, when each is cut to so many steps. */
static struct words topmost(const struct table *all, size_t steps) {
    struct table cut = {0};
    struct words folders = {0};
    for (const struct table_entry *each = NULL; (each = table_next(all, each));)
        table_at(&cut, table_key(first_steps(table_pointer(each->first), steps)), 0);
    for (const struct table_entry *each = NULL; (each = table_next(&cut, each));)
        if (!is_below_another(&cut, table_pointer(each->first)))
            vec_push(&folders, table_pointer(each->first));
    table_free(&cut);
    vec_sort(&folders, compare_folders);
    return folders;
}

static bool describe(struct report *report) {
    enum { MOST_STEPS = 16 };
    view_flag(report->view, "omits_source", report->options->no_source);
    struct source_slice sources = profile_all(report->profile, source);
    if (!sources.count)
        return true;
    struct table all = {0};
    slice_each (source, sources)
        table_at(&all, table_key(path_directory(source->file)), 0);
    struct words folders = topmost(&all, SIZE_MAX);
    for (size_t steps = MOST_STEPS; steps && folders.count > MOST_FOLDERS; steps--) {
        vec_free(&folders);
        folders = topmost(&all, steps);
    }
    cJSON *text = view_object(report->summary, "source_text");
    view_number(text, "files", sources.count);
    cJSON *list = view_array(text, "folders");
    vec_each (folder, &folders)
        view_text(list, NULL, *folder);
    vec_free(&folders);
    table_free(&all);
    return true;
}

const struct topic source_text_topic = {"source_text", .describe = describe};
