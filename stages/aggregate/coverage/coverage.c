#include "stages/aggregate/coverage/coverage.h"

#include "pipeline/analysis/problems.h"
#include "stages/aggregate/coverage/file_join.h"
#include "stages/aggregate/coverage/image_coverage.h"

static bool has_gaps(const struct profile *profile) {
    profile_each (problem, profile, problem)
        if (problem_affects(problem, AFFECTS_TRACE))
            return true;
    return false;
}

static bool is_described(const struct profile *profile, const struct image_record *image) {
    return image->status >= IMAGE_UNVERIFIED &&
           (profile_find(profile, function, 1, image->image) ||
            profile_find(profile, definition, 1, image->image) ||
            profile_find(profile, removed_line, 1, image->image));
}

void derive_coverage(struct profile *profile, const struct options *options) {
    if (options->exception_branches)
        profile_add(profile, coverage_choice, CHOICE_EXCEPTION_BRANCHES);
    struct derivation derivation = {
        profile, .exclusions = {profile}, .namesakes = {profile},
        .total = {LEVEL_TOTAL, .in_scope = true, .rules = RULES_OF_STATEMENTS}};
    scoping_start(&derivation.scoping, profile, options);
    derivation.has_gaps = has_gaps(profile);
    derivation.counts_cleanup =
        profile_find(profile, coverage_choice, 1, CHOICE_EXCEPTION_BRANCHES) != NULL;
    run_tally_start(&derivation.runs, profile);
    profile_each (image, profile, image)
        if (is_described(profile, image))
            image_coverage_derive(&derivation, image);

    exclusions_free(&derivation.exclusions);
    namesakes_free(&derivation.namesakes);
    scoping_free(&derivation.scoping);
    file_join(&derivation);
    run_tally_finish(&derivation.runs);
    profile_merge(profile);
}
