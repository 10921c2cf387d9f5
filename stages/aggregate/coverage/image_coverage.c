/* Counts one image, function by function, by the rules in docs/coverage.md. */
#include "pipeline/analysis/lookup.h"
#include "pipeline/base/address_set.h"
#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"
#include "stages/aggregate/coverage/source_tally.h"
#include "stages/aggregate/coverage/stretches.h"

/* The walk goes up through the addresses, and each slice shrinks to what is still ahead. */
struct walk {
    struct derivation *derivation;
    const struct image_record *image;
    struct spans all_ran;
    struct address_set traced;
    struct source_tally sources;
    struct row_slice statements, rows;
    struct inlined_slice inlined;
    struct branch_slice branches;
    struct edge_slice edges;
    struct line_tally *line; /* of the last row passed that has a size */
    uint64_t line_end;
    struct coverage_record by_scope[2];

    const struct function_record *function;
    uint64_t end;
    struct spans ran; /* borrowed from `all_ran` */
    struct stretches stretches;
    struct coverage_record figures;
    /* The function's last statement so far, and its last that ran: out of scope, and in it. */
    struct line_tally *last_statement[2], *last_hit[2];
};

/* Takes the next record if it is below `limit`, or else is NULL. */
#define take_below(slice, limit)                                                                   \
    ((slice)->count && (slice)->items->address < (limit) ? ((slice)->count--, (slice)->items++)    \
                                                         : NULL)

/* Every line that a row names is listed, with or without instructions. */
static struct line_tally *line_at(struct walk *walk, uint64_t address) {
    for (const struct row_record *row; (row = take_below(&walk->rows, address + 1));)
        if (row->size) {
            walk->line = source_tally_line(&walk->sources, row->file, row->line);
            walk->line_end = span_end(row->address, row->size);
        }
    return address < walk->line_end ? walk->line : NULL;
}

static void credit_line(struct walk *walk, const char *file, uint64_t number, uint64_t address) {
    uint64_t count = spans_count_at(&walk->all_ran, address);
    if (!*file || !number || !(count || address_set_has(&walk->traced, address)))
        return;
    struct line_tally *line = source_tally_line(&walk->sources, file, number);
    if (line->is_excluded)
        return;
    line->line.is_counted = true;
    line->line.count = max_u64(line->line.count, count);
    walk->figures.lines_total += line->counted_in != walk->function;
    line->counted_in = walk->function;
    walk->last_statement[line->in_scope] = line;
    if (!count)
        return;
    walk->figures.lines_hit += line->hit_in != walk->function;
    line->hit_in = walk->function;
    walk->last_hit[line->in_scope] = line;
    if (line->in_scope)
        run_tally_line(&walk->derivation->runs, address, &line->line);
}

static void credit_statements_below(struct walk *walk, uint64_t limit) {
    for (const struct row_record *row; (row = take_below(&walk->statements, limit));)
        if (row->is_statement)
            credit_line(walk, row->file, row->line, row->address);
}

static void count_branch(struct walk *walk, uint64_t address, struct line_tally *line,
                         struct coverage_record *figures) {
    /* Code of no line goes with the line before it, as far as comments are concerned. */
    const struct line_tally *commented = line ? line : walk->line;
    if (commented && commented->has_branches_excluded &&
        (line || commented->counted_in == walk->function))
        return;
    struct branch_record outcomes = {.address = address};
    for (const struct branch_record *branch; (branch = take_below(&walk->branches, address + 1));)
        if (branch->address == address)
            outcomes = *branch;
    figures->branches_hit += (uint64_t)((outcomes.taken > 0) + (outcomes.not_taken > 0));
    figures->branches_total += 2;
    credit_statements_below(walk, address + 1);
    struct line_tally *const *last =
        outcomes.taken || outcomes.not_taken ? walk->last_hit : walk->last_statement;
    vec_push(&walk->sources.branches,
             (struct placed_branch){outcomes, line,
                                    last[line ? line->in_scope : walk->figures.in_scope]});
}

static void count_instructions(struct walk *walk, struct coverage_record *by_scope) {
    struct groups lines =
        group_by(walk->derivation->profile, stretches_as_facts(&walk->stretches), BY_LINE);
    vec_each (group, &lines) {
        const struct stretch *sum = group->sum;
        struct line_tally *line =
            group->place.line
                ? source_tally_line(&walk->sources, group->place.file, group->place.line)
                : NULL;
        struct stretch counted = line && line->is_excluded ? (struct stretch){0} : *sum;
        coverage_add(
            &by_scope[line ? line->in_scope : walk->figures.in_scope],
            &(struct coverage_record){
                .executed = sum->executed, counted.hit, counted.total, counted.not_traced});
        if (!line)
            continue;
        line->line.executed += sum->executed;
        line->line.instructions_hit += counted.hit;
        line->line.instructions_total += counted.total;
        line->line.instructions_not_traced += counted.not_traced;
    }
    groups_free(&lines);
}

/* For the words that count one by one: those that ran, and conditional branches. */
static void count_word(struct walk *walk, uint64_t address, bool ran,
                       struct coverage_record *by_scope) {
    uint32_t word = load_u32(walk->function->code.data + (address - walk->function->address));
    bool is_branch = a64_may_branch(word) && a64_classify(word).is_conditional;
    if (!ran && !is_branch)
        return;
    struct line_tally *line = line_at(walk, address);
    if (line && ran)
        line->ran_at = address;
    if (line && line->is_excluded)
        return;
    bool in_scope = line ? line->in_scope : walk->figures.in_scope;
    if (ran && in_scope)
        run_tally_word(&walk->derivation->runs, address);
    if (is_branch)
        count_branch(walk, address, line, &by_scope[in_scope]);
}

static void count_words(struct walk *walk, struct coverage_record *by_scope) {
    stretches_find(&walk->stretches, walk->function, walk->end, &walk->ran, &walk->traced);
    count_instructions(walk, by_scope);
    vec_each (stretch, &walk->stretches) {
        for (uint64_t i = 0; stretch->total && i < stretch->instructions; i++)
            count_word(walk, stretch->address + i * A64_WIDTH, stretch->hit, by_scope);
        line_at(walk, stretch->address + (stretch->instructions - 1) * A64_WIDTH);
    }
}

/* A function without its code did not run, or is not A64. If a profile that had more symbols cuts
 * it short, `later` holds the functions that take over the rest. */
static void count_whole(struct walk *walk, struct function_slice later,
                        struct coverage_record *figures) {
    const struct function_record *function = walk->function;
    uint64_t instructions = function->instructions, branches = function->branches;
    for (const struct function_record *inner;
         instructions &&
         (inner = take_below(&later, span_end(function->address, function->size)));) {
        instructions -= min_u64(instructions, max_u64(inner->instructions, 1));
        branches -= min_u64(branches, inner->branches);
    }
    figures->executed += spans_executed(&walk->ran, function->address, walk->end);
    if (address_set_meets(&walk->traced, function->address, walk->end)) {
        figures->instructions_total += instructions;
        figures->branches_total += 2 * branches;
    } else {
        figures->instructions_not_traced += instructions;
    }
}

static void count_inlined(struct walk *walk, const struct inlined_record *copy) {
    uint64_t end = span_end(copy->address, copy->size), entries = 0;
    uint64_t executed = spans_executed(&walk->all_ran, copy->address, end);
    if (copy->entry) {
        entries = spans_count_at(&walk->all_ran, copy->entry);
        credit_line(walk, copy->call_file, copy->call_line, copy->entry);
    }
    bool ran = executed || entries;
    if (*copy->file && *copy->origin &&
        (ran || address_set_meets(&walk->traced, copy->address, max_u64(end, copy->address + 1))))
        source_tally_copy(
            &walk->sources,
            (struct source_function_record){copy->file, copy->origin, copy->name, copy->line,
                                            .ran = ran, .entries = entries, .executed = executed});
}

/* A loop may start at the first instruction, and going round it is no new entry. */
static uint64_t count_entries(struct walk *walk) {
    uint64_t start = walk->function->address, entries = spans_count_at(&walk->ran, start);
    for (const struct edge_record *edge; (edge = take_below(&walk->edges, walk->end));)
        if (edge->kind == EDGE_JUMP && edge->target == start && edge->address >= start &&
            edge->target_image == edge->image)
            entries -= min_u64(entries, edge->count);
    return entries;
}

static void count_as_function(struct walk *walk) {
    const struct function_record *function = walk->function;
    struct coverage_record *figures = &walk->figures;
    bool ran = figures->executed > 0, is_whole = function->role == ROLE_FUNCTION;
    uint64_t entries = count_entries(walk);
    figures->entries = max_u64(entries, ran);
    bool is_data = function->filler.size && !function->instructions;
    if (function->role == ROLE_STUB ||
        !(ran || (!is_data && address_set_meets(&walk->traced, function->address, walk->end))))
        return;
    figures->functions_hit = is_whole && ran;
    figures->functions_total = is_whole;
    if (*function->file) {
        source_tally_copy(&walk->sources,
                          (struct source_function_record){
                              function->file, function->origin, function->name, function->line,
                              .ran = ran, .entries = is_whole ? entries : 0,
                              .executed = figures->executed, .out_of_line_copies = is_whole});
        return;
    }
    walk->by_scope[figures->in_scope].functions_hit += figures->functions_hit;
    walk->by_scope[figures->in_scope].functions_total += figures->functions_total;
}

/* Counts the first of `left`. */
static void count_function(struct walk *walk, struct function_slice left) {
    const struct function_record *function = walk->function = left.items;
    struct function_slice later = {left.items + 1, left.count - 1};
    walk->end = lookup_function_end(left, function);
    walk->ran = spans_within(&walk->all_ran, function->address, walk->end);
    walk->figures = (struct coverage_record){
        LEVEL_FUNCTION, function->image, function->address, intern(""),
        source_tally_counts(&walk->sources, function->file, function->line)};
    memset(walk->last_statement, 0, sizeof walk->last_statement);
    memset(walk->last_hit, 0, sizeof walk->last_hit);
    struct coverage_record by_scope[2] = {0};
    if (function->code.size && function->instruction_set == SET_A64)
        count_words(walk, by_scope);
    else
        count_whole(walk, later, &by_scope[walk->figures.in_scope]);
    for (size_t i = 0; i < COUNT_OF(by_scope); i++) {
        coverage_add(&walk->figures, &by_scope[i]);
        coverage_add(&walk->by_scope[i], &by_scope[i]);
    }
    credit_statements_below(walk, walk->end);
    for (const struct inlined_record *copy; (copy = take_below(&walk->inlined, walk->end));)
        count_inlined(walk, copy);
    count_as_function(walk);
    profile_put(walk->derivation->profile, RECORD_COVERAGE, &walk->figures);
}

/* An image in scope shows only its code that is in scope; but all that it executed. */
static void write_image(struct walk *walk) {
    const struct coverage_record *inside = &walk->by_scope[true], *outside = &walk->by_scope[false];
    struct coverage_record image = {LEVEL_IMAGE, walk->image->image};
    image.in_scope = inside->instructions_total || inside->instructions_not_traced ||
                     inside->lines_total || inside->functions_total;
    coverage_add(&image, image.in_scope ? inside : outside);
    image.executed = spans_executed(&walk->all_ran, 0, UINT64_MAX);
    profile_put(walk->derivation->profile, RECORD_COVERAGE, &image);
}

void derive_image(struct derivation *derivation, const struct image_record *image) {
    const struct profile *profile = derivation->profile;
    struct walk walk = {
        derivation,
        image,
        .sources = {derivation, image},
        .rows = profile_match(profile, row, 1, image->image),
        .inlined = profile_match(profile, inlined, 1, image->image),
        .branches = profile_match(profile, branch, 1, image->image),
        .edges = profile_match(profile, edge, 1, image->image),
    };
    walk.statements = walk.rows;
    walk.all_ran = spans_of_image(profile, image->image);
    struct traced_slice traced = profile_match(profile, traced, 1, image->image);
    slice_each (span, traced)
        address_set_add(&walk.traced, span->address, span->end);

    for (struct function_slice left = profile_match(profile, function, 1, image->image); left.count;
         left.items++, left.count--)
        count_function(&walk, left);
    /* Lines and source functions join across images first, and reach the total by their files. */
    coverage_add(&derivation->total, &walk.by_scope[true]);
    source_tally_finish(&walk.sources, walk.by_scope);
    run_tally_end_image(&derivation->runs, image->image);
    write_image(&walk);
    vec_free(&walk.all_ran);
    vec_free(&walk.stretches);
    vec_free(&walk.traced);
}
