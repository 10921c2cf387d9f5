#include "stages/report/facts.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"

static const struct status {
    const char *name, *meaning;
} statuses[] = {
    [IMAGE_MISSING] = {"missing", "no file was found"},
    [IMAGE_WRONG] = {"wrong", "the file found is not the one that ran"},
    [IMAGE_WITHDRAWN] = {"withdrawn", "the file found kept contradicting the trace"},
    [IMAGE_UNVERIFIED] = {"unverified", "the recording has no build ID to check it by"},
    [IMAGE_VERIFIED] = {"verified", "its build ID matches"},
};

bool facts_have_trace(const struct profile *profile) {
    return profile_counter(profile, "trace.bytes") || profile_counter(profile, "trace.fragments") ||
           profile_all(profile, range).count;
}

bool facts_are_usable(const struct profile *profile) {
    return facts_have_trace(profile);
}

bool facts_have_problem(const struct profile *profile, enum severity severity) {
    return profile_match(profile, problem, 1, severity).count;
}

const char *facts_image_path(const struct profile *profile, const char *image) {
    const struct image_record *record = profile_find(profile, image, 1, image);
    return record ? record->path : image;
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

const char *facts_problem_amount(const struct problem_record *problem) {
    if (!*problem->unit)
        return "";
    struct text amount = {0};
    text_add_grouped(&amount, problem->count);
    text_format(&amount, " %s", problem->unit);
    if (problem->count != 1) {
        bool is_y = string_ends_with(problem->unit, "ry");
        amount.size -= is_y;
        text_add(&amount,
                 is_y ? "ies"
                 : string_ends_with(problem->unit, "ch") || string_ends_with(problem->unit, "s")
                     ? "es"
                     : "s");
    }
    const char *result = intern(text_string(&amount));
    text_free(&amount);
    return result;
}

void facts_describe_problem(const struct problem_record *problem, struct text *line) {
    const char *amount = facts_problem_amount(problem);
    text_add_printable(line, problem->kind);
    if (*amount)
        text_add_printable(line, intern_format(" (%s)", amount));
    text_add(line, ": ");
    if (!strstr(problem->message, problem->image_path))
        text_add_printable(line, intern_format("%s: ", problem->image_path));
    text_add_printable(line, problem->message);
    if (*problem->remedy)
        text_add_printable(line, intern_format(" %s", problem->remedy));
}
