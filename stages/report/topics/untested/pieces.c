/* The largest pieces that never ran. */
#include "stages/report/html/site.h"
#include "stages/report/topics/untested/parts.h"

/* Ranks code that has no source among the rest. */
enum { INSTRUCTIONS_PER_LINE = 4 };

/* Statements in a row that did not run, or a whole function that has no lines. */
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

/* A piece ends at a statement that ran. An unsure one neither ends it nor counts. */
static void add_run_of_lines(struct line_slice lines, struct piece model, struct pieces *pieces) {
    bool is_open = false;
    slice_each (line, lines) {
        is_open &= !line->count;
        if (line->count || line->unsure || !(line->is_counted || is_open))
            continue;
        if (!is_open) {
            model.first = line->line;
            model.order = pieces->count;
            vec_push(pieces, model);
        }
        is_open = true;
        struct piece *piece = vec_last(pieces);
        piece->instructions += line->instructions_total - line->instructions_hit;
        piece->lines += line->is_counted;
        piece->last = line->is_counted ? line->line : piece->last;
    }
}

static struct line_slice take_lines_below(struct line_slice *rest, uint64_t end) {
    struct line_slice taken = {rest->items};
    for (; rest->count && rest->items->line < end; rest->items++, rest->count--)
        taken.count++;
    return taken;
}

/* A function that the walk down a file is inside. */
struct holder {
    const struct source_function_record *function; /* NULL for the file itself */
    uint64_t end;
    size_t pieces_before;
};

static bool never_ran(const struct source_function_record *function) {
    return function && !function->ran && verdict_counts_function(function);
}

/* Takes the next function off the list. Of those that share a line, the last stands for all: it ran
 * if any did. One whose last line is not known ends where the next starts. */
static struct holder take_holder(const struct source_functions *functions, size_t *next) {
    struct holder holder = {functions->items[*next]};
    uint64_t line = holder.function->line, last = 0;
    for (; *next < functions->count && functions->items[*next]->line == line; ++*next) {
        holder.function = functions->items[*next];
        last = max_u64(last, holder.function->last_line);
    }
    holder.end = last                       ? span_end(last, 1)
                 : *next < functions->count ? functions->items[*next]->line
                                            : UINT64_MAX;
    return holder;
}

/* A line belongs to the innermost function around it, or to an outer one that never ran. */
static void add_file_pieces(const struct profile *profile, const char *file,
                            struct pieces *pieces) {
    struct source_functions functions = verdict_functions(profile, file);
    struct line_slice rest = profile_match(profile, line, 1, file);
    VEC(struct holder) open = {0};
    vec_push(&open, (struct holder){NULL, UINT64_MAX});
    for (size_t next = 0; open.count;) {
        struct holder inner = *vec_last(&open);
        bool is_nested = next < functions.count && functions.items[next]->line < inner.end;
        if (is_nested && never_ran(inner.function) && !functions.items[next]->ran) {
            next++;
            continue;
        }
        struct piece model = {.file = file, .function = inner.function, .order = pieces->count};
        add_run_of_lines(
            take_lines_below(&rest, is_nested ? functions.items[next]->line : inner.end), model,
            pieces);
        if (is_nested) {
            vec_push(&open, take_holder(&functions, &next));
            vec_last(&open)->pieces_before = pieces->count;
            continue;
        }
        if (never_ran(inner.function) && pieces->count == inner.pieces_before) {
            model.first = inner.function->line;
            vec_push(pieces, model);
        }
        open.count--;
    }
    vec_free(&open);
    vec_free(&functions);
}

/* In statements, since one that the compiler or the linker left out has no instructions. */
static uint64_t size_of(const struct piece *piece) {
    return piece->bare ? (piece->instructions + INSTRUCTIONS_PER_LINE - 1) / INSTRUCTIONS_PER_LINE
                       : piece->lines;
}

static int compare_pieces(const void *left_item, const void *right_item) {
    const struct piece *left = left_item, *right = right_item;
    int order = compare_u64(size_of(right), size_of(left));
    if (!order)
        order = compare_u64(right->instructions, left->instructions);
    return order ? order : compare_u64(left->order, right->order);
}

static void describe_piece(struct report *report, const struct piece *piece, cJSON *row) {
    view_number(row, "instructions", piece->instructions);
    view_flag(row, "is_whole_function",
              piece->bare ||
                  (piece->function && !piece->function->ran && !piece->function->unsure));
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

void pieces_describe(struct report *report, cJSON *untested) {
    struct pieces pieces = {0};
    struct coverage_slice files = profile_match(report->profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files)
        if (file->in_scope &&
            (file->lines_hit < file->lines_total || file->functions_hit < file->functions_total))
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
    view_flag(report->view, "has_more_pieces", pieces.count > UNTESTED_LISTED);
    cJSON *rows = view_array(untested, "pieces");
    for (size_t i = 0; i < min_u64(pieces.count, UNTESTED_LISTED); i++)
        describe_piece(report, &pieces.items[i], view_object(rows, NULL));
    vec_free(&pieces);
}
