#include "stages/aggregate/statements/placement.h"

#include "pipeline/image/a64.h"

#define slice_from(slice, start)                                                                   \
    ((slice).items + ((start) ? vec_rank(&(slice), address, (start)-1) : 0))

void placement_start(struct placement *placement, const struct statement_request *request,
                     const struct outlined_sources *sources) {
    *placement =
        (struct placement){request, sources, lookup_code(request->profile, request->image)};
    struct edge_slice edges = profile_match(request->profile, edge, 1, request->image);
    slice_each (edge, edges)
        if (edge->kind == EDGE_JUMP && edge->target_image == edge->image)
            table_at(&placement->jumps_in, edge->target, 0)->number += edge->count;
}

static enum sign sign_of(const struct placement *placement, uint32_t word, uint64_t address) {
    if (!a64_may_branch(word))
        return a64_stores(word) && !a64_is_based_on_stack(word) ? SIGN_EFFECT : SIGN_PURE;
    struct a64_instruction branch = a64_classify(word);
    if (branch.is_conditional ||
        (branch.flow == A64_INDIRECT && !branch.is_call && !branch.is_return))
        return SIGN_BRANCH;
    bool is_tail_call = branch.flow == A64_DIRECT &&
                        !placement_word_at(placement, address + (uint64_t)branch.displacement);
    return branch.is_call || is_tail_call ? SIGN_EFFECT : SIGN_PURE;
}

static void read_words(struct placement *placement, uint64_t end) {
    const struct function_record *function = placement->function;
    struct spans ran = spans_within(placement->request->ran, function->address, end);
    placement->words.count = min_u64(function->code.size, end - function->address) / A64_WIDTH;
    vec_reserve(&placement->words, placement->words.count);
    vec_each (word, &placement->words) {
        uint64_t address = placement_address(placement, word);
        *word = (struct placed_word){
            .word = load_u32(function->code.data + (address - function->address)),
            .count = spans_count_at(&ran, address)};
        if (word->count || !lookup_is_filler(function, address))
            word->sign = sign_of(placement, word->word, address);
        const struct table_entry *jumps =
            word->count ? table_find(&placement->jumps_in, address, 0) : NULL;
        word->jumps_in = jumps ? jumps->number : 0;
    }
}

/* The stretches of one copy lie in the same copy, and have the same call. */
static void place_copies(struct placement *placement, const struct inlined_record *first,
                         const struct inlined_record *end) {
    struct table numbers = {0};
    VEC(uint32_t) open = {0}; /* by depth, from 1 */
    for (const struct inlined_record *stretch = first; stretch < end; stretch++) {
        struct placed_word *word =
            (struct placed_word *)placement_word_at(placement, stretch->address);
        if (!word || !stretch->size)
            continue;
        open.count = 0;
        for (uint32_t copy = word->copy; copy; copy = placement->copies.items[copy].outer)
            vec_push(&open, copy);
        uint32_t outer = stretch->depth > 1 && open.count
                             ? open.items[open.count - min_u64(open.count, stretch->depth - 1)]
                             : 0;
        struct table_entry *entry =
            table_at(&numbers, table_hash(table_key(stretch->origin), outer),
                     (uint64_t)stretch->call_line << 32 | stretch->call_column);
        if (!entry->number) {
            entry->number = placement->copies.count;
            vec_push(&placement->copies,
                     (struct placed_copy){
                         outer, sources_node_at(placement->sources, stretch->call_file,
                                                stretch->call_line, stretch->call_column)});
        }
        for (uint64_t left = stretch->size / A64_WIDTH;
             left-- && word <= vec_last(&placement->words); word++)
            word->copy = (uint32_t)entry->number;
    }
    table_free(&numbers);
    vec_free(&open);
}

struct addressed_marker {
    uint64_t address;
    struct placed_marker marker;
};

static int compare_markers(const void *left, const void *right) {
    int order = compare_leading_u64(left, right);
    return order ? order
                 : compare_u64(((const struct addressed_marker *)left)->marker.view,
                               ((const struct addressed_marker *)right)->marker.view);
}

/* An optimizing gcc follows a marker by a row for the instruction, so most markers have no size. */
static bool has_markers(const struct row_record *first, const struct row_record *end) {
    bool has_empty = false, has_plain = false;
    for (const struct row_record *row = first; row < end; row++) {
        has_empty |= row->is_statement && !row->size;
        has_plain |= !row->is_statement;
    }
    return has_empty && has_plain;
}

static bool place_rows(struct placement *placement, const struct row_record *first,
                       const struct row_record *end, const struct inlined_record *copy,
                       const struct inlined_record *copies_end) {
    VEC(struct addressed_marker) markers = {0};
    bool is_outlined = false;
    for (const struct row_record *row = first; row < end; row++) {
        struct node_ref at = sources_node_at(placement->sources, row->file, row->line, row->column);
        is_outlined |= at.source != NULL;
        if (at.source && row->is_statement && placement->has_markers)
            vec_push(&markers,
                     (struct addressed_marker){
                         row->address, {at, row->view, row->size ? SIGN_ROW : SIGN_MARKER}});
        struct placed_word *word = (struct placed_word *)placement_word_at(placement, row->address);
        for (uint64_t left = row->size / A64_WIDTH;
             word && left-- && word <= vec_last(&placement->words); word++) {
            word->at = at;
            word->position = (struct position){(uint32_t)row->line, (uint32_t)row->column};
        }
    }
    for (; copy < copies_end; copy++) {
        struct node_ref call = copy->entry ? sources_node_at(placement->sources, copy->call_file,
                                                             copy->call_line, copy->call_column)
                                           : (struct node_ref){0};
        is_outlined |= call.source != NULL;
        if (call.source && placement->has_markers)
            vec_push(&markers, (struct addressed_marker){copy->entry, {call, .sign = SIGN_ENTRY}});
    }
    vec_sort(&markers, compare_markers);
    vec_each (marker, &markers) {
        struct placed_word *word =
            (struct placed_word *)placement_word_at(placement, marker->address);
        if (!word)
            continue;
        word->first_marker =
            word->marker_count++ ? word->first_marker : (uint32_t)placement->markers.count;
        vec_push(&placement->markers, marker->marker);
    }
    vec_free(&markers);
    return is_outlined;
}

bool placement_place(struct placement *placement, const struct function_record *function) {
    const struct image_code *code = &placement->code;
    if (!function->code.size || function->instruction_set != SET_A64 || !code->rows.count)
        return false;
    uint64_t end = lookup_function_end(code->functions, function);
    const struct row_record *row = slice_from(code->rows, function->address),
                            *rows_end = slice_from(code->rows, end);
    const struct inlined_record *copy = NULL, *copies_end = NULL;
    if (code->inlined.count) {
        copy = slice_from(code->inlined, function->address);
        copies_end = slice_from(code->inlined, end);
    }
    placement->function = function;
    placement->is_from_llvm = function->producer == PRODUCER_LLVM;
    placement->has_markers = !placement->is_from_llvm && has_markers(row, rows_end);
    placement->markers.count = placement->copies.count = 0;
    vec_push(&placement->copies, (struct placed_copy){0});
    read_words(placement, end);
    if (!place_rows(placement, row, rows_end, copy, copies_end))
        return false;
    place_copies(placement, copy, copies_end);
    vec_each (word, &placement->words)
        for (uint32_t at = word->copy; word->count && !placement->copies.items[at].is_entered;
             at = placement->copies.items[at].outer)
            placement->copies.items[at].is_entered = true;
    return true;
}

void placement_free(struct placement *placement) {
    table_free(&placement->jumps_in);
    vec_free(&placement->words);
    vec_free(&placement->markers);
    vec_free(&placement->copies);
}
