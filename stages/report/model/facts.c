#include "stages/report/model/facts.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/wording.h"

static const struct status {
    const char *name, *meaning;
} statuses[] = {
    [IMAGE_MISSING] = {"missing", "no file was found"},
    [IMAGE_WRONG] = {"wrong", "the file found is not the one that ran"},
    [IMAGE_WITHDRAWN] = {"withdrawn", "the file found kept contradicting the trace"},
    [IMAGE_NAMES_ONLY] = {"names-only", "its functions have names, but its code is not at hand"},
    [IMAGE_UNVERIFIED] = {"unverified", "the recording has no build ID to check it by"},
    [IMAGE_VERIFIED] = {"verified", "its build ID matches"},
};

bool facts_have_trace(const struct profile *profile) {
    return profile_counter(profile, "trace.bytes") || profile_counter(profile, "trace.fragments") ||
           profile_all(profile, range).count;
}

bool facts_are_usable(const struct profile *profile) {
    return facts_have_trace(profile) || profile_counter(profile, "spe.samples") ||
           profile_counter(profile, "samples") || profile_all(profile, shard).count;
}

bool facts_have_problem(const struct profile *profile, enum severity severity) {
    return profile_match(profile, problem, 1, severity).count;
}

bool facts_have_selection(const struct profile *profile) {
    return problems_find(profile, CAUSE_SELECTION);
}

bool facts_check_selection(const struct profile *profile, struct error *error) {
    if (!facts_have_selection(profile) || facts_have_problem(profile, SEVERITY_LOSS) ||
        profile_counter(profile, "trace.instructions") || profile_counter(profile, "spe.samples") ||
        profile_counter(profile, "samples") || profile_all(profile, shard).count)
        return true;
    const struct problem_record *why = problems_find(profile, CAUSE_SELECTION);
    profile_each (problem, profile, problem)
        why = problem->cause == CAUSE_SELECTION && *problem->subject ? problem : why;
    const struct recording_record *recording = profile_all(profile, recording).items;
    return fail(error, "%s: nothing ran in the part that was chosen. %s %s",
                recording ? recording->name : "the input", why->message, why->remedy);
}

bool facts_may_have_gaps(const struct profile *profile) {
    profile_each (problem, profile, problem)
        if (problem_affects(problem, AFFECTS_TRACE))
            return true;
    return false;
}

const char *facts_unseen(const struct profile *profile) {
    return facts_may_have_gaps(profile) ? "not seen" : "never ran";
}

static int compare_paths(const void *left_item, const void *right_item) {
    const struct image_record *left = *(const struct image_record *const *)left_item,
                              *right = *(const struct image_record *const *)right_item;
    int order = strcmp(left->path, right->path);
    return order ? order : strcmp(left->image, right->image);
}

struct image_list facts_images_by_path(const struct profile *profile) {
    struct image_list images = {0};
    profile_each (image, profile, image)
        vec_push(&images, image);
    vec_sort(&images, compare_paths);
    return images;
}

static const struct status *status_of(const struct image_record *image) {
    return &statuses[image->status < COUNT_OF(statuses) ? image->status : IMAGE_UNVERIFIED];
}

const char *facts_status_name(const struct image_record *image) {
    return status_of(image)->name;
}

const char *facts_status_meaning(const struct image_record *image) {
    return status_of(image)->meaning;
}

static int compare_as_shown(const void *left_item, const void *right_item) {
    const struct problem_record *left = left_item, *right = right_item;
    int order = compare_u64(left->severity, right->severity);
    order = order ? order : strcmp(left->kind, right->kind);
    order = order ? order : strcmp(left->image_path, right->image_path);
    order = order ? order : strcmp(left->message, right->message);
    order = order ? order : strcmp(left->remedy, right->remedy);
    return order ? order : strcmp(left->unit, right->unit);
}

struct problem_list facts_problems(const struct profile *profile) {
    struct problem_list all = {0}, shown = {0};
    bool has_coverage = facts_have_trace(profile);
    profile_each (problem, profile, problem) {
        enum problem_cause cause = cause_row_of(problem)->cause;
        if (has_coverage || (cause != CAUSE_NOT_A64 && cause != CAUSE_UNREAD_OBJECT))
            vec_push(&all, *problem);
    }
    vec_sort(&all, compare_as_shown);
    vec_each (problem, &all) {
        if (!shown.count || compare_as_shown(vec_last(&shown), problem) != 0)
            vec_push(&shown, *problem);
        else if (*problem->unit)
            vec_last(&shown)->count += problem->count;
    }
    vec_free(&all);
    return shown;
}

const char *facts_problem_amount(const struct problem_record *problem) {
    return *problem->unit ? wording_count(problem->count, problem->unit) : "";
}
