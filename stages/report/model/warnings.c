#include "stages/report/model/warnings.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"

#include <stdio.h>

enum { MOST_WARNINGS = 20 };

static int compare_warnings(const void *left_item, const void *right_item) {
    const struct problem_record *left = &((const struct warning *)left_item)->problem,
                                *right = &((const struct warning *)right_item)->problem;
    int order = compare_u64(left->severity, right->severity);
    if (!order && left->severity == SEVERITY_LOSS)
        order = compare_u64(right->count, left->count);
    order = order ? order : strcmp(left->kind, right->kind);
    order = order ? order : compare_u64(right->count, left->count);
    order = order ? order : strcmp(left->image_path, right->image_path);
    return order ? order : strcmp(left->message, right->message);
}

/* A missing file, for one, is a problem of trace and another of samples. */
static bool read_the_same(const struct problem_record *left, const struct problem_record *right) {
    return left->kind == right->kind && left->image_path == right->image_path &&
           left->message == right->message && left->remedy == right->remedy;
}

struct warnings warnings_in_order(const struct profile *profile) {
    struct problem_list problems = facts_problems(profile);
    struct warnings warnings = {0};
    vec_each (problem, &problems) {
        const char *amount = facts_problem_amount(problem);
        struct warning *last = warnings.count ? vec_last(&warnings) : NULL;
        if (!last || !read_the_same(&last->problem, problem)) {
            vec_push(&warnings, (struct warning){*problem, amount});
            continue;
        }
        last->amount = *last->amount ? intern_format("%s, %s", last->amount, amount) : amount;
        last->problem.count = max_u64(last->problem.count, problem->count);
    }
    vec_free(&problems);
    vec_sort(&warnings, compare_warnings);
    return warnings;
}

void warnings_describe(const struct warning *warning, struct text *line) {
    const struct problem_record *problem = &warning->problem;
    text_add_printable(line, problem->kind);
    if (*warning->amount)
        text_add_printable(line, intern_format(" (%s)", warning->amount));
    text_add(line, ": ");
    if (!strstr(problem->message, problem->image_path))
        text_add_printable(line, intern_format("%s: ", problem->image_path));
    text_add_printable(line, problem->message);
    if (*problem->remedy)
        text_add_printable(line, intern_format(" %s", problem->remedy));
}

static void name_losses(const struct warning *warnings, size_t count, struct text *line) {
    for (size_t i = 0; i < count && warnings[i].problem.severity == SEVERITY_LOSS; i++) {
        const struct problem_record *problem = &warnings[i].problem;
        if (i && problem->kind == warnings[i - 1].problem.kind &&
            problem->image_path == warnings[i - 1].problem.image_path)
            continue;
        text_add(line,
                 i ? ", " : "tracemill: warning: the verdict is partial; the summary explains ");
        text_add_printable(line, problem->kind);
        text_add(line, *problem->image_path ? " of " : "");
        text_add_printable(line, problem->image_path);
    }
    text_add(line, line->size ? "\n" : "");
}

void warnings_print(const struct profile *profile, bool follows_summary) {
    struct text lines = {0};
    struct warnings warnings = warnings_in_order(profile);
    size_t shown = follows_summary ? min_u64(warnings.count, WARNINGS_IN_SUMMARY) : 0;
    name_losses(warnings.items, shown, &lines);
    for (size_t i = shown; i < min_u64(warnings.count, MOST_WARNINGS); i++) {
        text_format(&lines, "tracemill: %s: ",
                    warnings.items[i].problem.severity == SEVERITY_LOSS ? "warning" : "note");
        warnings_describe(&warnings.items[i], &lines);
        text_add_char(&lines, '\n');
    }
    if (warnings.count > MOST_WARNINGS)
        text_format(&lines, "tracemill: and %zu more; a report's summary.json lists them all\n",
                    warnings.count - MOST_WARNINGS);
    fputs(text_string(&lines), stderr);
    text_free(&lines);
    vec_free(&warnings);
}
