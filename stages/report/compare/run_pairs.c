#include "stages/report/compare/run_pairs.h"

#include "pipeline/analysis/runs.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/run_name.h"

enum { MOST_LISTED = 5 };

static bool are_known(const struct runs *runs) {
    vec_each (run, runs)
        if (!run->is_known || (!*run->name && runs->count > 1))
            return false;
    return runs->count;
}

static bool has_names(const struct runs *runs) {
    vec_each (run, runs)
        if (run->is_named)
            return true;
    return false;
}

static void list_only_in(const struct runs *runs, const struct runs *others, struct words *names,
                         struct table *left_out) {
    vec_each (run, runs)
        if (!runs_find(others, run->name)) {
            vec_push(names, run->name);
            table_at(left_out, table_key(run->name), 0);
        }
}

/* An older profile has only the paths of its recordings. */
static void list_missing_paths(struct run_pairs *pairs, const struct profile *before,
                               const struct profile *after) {
    if (profile_all(after, recording).count >= profile_all(before, recording).count)
        return;
    struct table names = {0};
    profile_each (recording, after, recording)
        table_at(&names, table_key(run_name_of(recording->name)), 0)->number++;
    profile_each (recording, before, recording) {
        struct table_entry *left = table_at(&names, table_key(run_name_of(recording->name)), 0);
        if (left->number)
            left->number--;
        else
            vec_push(&pairs->missing, run_name_of(recording->name));
    }
    table_free(&names);
}

/* False if the runs have no figures of their own. */
static bool pair(struct run_pairs *pairs, const struct runs *old, const struct runs *new) {
    bool are_single = old->count <= 1 && new->count <= 1;
    if (are_single && are_known(old) && are_known(new) && !(has_names(old) && has_names(new)))
        return true;
    if (!are_known(old) || !are_known(new) || !*old->items->name || !*new->items->name) {
        if (!are_single)
            pairs->warning = "Runs are not compared one by one, because an older version of "
                             "Tracemill kept no figures for them.";
        return false;
    }
    vec_each (run, new)
        pairs->common += runs_find(old, run->name) != NULL;
    if (!pairs->common && old->count == new->count && !has_names(old) && !has_names(new)) {
        pairs->warning = "Runs are not compared one by one, because no recording has the path of "
                         "one in the baseline. Name them with --run NAME=DATA.";
        return true;
    }
    list_only_in(old, new, &pairs->missing, &pairs->left_out);
    list_only_in(new, old, &pairs->added, &pairs->left_out);
    return true;
}

void run_pairs_find(struct run_pairs *pairs, const struct profile *before,
                    const struct profile *after) {
    struct runs old = runs_of(before), new = runs_of(after);
    if (!pair(pairs, &old, &new))
        list_missing_paths(pairs, before, after);
    runs_free(&old);
    runs_free(&new);
}

const char *run_pairs_list(const struct words *names) {
    const char *list = "";
    for (size_t i = 0; i < min_u64(names->count, MOST_LISTED); i++)
        list = intern_format("%s%s%s", list,
                             !i                     ? ""
                             : i + 1 < names->count ? ", "
                                                    : " and ",
                             names->items[i]);
    return names->count > MOST_LISTED
               ? intern_format("%s and %zu more", list, names->count - MOST_LISTED)
               : list;
}

void run_pairs_free(struct run_pairs *pairs) {
    vec_free(&pairs->missing);
    vec_free(&pairs->added);
    table_free(&pairs->left_out);
}
