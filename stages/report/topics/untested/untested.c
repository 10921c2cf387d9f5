/* Where to add tests: the largest pieces that never ran, one-way branches, and a patch's lines. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/topics/untested/patch.h"

#include <inttypes.h>

enum { MOST_LISTED = 100 };

/* Lines in a row that did not run, or a whole function that has no source. */
struct piece {
    uint64_t instructions, lines;
    const char *file;
    uint64_t first, last;
    const struct source_function_record *function; /* that holds it, if one does */
    const struct function_subject *bare;
    size_t order;
};

struct pieces {
    struct piece *items;
    size_t count, capacity;
};

static int compare_function_lines(const void *left_item, const void *right_item) {
    const struct source_function_record *left = *(
                                            const struct source_function_record *const *)left_item,
                                        *right = *(
                                            const struct source_function_record *const *)right_item;
    int order = compare_u64(left->line, right->line);
    if (!order)
        order = compare_u64(left->ran, right->ran);
    return order ? order : strcmp(left->origin, right->origin);
}

/* A piece ends at a line that ran, and at the start of the next function. */
static void add_file_pieces(const struct profile *profile, const char *file,
                            struct pieces *pieces) {
    VEC(const struct source_function_record *) functions = {0};
    struct source_function_slice records = profile_match(profile, source_function, 1, file);
    slice_each (function, records)
        vec_push(&functions, function);
    vec_sort(&functions, compare_function_lines);
    size_t passed = 0;
    bool is_open = false;
    struct line_slice lines = profile_match(profile, line, 1, file);
    slice_each (line, lines) {
        for (; passed < functions.count && functions.items[passed]->line <= line->line; passed++)
            is_open = false;
        is_open &= !line->count;
        if (line->count || !(line->is_counted || is_open))
            continue;
        if (!is_open)
            vec_push(pieces, (struct piece){.file = file,
                                            .first = line->line,
                                            .function = passed ? functions.items[passed - 1] : NULL,
                                            .order = pieces->count});
        is_open = true;
        struct piece *piece = vec_last(pieces);
        piece->instructions += line->instructions_total - line->instructions_hit;
        piece->lines += line->is_counted;
        piece->last = line->is_counted ? line->line : piece->last;
    }
    vec_free(&functions);
}

static int compare_pieces(const void *left_item, const void *right_item) {
    const struct piece *left = left_item, *right = right_item;
    int order = compare_u64(right->instructions, left->instructions);
    if (!order)
        order = compare_u64(right->lines, left->lines);
    return order ? order : compare_u64(left->order, right->order);
}

static void describe_piece(struct report *report, const struct piece *piece, cJSON *row) {
    view_number(row, "instructions", piece->instructions);
    view_flag(row, "is_whole_function", piece->bare || (piece->function && !piece->function->ran));
    if (piece->bare) {
        view_text(row, "function", piece->bare->is.name);
        view_text(row, "image", piece->bare->image->is.name);
        view_address(row, "address", piece->bare->record->address);
        view_text(row, "link", piece->bare->image->is.page);
        return;
    }
    view_text(row, "function", piece->function ? piece->function->name : NULL);
    view_text(row, "file", piece->file);
    view_number(row, "line", piece->first);
    if (piece->last > piece->first)
        view_number(row, "last_line", piece->last);
    view_number(row, "lines", piece->lines);
    view_text(row, "link", site_link_to_line(report, piece->file, piece->first));
}

static void describe_pieces(struct report *report, cJSON *untested) {
    struct pieces pieces = {0};
    struct coverage_slice files = profile_match(report->profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files)
        if (file->in_scope && file->lines_hit < file->lines_total)
            add_file_pieces(report->profile, file->file, &pieces);
    vec_each (item, &report->catalog.ranked_functions) {
        const struct function_subject *function = (struct function_subject *)*item;
        const struct coverage_record *coverage = function->is.coverage;
        if (coverage->in_scope && !coverage->executed && coverage->instructions_total &&
            !*function->record->file)
            vec_push(&pieces, (struct piece){coverage->instructions_total, .bare = function,
                                             .order = pieces.count});
    }
    vec_sort(&pieces, compare_pieces);
    view_number(untested, "piece_count", pieces.count);
    view_flag(report->view, "has_more_pieces", pieces.count > MOST_LISTED);
    cJSON *rows = view_array(untested, "pieces");
    for (size_t i = 0; i < min_u64(pieces.count, MOST_LISTED); i++)
        describe_piece(report, &pieces.items[i], view_object(rows, NULL));
    vec_free(&pieces);
}

struct one_way {
    struct branch_record branch;
    const struct line_branch_record *at; /* NULL without source */
};

static int compare_one_way(const void *left_item, const void *right_item) {
    const struct branch_record *left = left_item, *right = right_item;
    int order = compare_u64(right->taken + right->not_taken, left->taken + left->not_taken);
    if (!order)
        order = strcmp(left->image, right->image);
    return order ? order : compare_u64(left->address, right->address);
}

static void describe_one_way(struct report *report, const struct one_way *way, cJSON *row) {
    const struct branch_record *branch = &way->branch;
    const struct image_subject *image = catalog_image(&report->catalog, branch->image);
    view_number(row, "taken", branch->taken);
    view_number(row, "not_taken", branch->not_taken);
    view_text(row, "image", image ? image->is.name : NULL);
    view_address(row, "address", branch->address);
    site_add_place(image, branch->address, row, "place");
    if (!way->at)
        return;
    view_text(row, "file", way->at->file);
    view_number(row, "line", way->at->line);
    view_text(row, "link", site_link_to_line(report, way->at->file, way->at->line));
    site_add_text(catalog_file(&report->catalog, way->at->file), way->at->line, row, "text");
}

static void find_one_way(struct report *report, const struct one_way *busiest, uint64_t count) {
    const struct branch_record *branch = &busiest->branch;
    const struct line_branch_record *at = busiest->at;
    const char *place =
        at ? intern_format("%s:%" PRIu64, path_basename(at->file), at->line)
           : site_name(catalog_image(&report->catalog, branch->image), branch->address);
    vec_push(
        &report->findings,
        (struct finding){0.3, "one-way-branches",
                         intern_format("%s went only one way", wording_count(count, "branch")),
                         intern_format("The busiest, at %s, ran %s and was %s taken.", place,
                                       wording_count(branch->taken + branch->not_taken, "time"),
                                       branch->taken ? "always" : "never"),
                         "#one-way"});
}

static bool is_bare_and_in_scope(const struct catalog *catalog,
                                 const struct branch_record *branch) {
    const struct function_subject *function =
        catalog_function_at(catalog_image(catalog, branch->image), branch->address);
    return function && !*function->record->file && function->is.coverage->in_scope;
}

static void describe_branches(struct report *report, cJSON *untested) {
    VEC(struct one_way) ways = {0};
    profile_each (at, report->profile, line_branch)
        if (!at->taken != !at->not_taken &&
            catalog_file(&report->catalog, at->file)->is.coverage->in_scope)
            vec_push(&ways,
                     (struct one_way){{at->image, at->address, at->taken, at->not_taken}, at});
    profile_each (branch, report->profile, branch)
        if (!branch->taken != !branch->not_taken && is_bare_and_in_scope(&report->catalog, branch))
            vec_push(&ways, (struct one_way){*branch});
    vec_sort(&ways, compare_one_way);
    view_number(untested, "one_way_branch_count", ways.count);
    view_flag(report->view, "has_more_one_way", ways.count > MOST_LISTED);
    cJSON *rows = view_array(untested, "one_way_branches");
    for (size_t i = 0; i < min_u64(ways.count, MOST_LISTED); i++)
        describe_one_way(report, &ways.items[i], view_object(rows, NULL));
    if (ways.count)
        find_one_way(report, ways.items, ways.count);
    vec_free(&ways);
}

static bool describe(struct report *report) {
    if (facts_have_trace(report->profile)) {
        cJSON *untested = view_object(report->summary, "untested");
        describe_pieces(report, untested);
        describe_branches(report, untested);
    }
    if (report->patch)
        patch_describe(report);
    return true;
}

const struct topic untested_topic = {"untested", .describe = describe, .line_row = patch_mark_line};
