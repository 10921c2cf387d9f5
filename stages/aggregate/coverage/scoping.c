#include "stages/aggregate/coverage/scoping.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

static bool is_system(const struct image_record *image) {
    return !image->is_kernel && !image->is_requested && scope_is_system_image(image->path);
}

/* An image that is not at hand has no ranges, but it is listed only if it was entered. */
static bool own_code_ran(const struct profile *profile) {
    profile_each (image, profile, image) {
        bool is_file = image->path[0] == '/' && !string_starts_with(image->path, "//");
        if (!is_system(image) && (is_file || image->is_kernel) &&
            (image->status < IMAGE_UNVERIFIED || image->is_requested ||
             profile_find(profile, range, 1, image->image)))
            return true;
    }
    return false;
}

static bool matches_anything(const struct profile *profile, const char *pattern) {
    struct words glob = {&pattern, 1};
    profile_each (image, profile, image)
        if (scope_globs_match(&glob, image->path))
            return true;
    profile_each (text, profile, image_text)
        if (scope_globs_match(&glob, text->file))
            return true;
    return false;
}

static void note_idle_globs(struct profile *profile) {
    profile_each (glob, profile, scope) {
        if (matches_anything(profile, glob->pattern))
            continue;
        const char *given =
            intern_format("--%s '%s'", glob->is_exclusion ? "exclude" : "include", glob->pattern);
        problem_add(profile, CAUSE_UNMATCHED_GLOB,
                    intern_format("%s matches no image and no source file.", given),
                    "A glob must match a whole path, or all that follows one of its slashes. End a "
                    "folder with a slash.",
                    .subject = given);
    }
}

void scoping_start(struct scoping *scoping, struct profile *profile,
                   const struct options *options) {
    if (options->includes.count || options->excludes.count)
        profile_clear_type(profile, RECORD_SCOPE);
    vec_each (glob, &options->includes)
        profile_add(profile, scope, false, *glob);
    vec_each (glob, &options->excludes)
        profile_add(profile, scope, true, *glob);
    profile_merge(profile);
    note_idle_globs(profile);
    profile_merge(profile);
    *scoping = (struct scoping){profile, .only_system_ran = !own_code_ran(profile)};
    profile_each (glob, profile, scope)
        vec_push(glob->is_exclusion ? &scoping->excludes : &scoping->includes, glob->pattern);
}

void scoping_free(struct scoping *scoping) {
    vec_free(&scoping->includes);
    vec_free(&scoping->excludes);
    table_free(&scoping->decisions);
}

/* Then its code without lines is the toolchain's: start-up code, stubs and static libraries. */
static bool has_own_lines(const struct profile *profile, const struct image_record *image) {
    if (image->is_kernel || image->detail != DETAIL_LINES)
        return false;
    struct function_slice functions = profile_match(profile, function, 1, image->image);
    slice_each (function, functions)
        if (*function->file && !scope_is_system_source(function->file))
            return true;
    return false;
}

static bool decide(const struct scoping *scoping, const struct image_record *image,
                   const char *file) {
    if (scope_globs_match(&scoping->excludes, image->path) ||
        scope_globs_match(&scoping->excludes, file))
        return false;
    if (!*file && has_own_lines(scoping->profile, image))
        return false;
    if (scope_globs_match(&scoping->includes, file))
        return true;
    if (scope_is_system_source(file))
        return false;
    if (scoping->includes.count)
        return scope_globs_match(&scoping->includes, image->path);
    return !is_system(image) || scoping->only_system_ran;
}

bool scoping_counts(struct scoping *scoping, const struct image_record *image, const char *file) {
    struct table_entry *entry = table_at(&scoping->decisions, table_key(image), table_key(file));
    if (!entry->number)
        entry->number = 1 + decide(scoping, image, file);
    return entry->number - 1;
}
