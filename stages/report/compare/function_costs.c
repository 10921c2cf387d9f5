#include "stages/report/compare/function_costs.h"

#include "pipeline/analysis/by_recording.h"
#include "pipeline/analysis/line_match.h"
#include "stages/report/model/costs.h"
#include "stages/report/model/targets.h"

/* One pass over a night's costs serves all the functions. */
struct pass {
    size_t side;
    struct naming naming;
    struct table wanted;     /* by a target of the naming: its explanation */
    struct table holders;    /* by function: whether it has code of any that is wanted */
    struct table *places;    /* by explanation and line or callee: from 1 */
    struct table *old_lines; /* by explanation and the baseline's line: this run's */
    double weight;
    uint64_t walks;
    bool is_of_paths, is_of_edges;
};

static struct explanation *wanted(const struct pass *pass, const struct target *target) {
    const struct table_entry *entry = table_find(&pass->wanted, table_key(target), 0);
    return entry ? entry->pointer : NULL;
}

static bool holds_any(struct pass *pass, const struct function_subject *function) {
    struct table_entry *known = table_find(&pass->holders, table_key(function), 0);
    if (known)
        return known->number;
    const struct inlined_slice *copies = &function->image->inlined;
    uint64_t start = function->record->address, end = span_end(start, function->record->size);
    bool holds = wanted(pass, target_of_function(&pass->naming, function));
    for (size_t i = start ? vec_rank(copies, address, start - 1) : 0;
         !holds && i < copies->count && copies->items[i].address < end; i++)
        holds = wanted(pass, target_of_inlined(&pass->naming, function->image, &copies->items[i]));
    table_at(&pass->holders, table_key(function), 0)->number = holds;
    return holds;
}

static struct explained_line *line_of(struct pass *pass, struct explanation *explanation,
                                      uint64_t number) {
    const struct table_entry *match =
        pass->side == BEFORE ? table_find(pass->old_lines, table_key(explanation), number) : NULL;
    bool is_gone = pass->side == BEFORE && !match && number;
    uint64_t key = match ? match->number : number;
    /* Callees have the explanation's own address as their key. */
    struct table_entry *place = table_at(pass->places, table_key(explanation) + 1 + is_gone, key);
    if (!place->number) {
        vec_push(&explanation->lines,
                 (struct explained_line){{is_gone ? number : 0, is_gone ? 0 : key}});
        place->number = explanation->lines.count;
    }
    return &explanation->lines.items[place->number - 1];
}

static struct explained_part *callee_of(struct pass *pass, struct explanation *explanation,
                                        const char *name) {
    struct table_entry *place = table_at(pass->places, table_key(explanation), table_key(name));
    if (!place->number) {
        vec_push(&explanation->parts, (struct explained_part){name});
        place->number = explanation->parts.count;
    }
    return &explanation->parts.items[place->number - 1];
}

/* A path that goes through a call twice counts once. */
static void add_once(const struct pass *pass, const struct cost *cost, double *sum,
                     uint64_t *last_turn) {
    uint64_t turn = (pass->walks * 2 + pass->side) << 40 | cost->turn;
    *sum += *last_turn != turn ? cost->value * pass->weight : 0;
    *last_turn = turn;
}

static void add_call(struct pass *pass, struct explanation *explanation, const struct cost *cost,
                     uint64_t number) {
    const struct frame_record *frame = cost->callee;
    const struct image_subject *image = catalog_image(pass->naming.catalog, frame->name);
    const struct target *target =
        target_of_function(&pass->naming, catalog_function_at(image, frame->address));
    struct explained_part *callee = callee_of(pass, explanation,
                                              target  ? target->name
                                              : image ? lookup_image_label(image->is.name)
                                                      : frame->name);
    if (pass->side == AFTER)
        callee->target = target;
    if (pass->is_of_edges) {
        callee->calls[pass->side] += cost->value * pass->weight;
        return;
    }
    add_once(pass, cost, &callee->cost[pass->side], &callee->turn);
    struct explained_line *line = line_of(pass, explanation, number);
    add_once(pass, cost, &line->in_callees[pass->side], &line->turn);
}

/* Code that is inlined into the function counts at the line of its call. */
static void add_at_depth(struct pass *pass, struct explanation *explanation,
                         const struct cost *cost, struct inlining inlining, uint64_t depth) {
    const struct inlined_record *inner;
    while ((inner = lookup_next_inlined(&inlining)) && inner->depth != depth + 1)
        continue;
    const struct row_record *row = catalog_row_at(cost->image, cost->address);
    const char *file = inner ? inner->call_file : row ? row->file : NULL;
    uint64_t number = !file || file != explanation->targets[pass->side]->file ? 0
                      : inner                                                 ? inner->call_line
                                                                              : row->line;
    if (cost->callee) {
        add_call(pass, explanation, cost, number);
        return;
    }
    line_of(pass, explanation, number)->own[pass->side] += cost->value * pass->weight;
    const struct target *target =
        inner ? target_of_inlined(&pass->naming, cost->image, inner) : NULL;
    if (target) {
        struct explained_part *callee = callee_of(pass, explanation, target->name);
        callee->is_inlined = true;
        callee->cost[pass->side] += cost->value * pass->weight;
        callee->target = pass->side == AFTER ? target : NULL;
    }
}

static void add_cost(void *context, const struct cost *cost) {
    struct pass *pass = context;
    const struct function_subject *function = catalog_function_at(cost->image, cost->address);
    if (!function || !cost->callee == (pass->is_of_paths || pass->is_of_edges) ||
        !holds_any(pass, function))
        return;
    const struct inlining all =
        lookup_inlining(cost->image->inlined, function->record, cost->address);
    struct explanation *explanation = wanted(pass, target_of_function(&pass->naming, function));
    if (explanation)
        add_at_depth(pass, explanation, cost, all, 0);
    struct inlining inlining = all;
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));)
        if ((explanation = wanted(pass, target_of_inlined(&pass->naming, cost->image, copy))))
            add_at_depth(pass, explanation, cost, all, copy->depth);
}

static void walk(struct pass *pass, const struct explanation *first, const struct profile *facts) {
    struct spending spending = {pass->naming.catalog, facts, first->metric, first->source};
    pass->walks++;
    costs_each(&spending, add_cost, pass);
    pass->is_of_paths = true;
    costs_each_call(&spending, add_cost, pass);
    pass->is_of_paths = false;
    pass->is_of_edges = true;
    profile_each (edge, facts, edge)
        if (edge->kind == EDGE_CALL && *edge->target_image)
            add_cost(pass,
                     &(struct cost){catalog_image(spending.catalog, edge->image), edge->address,
                                    (double)edge->count,
                                    .callee = &(struct frame_record){.name = edge->target_image,
                                                                     .address = edge->target}});
    pass->is_of_edges = false;
}

static void walk_runs(struct pass *pass, const struct explanation *first, const struct runs *runs,
                      const struct table *left_out) {
    const struct profile *profile = pass->naming.catalog->profile;
    vec_each (run, runs)
        vec_each (recording, &run->recordings) {
            if (table_find(left_out, table_key(run->name), 0))
                break;
            struct profile facts = {0};
            by_recording_unpack(profile, (*recording)->id, EVERY_TYPE, &facts);
            profile_merge(&facts);
            pass->weight = run_weight_of(profile, run, *recording);
            walk(pass, first, &facts);
            profile_free(&facts);
        }
}

static bool is_alike(const struct explanation *explanation, const struct explanation *first) {
    return explanation->targets[AFTER]->level == LEVEL_FUNCTION &&
           explanation->metric == first->metric && explanation->source == first->source;
}

/* Without both texts, a line is known by its distance from the start of the function. */
static void match_lines(struct explanation *explanation, struct catalog *catalogs[2],
                        struct table *old_lines) {
    enum { FARTHEST_LINE = 5000 };
    const struct target *old = explanation->targets[BEFORE], *new = explanation->targets[AFTER];
    if (!old || !*old->file || !*new->file)
        return;
    struct bytes old_text = catalog_file(catalogs[BEFORE], old->file)->text,
                 text = catalog_file(catalogs[AFTER], new->file)->text;
    size_t count = 0;
    uint64_t *matches = old_text.size && text.size ? line_match(old_text, text, &count) : NULL;
    explanation->has_both_texts = matches;
    for (uint64_t line = 1; line <= count; line++)
        if (matches[line])
            table_at(old_lines, table_key(explanation), matches[line])->number = line;
    for (uint64_t step = 0; !matches && old->line && new->line &&step < FARTHEST_LINE; step++)
        table_at(old_lines, table_key(explanation), old->line + step)->number = new->line + step;
    free(matches);
}

static void finish(struct explanation *explanation, const struct baseline *baseline,
                   const struct table *old_lines) {
    struct table numbers = {0};
    vec_each (line, &explanation->lines)
        table_at(&numbers, line->number[AFTER], 0)->pointer = line;
    for (const struct table_entry *match = NULL; (match = table_next(old_lines, match));) {
        const struct table_entry *line = match->first == table_key(explanation) && match->number
                                             ? table_find(&numbers, match->number, 0)
                                             : NULL;
        if (line)
            ((struct explained_line *)line->pointer)->number[BEFORE] = match->second;
    }
    table_free(&numbers);
    vec_each (callee, &explanation->parts) {
        callee->target = callee->target ? figures_same(baseline->tonight, callee->target) : NULL;
        explanation->has_calls |= callee->calls[BEFORE] + callee->calls[AFTER] > 0;
    }
}

void function_costs_add(struct explanation *first, const struct explanation *end,
                        const struct baseline *baseline, struct catalog *catalogs[2],
                        const struct runs runs[2]) {
    struct table places = {0}, old_lines = {0};
    struct figures names[2] = {0};
    for (struct explanation *each = first; each < end; each++)
        if (is_alike(each, first))
            match_lines(each, catalogs, &old_lines);
    for (size_t side = BEFORE; side <= AFTER; side++) {
        struct pass pass = {side, {&names[side], catalogs[side]}, .places = &places, &old_lines, 1};
        for (struct explanation *each = first; each < end; each++)
            if (is_alike(each, first) && each->targets[side])
                table_at(&pass.wanted, table_key(figures_adopt(&names[side], each->targets[side])),
                         0)
                    ->pointer = each;
        if ((side == BEFORE ? &baseline->figures : baseline->tonight)->is_pooled)
            walk_runs(&pass, first, &runs[side], &baseline->runs.left_out);
        else
            walk(&pass, first, catalogs[side]->profile);
        table_free(&pass.wanted);
        table_free(&pass.holders);
    }
    for (struct explanation *each = first; each < end; each++)
        if (is_alike(each, first))
            finish(each, baseline, &old_lines);
    figures_free(&names[BEFORE]);
    figures_free(&names[AFTER]);
    table_free(&places);
    table_free(&old_lines);
}
