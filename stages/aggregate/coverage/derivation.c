/* Joins the figures of the images by source file, and sums them up. */
#include "stages/aggregate/coverage/derivation.h"

#define ADD_FIGURE(type, name, kind, rule)                                                         \
    if (RULE_##rule == RULE_SUM)                                                                   \
        sum->name += part->name;

void coverage_add(struct coverage_record *sum, const struct coverage_record *part) {
    COVERAGE_FIELDS(ADD_FIGURE, coverage)
}

static struct coverage_record *file_coverage(struct table *files, const char *file, bool in_scope) {
    struct table_entry *entry = table_at(files, table_key(file), 0);
    if (!entry->pointer)
        entry->pointer =
            memory_copy(&(struct coverage_record){LEVEL_FILE, .file = file, .in_scope = in_scope},
                        sizeof(struct coverage_record));
    struct coverage_record *coverage = entry->pointer;
    return coverage->in_scope == in_scope ? coverage : NULL;
}

/* A file that is in scope leaves out its copies in images that are not: so what is in scope must
 * come first. */
static void add_files(struct profile *profile, struct profile *part, bool in_scope,
                      struct table *files) {
    struct coverage_record *file;
    profile_merge(part);
    profile_each (line, part, line) {
        if (!(file = file_coverage(files, line->file, in_scope)))
            continue;
        profile_put(profile, RECORD_LINE, line);
        file->executed += line->executed;
        file->instructions_hit += line->instructions_hit;
        file->instructions_total += line->instructions_total;
        file->instructions_not_traced += line->instructions_not_traced;
        file->lines_hit += line->count > 0;
        file->lines_total += line->is_counted;
    }
    profile_each (branch, part, line_branch) {
        if (!(file = file_coverage(files, branch->file, in_scope)))
            continue;
        profile_put(profile, RECORD_LINE_BRANCH, branch);
        file->branches_hit += (uint64_t)((branch->taken > 0) + (branch->not_taken > 0));
        file->branches_total += 2;
    }
    profile_each (function, part, source_function) {
        if (!(file = file_coverage(files, function->file, in_scope)))
            continue;
        profile_put(profile, RECORD_SOURCE_FUNCTION, function);
        bool is_counted = function->in_scope == in_scope; /* or else a comment excludes it */
        file->functions_hit += is_counted && function->ran;
        file->functions_total += is_counted;
    }
    profile_free(part);
}

void derive_coverage(struct profile *profile, const struct options *options) {
    struct derivation derivation = {profile, .exclusions = {profile},
                                    .total = {LEVEL_TOTAL, .in_scope = true}};
    struct coverage_record *total = &derivation.total;
    scoping_start(&derivation.scoping, profile, options);
    run_tally_start(&derivation.runs, profile);
    profile_each (image, profile, image)
        if (image->status >= IMAGE_UNVERIFIED && profile_find(profile, function, 1, image->image))
            derive_image(&derivation, image);
    run_tally_finish(&derivation.runs);
    exclusions_free(&derivation.exclusions);
    scoping_free(&derivation.scoping);

    struct table files = {0};
    add_files(profile, &derivation.by_scope[true], true, &files);
    add_files(profile, &derivation.by_scope[false], false, &files);
    for (const struct table_entry *entry = NULL; (entry = table_next(&files, entry));) {
        const struct coverage_record *file = entry->pointer;
        profile_put(profile, RECORD_COVERAGE, file);
        if (file->in_scope)
            coverage_add(total,
                         &(struct coverage_record){.lines_hit = file->lines_hit,
                                                   .lines_total = file->lines_total,
                                                   .functions_hit = file->functions_hit,
                                                   .functions_total = file->functions_total});
    }
    table_free_pointers(&files);
    profile_put(profile, RECORD_COVERAGE, total);
    profile_merge(profile);
}
