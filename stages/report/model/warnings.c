#include "stages/report/model/warnings.h"

#include "pipeline/base/memory.h"

#include <stdio.h>

enum { MOST_WARNINGS = 20 };

static int compare_problems(const void *left_item, const void *right_item) {
    const struct problem_record *left = left_item, *right = right_item;
    int order = compare_u64(left->severity, right->severity);
    if (!order && left->severity == SEVERITY_LOSS)
        order = compare_u64(right->count, left->count);
    order = order ? order : strcmp(left->kind, right->kind);
    order = order ? order : compare_u64(right->count, left->count);
    order = order ? order : strcmp(left->image_path, right->image_path);
    return order ? order : strcmp(left->message, right->message);
}

struct problem_list warnings_in_order(const struct profile *profile) {
    struct problem_list problems = facts_problems(profile);
    vec_sort(&problems, compare_problems);
    return problems;
}

static void name_losses(const struct problem_record *problems, size_t count, struct text *line) {
    for (size_t i = 0; i < count && problems[i].severity == SEVERITY_LOSS; i++) {
        if (i && problems[i].kind == problems[i - 1].kind &&
            problems[i].image_path == problems[i - 1].image_path)
            continue;
        text_add(line,
                 i ? ", " : "tracemill: warning: the verdict is partial; the summary explains ");
        text_add_printable(line, problems[i].kind);
        text_add(line, *problems[i].image_path ? " of " : "");
        text_add_printable(line, problems[i].image_path);
    }
    text_add(line, line->size ? "\n" : "");
}

void warnings_print(const struct profile *profile, bool follows_summary) {
    struct text lines = {0};
    struct problem_list problems = warnings_in_order(profile);
    size_t shown = follows_summary ? min_u64(problems.count, WARNINGS_IN_SUMMARY) : 0;
    name_losses(problems.items, shown, &lines);
    for (size_t i = shown; i < min_u64(problems.count, MOST_WARNINGS); i++) {
        text_format(&lines, "tracemill: %s: ",
                    problems.items[i].severity == SEVERITY_LOSS ? "warning" : "note");
        facts_describe_problem(&problems.items[i], &lines);
        text_add_char(&lines, '\n');
    }
    if (problems.count > MOST_WARNINGS)
        text_format(&lines, "tracemill: and %zu more; a report's summary.json lists them all\n",
                    problems.count - MOST_WARNINGS);
    fputs(text_string(&lines), stderr);
    text_free(&lines);
    vec_free(&problems);
}
