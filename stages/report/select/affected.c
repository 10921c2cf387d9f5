/* The runs that a patch may affect. docs/suites.md has the rules. */
#include "pipeline/analysis/scope.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/compare/patch/matching.h"
#include "stages/report/select/choice.h"
#include "stages/report/select/edits.h"
#include "stages/report/select/reach.h"

#include <inttypes.h>

struct selection {
    struct choice_of_runs *choice;
    const struct options *options;
    struct catalog catalog;
    struct known_texts texts;
    struct reach reach;
    struct run_index *indexes; /* for each image; made when needed */
    uint8_t *set;
    bool changes_code;
};

static void choose_all(const struct selection *selection, const char *reason) {
    for (size_t run = 0; run < selection->choice->suite.runs.count; run++)
        choice_add(selection->choice, run, reason);
}

static void gather_image(const struct selection *selection, const char *image) {
    const struct suite *suite = &selection->choice->suite;
    struct footprint_slice footprints = profile_match(suite->profile, footprint, 1, image);
    slice_each (footprint, footprints) {
        size_t run = suite_run_of(suite, footprint->recording);
        if (run != NO_RUN)
            run_set_add(selection->set, run);
    }
}

static void gather_reach(struct selection *selection) {
    for (size_t i = 0; i < selection->catalog.images.count; i++) {
        struct address_set *code = &selection->reach.code[i];
        struct run_index *index = &selection->indexes[i];
        if (code->count && !index->sets)
            *index = run_index_of(&selection->choice->suite,
                                  selection->catalog.images.items[i].record->image, FOOTPRINT_CODE);
        vec_each (span, code)
            run_index_gather(index, span->start, span->end, selection->set);
        code->count = 0;
    }
}

/* Empties the set. */
static void choose_gathered(const struct selection *selection, const char *reason) {
    const struct suite *suite = &selection->choice->suite;
    run_set_each(run, ((struct bytes){selection->set, suite->set_size}), suite->runs.count)
        choice_add(selection->choice, run, reason);
    memset(selection->set, 0, suite->set_size);
}

static void gather_users(const struct selection *selection, const char *file) {
    profile_each (text, selection->catalog.profile, image_text)
        if (text->file == file)
            gather_image(selection, text->image);
}

/* Its code may be in them with no line to show it, or have been worked out in a caller that cannot
 * be read. */
static void gather_unlike_users(const struct selection *selection,
                                const struct known_text *changed) {
    const struct profile *profile = selection->catalog.profile;
    const char *file = changed->spelling.file->is.name;
    profile_each (text, profile, image_text)
        if (profile_find(profile, image_text, 2, text->image, file) &&
            (text->digest == NO_TEXT
                 ? text->file == file ||
                       (changed->is_seen_elsewhere && !scope_is_system_source(text->file))
                 : profile_find(profile, other_text, 2, text->file, text->digest) != NULL))
            gather_image(selection, text->image);
}

static void choose_for_effect(struct selection *selection, struct known_text *text,
                              const char *path, struct effect effect) {
    const char *place = intern_format("%s:%" PRIu64, path, effect.line),
               *what = "is outside all functions";
    if (effect.audience == AUDIENCE_SITE &&
        reach_is_unknown(&selection->texts, effect.site.routine)) {
        effect.audience = edits_audience_of_file(text);
        what = "is in a function that can run without a sign";
    }
    const char *reason = NULL;
    switch (effect.audience) {
    case AUDIENCE_SITE:
        reach_add_site(&selection->reach, effect.site);
        reason =
            intern_format("may reach %s, in %s", place, routine_outline(effect.site.routine)->name);
        break;
    case AUDIENCE_UNIT:
        reach_add_text(&selection->reach, text);
        reason = intern_format("%s %s, and it runs code of that file", place, what);
        break;
    case AUDIENCE_IMAGES:
        gather_users(selection, text->spelling.file->is.name);
        reason = intern_format("%s %s, and it loads an image that has that file", place, what);
        break;
    case AUDIENCE_ALL:
        choose_all(selection, intern_format("%s %s, and any file may include it", place, what));
        return;
    }
    gather_reach(selection);
    choose_gathered(selection, reason);
}

static void choose_for_source(struct selection *selection, const char *file,
                              const struct changed_file *change) {
    struct known_text *text = known_text_of(&selection->texts, file);
    if (!text) {
        const char *reason =
            intern_format("%s is not C or C++, or its text is not in the profile", change->path);
        if (!matching_is_compiled(file))
            choose_all(selection, reason);
        gather_users(selection, file);
        choose_gathered(selection, reason);
        selection->changes_code = true;
        return;
    }
    struct effects effects = edits_find(text, change);
    vec_each (effect, &effects)
        choose_for_effect(selection, text, change->path, *effect);
    if (effects.count) {
        gather_unlike_users(selection, text);
        choose_gathered(
            selection,
            intern_format(
                "it loads an image with %s, and some of that image's text is missing or differs",
                change->path));
    }
    selection->changes_code |= effects.count > 0;
    vec_free(&effects);
}

static bool check_fit(struct file_subject *file, const struct changed_file *change,
                      struct error *error) {
    uint64_t wrong = 0, count = catalog_line_count(file);
    vec_each (line, &change->old_lines)
        wrong = !wrong && matching_line_differs(file, line) ? line->number : wrong;
    if (!wrong && count && change->edits.count && vec_last(&change->edits)->line > count + 1)
        wrong = vec_last(&change->edits)->line;
    return !wrong || fail(error,
                          "%s:%" PRIu64 ": the patch does not fit the text that the profile has of "
                          "%s; make the diff against the revision that was recorded",
                          change->path, wrong, file->is.name);
}

/* One file may have been built under several paths. */
static void choose_for_twins(struct selection *selection, const struct file_subject *file,
                             const struct changed_file *change) {
    profile_each (source, selection->catalog.profile, source)
        if (source->file != file->is.name &&
            string_equals(path_basename(source->file), path_basename(file->is.name)) &&
            !record_compare_bytes(source->text, file->text))
            choose_for_source(selection, source->file, change);
}

static bool is_excluded(const struct selection *selection, const struct changed_file *change,
                        const struct file_subject *file) {
    const struct words *globs = &selection->options->excludes;
    return (scope_globs_match(globs, change->path) ||
            (file && scope_globs_match(globs, file->is.name))) &&
           (!change->old_path || scope_globs_match(globs, change->old_path));
}

static bool choose_for_file(struct selection *selection, const struct changed_file *change,
                            struct file_match match, struct error *error) {
    if (is_excluded(selection, change, match.file))
        return true;
    if (!match.file) {
        choose_all(selection,
                   intern_format(change->is_more_than_edited
                                     ? "%s is added, deleted, renamed or binary, or has a new mode"
                                 : match.is_ambiguous ? "%s could be several files of the profile"
                                                      : "%s is not in the profile",
                                 change->path));
        return true;
    }
    if (!check_fit(match.file, change, error))
        return false;
    choose_for_source(selection, match.file->is.name, change);
    choose_for_twins(selection, match.file, change);
    return true;
}

static bool is_installed(const struct image_record *image) {
    static const char *const folders[] = {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (string_starts_with(image->path, folders[i]))
            return true;
    return image->is_kernel || scope_is_system_image(image->path);
}

static void choose_unjudged(const struct selection *selection) {
    choice_add_incomplete(selection->choice);
    profile_each (image, selection->catalog.profile, image)
        if (image->detail != DETAIL_LINES && !is_installed(image) &&
            !scope_globs_match(&selection->options->excludes, image->path)) {
            gather_image(selection, image->image);
            choose_gathered(
                selection, intern_format("it runs %s, whose lines are not all known", image->path));
        }
}

static bool choose(struct selection *selection, const struct unified_diff *diff,
                   struct error *error) {
    struct file_match *matches = matching_find(&selection->catalog, diff, SIDE_OLD);
    bool ok = true;
    for (size_t i = 0; ok && i < diff->files.count; i++)
        ok = choose_for_file(selection, &diff->files.items[i], matches[i], error);
    free(matches);
    if (selection->changes_code)
        choose_unjudged(selection);
    return ok;
}

bool choice_add_affected(struct choice_of_runs *choice, const struct options *options,
                         struct error *error) {
    struct unified_diff diff = {0};
    bool ok = true;
    vec_each (path, &options->diffs)
        ok = ok && unified_diff_read(&diff, *path, error);
    if (ok && !diff.files.count)
        options_warn(options, "the patch is empty, so no run is selected");
    struct selection selection = {choice, options,
                                  .set = memory_zeroed(1, choice->suite.set_size + 1)};
    catalog_init(&selection.catalog, choice->suite.profile);
    known_texts_read(&selection.texts, &selection.catalog);
    reach_start(&selection.reach, &selection.texts);
    selection.indexes =
        memory_zeroed(selection.catalog.images.count + 1, sizeof *selection.indexes);

    ok = ok && choose(&selection, &diff, error);

    for (size_t i = 0; i < selection.catalog.images.count; i++)
        run_index_free(&selection.indexes[i]);
    free(selection.indexes);
    free(selection.set);
    reach_free(&selection.reach);
    known_texts_free(&selection.texts);
    catalog_free(&selection.catalog);
    unified_diff_free(&diff);
    return ok;
}
