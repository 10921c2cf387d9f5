#include "stages/report/compare/line_changes.h"

#include "pipeline/analysis/line_match.h"

/* A function starts at `line`, and started at `old_line`; 0 if it is new. */
struct start {
    uint64_t line, old_line;
};

struct starts {
    struct start *items;
    size_t count, capacity;
};

static int compare_starts(const void *left, const void *right) {
    int order = compare_leading_u64(left, right);
    return order ? order
                 : compare_u64(((const struct start *)left)->old_line,
                               ((const struct start *)right)->old_line);
}

static struct starts starts_in(const struct profile *profile, const char *file,
                               const struct profile *old_profile, const char *old_file) {
    struct starts starts = {0};
    struct source_function_slice functions = profile_match(profile, source_function, 1, file);
    slice_each (function, functions) {
        const struct source_function_record *old =
            profile_find(old_profile, source_function, 2, old_file, function->origin);
        vec_push(&starts, (struct start){function->line, old ? old->line : 0});
    }
    vec_sort(&starts, compare_starts);
    return starts;
}

/* Without both texts, a line is known by its distance from the start of its function. */
static uint64_t old_line_by_start(const struct starts *starts, uint64_t line) {
    size_t rank = vec_rank(starts, line, line);
    const struct start *start = rank ? &starts->items[rank - 1] : NULL;
    return start && start->old_line ? start->old_line + (line - start->line) : 0;
}

void line_changes_add(struct line_changes *changes, struct catalog *old_catalog,
                      const char *old_path, struct catalog *catalog, const char *path) {
    struct file_subject *file = catalog_file(catalog, path),
                        *old_file = catalog_file(old_catalog, old_path);
    size_t line_count = 0;
    uint64_t *matches = file->text.size && old_file->text.size
                            ? line_match(old_file->text, file->text, &line_count)
                            : NULL;
    struct starts starts = starts_in(catalog->profile, path, old_catalog->profile, old_path);
    struct line_slice lines = profile_match(catalog->profile, line, 1, path);
    slice_each (line, lines) {
        uint64_t number = !matches                   ? old_line_by_start(&starts, line->line)
                          : line->line <= line_count ? matches[line->line]
                                                     : 0;
        const struct line_record *old =
            number ? profile_find(old_catalog->profile, line, 2, old_path, number) : NULL;
        if (!old || !old->is_counted || !line->is_counted || !old->count == !line->count)
            continue;
        vec_push(changes, (struct line_change){path, line->line, number, old->count, line->count});
        changes->has_lines_without_text |= !matches;
    }
    vec_free(&starts);
    free(matches);
}
