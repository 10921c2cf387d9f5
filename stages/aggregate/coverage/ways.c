#include "stages/aggregate/coverage/ways.h"

enum { MOST_WORDS = 24 };

struct search {
    const struct fork *fork;
    struct address_span lines; /* of the branch's function */
    struct way found;
    bool has_left; /* the branch's own place */
};

/* True if it is the place sought. Other code may have been moved, and will only do for want of a
 * statement. */
static bool pass(struct search *search, const char *file, uint64_t line, uint64_t column,
                 bool is_statement) {
    const struct line_record *own = &search->fork->line->line;
    if (!line || (file == own->file && line == own->line && column == search->fork->column))
        return false;
    search->has_left = true;
    if (file != own->file || line < search->lines.start || line >= search->lines.end)
        return false;
    if (is_statement || !search->found.line)
        search->found = (struct way){line, column};
    return is_statement;
}

/* Rows of one address are not sorted by view. */
static bool pass_rows(struct search *search, struct row_slice rows, size_t *next,
                      uint64_t address) {
    struct way first = {0};
    uint64_t first_view = UINT64_MAX;
    for (; rows.items && *next < rows.count && rows.items[*next].address <= address; ++*next) {
        const struct row_record *row = &rows.items[*next];
        if (pass(search, row->file, row->line, row->column, row->is_statement) &&
            row->view < first_view) {
            first = search->found;
            first_view = row->view;
        }
    }
    if (first.line)
        search->found = first;
    return first.line;
}

static bool pass_calls(struct search *search, struct inlined_slice copies, size_t *next,
                       uint64_t address) {
    for (; *next < copies.count && copies.items[*next].address <= address; ++*next) {
        const struct inlined_record *copy = &copies.items[*next];
        if (pass(search, copy->call_file, copy->call_line, copy->call_column,
                 copy->entry == address))
            return true;
    }
    return false;
}

struct way way_follow(const struct routine *routine, const struct fork *fork, uint64_t address) {
    struct search search = {fork,
                            source_tally_function_lines(fork->line->file, fork->line->line.line)};
    size_t row = 0, copy = 0;
    bool has_jumped = true;
    for (unsigned i = 0; i < MOST_WORDS && routine_has_word(routine, address); i++) {
        if (has_jumped) {
            row = vec_rank(&routine->rows, address, address - 1);
            copy = vec_rank(&routine->inlined, address, address - 1);
            const struct row_record *around = row ? &routine->rows.items[row - 1] : NULL;
            if (around && address - around->address < around->size)
                pass(&search, around->file, around->line, around->column, false);
        }
        if (pass_rows(&search, routine->rows, &row, address) ||
            pass_calls(&search, routine->inlined, &copy, address))
            break;
        struct a64_instruction word = routine_instruction(routine, address);
        has_jumped = ends_flow(word);
        if (word.is_conditional || (has_jumped && word.flow == A64_INDIRECT)) {
            search.found.next_branch = search.has_left ? 0 : address;
            break;
        }
        address += has_jumped ? (uint64_t)word.displacement : A64_WIDTH;
    }
    return search.found;
}

enum direction { STAYS, GOES_ON, GOES_BACK, LEAVES };

static enum direction direction_of(const struct fork *fork, const struct way *way) {
    if (!way->line)
        return way->next_branch ? STAYS : LEAVES;
    uint64_t line = fork->line->line.line;
    return way->line > line || (way->line == line && way->column > fork->column) ? GOES_ON
                                                                                 : GOES_BACK;
}

int way_compare(const struct fork *fork, const struct way *left, const struct way *right) {
    int order = compare_u64(direction_of(fork, left), direction_of(fork, right));
    order = order ? order : compare_u64(left->line, right->line);
    return order ? order : compare_u64(left->column, right->column);
}
