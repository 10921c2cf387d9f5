#include "stages/report/select/anchors.h"

#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"

enum { MOST_TRIED = 64 };

struct search {
    const struct host *host;
    struct known_text *text;
    const struct outline_node *nodes; /* the routine's */
    uint32_t first_node, node_count;
    bool is_unoptimized;
    bool *is_anchor;
};

/* 0, which is no instruction, where the code is not at hand. */
static uint32_t word_at(const struct host *host, uint64_t address) {
    struct bytes word = bytes_slice(host->record->code, address - host->record->address, A64_WIDTH);
    return word.size == A64_WIDTH && host->record->instruction_set == SET_A64 ? load_u32(word.data)
                                                                              : 0;
}

uint64_t host_callee(const struct host *host, uint64_t address) {
    uint32_t word = word_at(host, address);
    if (!a64_may_branch(word))
        return 0;
    struct a64_instruction branch = a64_classify(word);
    uint64_t target = address + (uint64_t)branch.displacement;
    if (branch.flow != A64_DIRECT || branch.is_conditional)
        return 0;
    const struct function_record *callee = lookup_function_in(host->image->records, target);
    return branch.is_call || (callee && callee != host->record && callee->address == target)
               ? target
               : 0;
}

/* Equal for two effects of which either may do the other's work; 0 for what has none. */
static uint64_t effect_at(const struct host *host, uint64_t address) {
    enum { ANY_STORE = 1, ANY_INDIRECT_CALL = 2 };
    uint32_t word = word_at(host, address);
    if (a64_stores(word))
        return a64_is_based_on_stack(word) ? 0 : ANY_STORE;
    if (!a64_may_branch(word))
        return 0;
    struct a64_instruction branch = a64_classify(word);
    return branch.flow == A64_INDIRECT && branch.is_call ? ANY_INDIRECT_CALL
                                                         : host_callee(host, address);
}

/* gcc names its options, unless it is told not to. */
static bool is_unoptimized(const struct profile *profile, const char *image) {
    struct compiler_slice compilers = profile_match(profile, compiler, 1, image);
    slice_each (compiler, compilers) {
        const char *level = strstr(compiler->producer, " -O");
        if (!string_starts_with(compiler->producer, "GNU AS") &&
            (!string_starts_with(compiler->producer, "GNU C") ||
             !strstr(compiler->producer, " -g") ||
             (level && (level[strlen(" -O")] != '0' || strstr(level + 1, " -O")))))
            return false;
    }
    return compilers.count;
}

/* Whether all of the node runs whenever it starts. */
static bool is_straight(const struct search *search, const struct outline_node *node) {
    if (node->flags & NODE_HAS_MACRO)
        return false;
    const struct spelling *spelling = &search->text->spelling;
    const struct token *first = spelling_token_at(spelling, node->start),
                       *end = spelling_token_at(spelling, node->end);
    for (const struct token *at = first; at < end; at++)
        if (at->kind == T_AND || at->kind == T_OR || at->kind == '?' || at->kind == '{' ||
            at->kind == T_STATIC || at->kind == T_DIRECTIVE)
            return false;
    return true;
}

/* A call without side effects may be put off until its value is needed. */
static bool keeps_value(const struct search *search, const struct outline_node *node) {
    const struct spelling *spelling = &search->text->spelling;
    const struct token *end = spelling_token_at(spelling, node->end);
    for (const struct token *at = spelling_token_at(spelling, node->start);
         node->kind == NODE_STEP && at < end; at++)
        if (at->kind == '=' || at->kind == T_UPDATE)
            return true;
    return false;
}

static bool row_anchors(const struct search *search, const struct row_record *row,
                        const struct outline_node *node) {
    if (search->is_unoptimized)
        return true;
    for (uint64_t at = row->address; at - row->address < row->size && at < search->host->end;
         at += A64_WIDTH)
        if (effect_at(search->host, at) && is_straight(search, node) &&
            (a64_stores(word_at(search->host, at)) || !keeps_value(search, node)))
            return true;
    return false;
}

static void find_anchors(struct search *search) {
    struct row_slice rows = host_rows(search->host);
    slice_each (row, rows) {
        if (row->file != search->text->spelling.file->is.name || !row->size || !row->column)
            continue;
        uint32_t node =
            outline_node_at(&search->text->outline, (struct position){row->line, row->column}) -
            search->first_node;
        if (node && node < search->node_count - 1 && !search->is_anchor[node])
            search->is_anchor[node] = row_anchors(search, row, &search->nodes[node]);
    }
}

static uint32_t way_out(const struct search *search, uint32_t node, uint32_t way) {
    return search->text->outline.edges.items[search->nodes[node].first_edge + way].to -
           search->first_node;
}

/* Along the one way that leads on from the site, while nothing can leave it. */
static uint32_t anchor_after(const struct search *search, uint32_t node) {
    for (uint32_t steps = 0; steps < MOST_TRIED; steps++, node = way_out(search, node, 0)) {
        const struct outline_node *at = &search->nodes[node];
        if (search->is_anchor[node])
            return node;
        bool heads_condition = at->edge_count == 1 && at[1].statement == at->statement;
        if (at->edge_count != 1 || at->flags & NODE_HAS_MACRO ||
            (at->flags & NODE_CALLS && !heads_condition) || way_out(search, node, 0) != node + 1)
            break;
    }
    return NO_NODE;
}

static bool lies_on_every_way(const struct search *search, const bool *is_way_in, uint32_t anchor,
                              uint32_t goal) {
    bool *is_reached = memory_copy(is_way_in, search->node_count);
    VEC(uint32_t) waiting = {0};
    for (uint32_t i = 0; i < search->node_count; i++)
        if (is_reached[i])
            vec_push(&waiting, i);
    while (waiting.count) {
        uint32_t node = waiting.items[--waiting.count];
        for (uint32_t way = 0; node != anchor && way < search->nodes[node].edge_count; way++) {
            uint32_t to = way_out(search, node, way);
            if (!is_reached[to])
                vec_push(&waiting, to);
            is_reached[to] = true;
        }
    }
    bool is_cut_off = !is_reached[goal];
    vec_free(&waiting);
    free(is_reached);
    return is_cut_off;
}

static uint32_t anchor_before(const struct search *search, uint32_t goal) {
    bool *is_way_in = memory_zeroed(search->node_count, sizeof *is_way_in);
    for (uint32_t i = 0; i < search->node_count; i++)
        is_way_in[i] = !i || site_may_be_entered(search->text, &search->nodes[i]);
    uint32_t found = NO_NODE;
    /* The graph leads nowhere near code that it takes for dead. */
    if (!lies_on_every_way(search, is_way_in, NO_NODE, goal))
        for (uint32_t node = goal, tried = 0; found == NO_NODE && tried < MOST_TRIED && node--;) {
            tried += search->is_anchor[node];
            if (search->is_anchor[node] && lies_on_every_way(search, is_way_in, node, goal))
                found = node;
        }
    free(is_way_in);
    return found;
}

static bool is_on_lines(const struct search *search, const struct outline_node *node,
                        const char *file, uint64_t line) {
    return file == search->text->spelling.file->is.name && line >= node->start.line &&
           line <= node->end.line;
}

/* Stores are merged where their statements differ at most in their constants. */
static bool may_store_alike(const struct search *search, const struct outline_node *anchor,
                            const struct row_record *row) {
    const struct spelling *spelling = &search->text->spelling;
    uint32_t index =
        row && row->file == spelling->file->is.name
            ? outline_node_at(&search->text->outline, (struct position){row->line, row->column})
            : NO_NODE;
    if (index == NO_NODE)
        return !row || row->file == spelling->file->is.name;
    const struct token *own = spelling_token_at(spelling, anchor->start),
                       *end = spelling_token_at(spelling, anchor->end),
                       *other = spelling_token_at(spelling,
                                                  search->text->outline.nodes.items[index].start);
    for (; own < end && other->kind; own++, other++)
        if (own->kind != other->kind || (token_is_word(own) && own->value != other->value))
            return false;
    return true;
}

static void add_code(const struct search *search, const struct outline_node *anchor,
                     struct address_set *code) {
    const struct host *host = search->host;
    struct table effects = {0};
    struct row_slice rows = host_rows(host);
    slice_each (row, rows) {
        if (!is_on_lines(search, anchor, row->file, row->line))
            continue;
        address_set_add(code, row->address, span_end(row->address, max_u64(row->size, 1)));
        for (uint64_t at = row->address; at - row->address < row->size && at < host->end;
             at += A64_WIDTH)
            table_at(&effects, effect_at(host, at), 0);
    }
    struct inlined_slice copies = host_copies(host);
    slice_each (copy, copies)
        if (is_on_lines(search, anchor, copy->call_file, copy->call_line))
            address_set_add(code, copy->address, span_end(copy->address, max_u64(copy->size, 1)));
    uint64_t size = search->is_unoptimized ? 0 : host->record->code.size;
    for (uint64_t at = host->record->address; at - host->record->address < size; at += A64_WIDTH) {
        uint64_t effect = effect_at(host, at);
        if (effect && table_find(&effects, effect, 0) &&
            (!a64_stores(word_at(host, at)) ||
             may_store_alike(search, anchor, lookup_row_in(rows, at))))
            address_set_add(code, at, span_end(at, A64_WIDTH));
    }
    table_free(&effects);
}

bool anchors_locate(const struct profile *profile, const struct presence *presence,
                    struct site site, struct address_set *code) {
    const struct host *host = presence->host;
    if (site.node == NO_NODE || presence->copies != 1 || host->record->is_folded)
        return false;
    const struct outline_function *function = routine_outline(site.routine);
    struct known_text *text = site.routine->text;
    struct search search = {host,
                            text,
                            &text->outline.nodes.items[function->first_node],
                            function->first_node,
                            function->node_count,
                            is_unoptimized(profile, host->record->image),
                            memory_zeroed(function->node_count, sizeof(bool))};
    find_anchors(&search);
    uint32_t anchor = anchor_after(&search, site.node - search.first_node);
    anchor = anchor == NO_NODE ? anchor_before(&search, site.node - search.first_node) : anchor;
    if (anchor != NO_NODE)
        add_code(&search, &search.nodes[anchor], code);
    free(search.is_anchor);
    return anchor != NO_NODE;
}
