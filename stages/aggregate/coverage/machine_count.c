#include "stages/aggregate/coverage/machine_count.h"

#include "stages/aggregate/coverage/stretches.h"

struct count {
    struct image_tally *tally;
    struct routine *routine;
    struct coverage_record by_scope[2];
    size_t rows_passed;
    const struct row_record *row; /* the last one passed that has a size and a line */
    struct line_tally *line;      /* of `row`, once it is asked for */
};

static void count_instructions(struct count *count, const struct stretches *stretches) {
    struct groups lines =
        group_by(count->tally->derivation->profile, stretches_as_facts(stretches), BY_LINE);
    vec_each (group, &lines) {
        const struct stretch *sum = group->sum;
        struct line_tally *line =
            group->place.line
                ? source_tally_line(&count->tally->sources, group->place.file, group->place.line)
                : NULL;
        struct stretch counted = line && line->is_excluded ? (struct stretch){0} : *sum;
        struct coverage_record *figures =
            &count->by_scope[line ? line->in_scope : count->routine->figures.in_scope];
        figures->executed += sum->executed;
        figures->instructions_hit += counted.hit;
        figures->instructions_total += counted.total;
        figures->instructions_not_traced += counted.not_traced;
        if (!line)
            continue;
        line->line.executed += sum->executed;
        line->line.instructions_hit += counted.hit;
        line->line.instructions_total += counted.total;
        line->line.instructions_not_traced += counted.not_traced;
    }
    groups_free(&lines);
}

/* The line of `address`, or else the routine's last one before it, or NULL. */
static struct line_tally *line_by(struct count *count, uint64_t address) {
    struct row_slice rows = count->routine->rows;
    for (; count->rows_passed < rows.count && rows.items[count->rows_passed].address <= address;
         count->rows_passed++) {
        const struct row_record *row = &rows.items[count->rows_passed];
        if (row->size && row->line) {
            count->row = row;
            count->line = NULL;
        }
    }
    if (count->row && !count->line)
        count->line = source_tally_line(&count->tally->sources, count->row->file, count->row->line);
    return count->line;
}

static void note_run(struct count *count, uint64_t address) {
    const struct line_tally *line = line_by(count, address);
    bool is_own = line && address - count->row->address < count->row->size;
    if (is_own ? line->in_scope && !line->is_excluded : count->routine->figures.in_scope)
        run_tally_word(&count->tally->derivation->runs, address, is_own);
}

static void count_branch(struct count *count, uint64_t address, bool is_conditional) {
    struct line_tally *line = line_by(count, address);
    if (line && line->has_branches_excluded)
        return;
    struct branch_record branch = routine_branch(count->routine, address);
    if (line)
        vec_push(&count->tally->forks,
                 (struct fork){address, count->row->column, line, is_conditional, branch.taken,
                               branch.not_taken});
    if (!is_conditional)
        return;
    bool in_scope = line ? line->in_scope : count->routine->figures.in_scope;
    struct coverage_record *figures = &count->by_scope[in_scope];
    uint64_t hit = (uint64_t)(branch.taken > 0) + (branch.not_taken > 0);
    if (hit && in_scope)
        run_tally_branch(&count->tally->derivation->runs, address, line);
    figures->machine_branches_hit += hit;
    figures->machine_branches_total += 2;
    if (!line) {
        figures->branches_hit += hit;
        figures->branches_total += 2;
    }
}

static void count_words(struct count *count) {
    const struct routine *routine = count->routine;
    bool tells_runs_apart = count->tally->derivation->runs.figures;
    struct stretches stretches = {0};
    stretches_find(&stretches, routine->function, routine->end, &routine->ran,
                   &count->tally->traced);
    count_instructions(count, &stretches);
    vec_each (stretch, &stretches)
        for (uint64_t i = 0; stretch->total && i < stretch->instructions; i++) {
            uint64_t address = stretch->address + i * A64_WIDTH;
            if (stretch->hit && tells_runs_apart)
                note_run(count, address);
            struct a64_instruction word = routine_instruction(routine, address);
            if (word.is_conditional || (word.flow == A64_INDIRECT && !word.is_call &&
                                        !word.is_return && !word.is_exception_return))
                count_branch(count, address, word.is_conditional);
        }
    vec_free(&stretches);
}

/* A function without its code did not run, or is not A64. If a profile that had more symbols cuts
 * it short, later functions take over the rest. */
static void count_whole(struct count *count) {
    const struct routine *routine = count->routine;
    const struct function_record *function = routine->function;
    struct coverage_record *figures = &count->by_scope[routine->figures.in_scope];
    uint64_t instructions = function->instructions, branches = function->branches;
    for (const struct function_record *inner = function + 1;
         instructions && inner <= vec_last(&count->tally->code.functions) &&
         inner->address < span_end(function->address, function->size);
         inner++) {
        instructions -= min_u64(instructions, max_u64(inner->instructions, 1));
        branches -= min_u64(branches, inner->branches);
    }
    figures->executed += spans_executed(&routine->ran, function->address, routine->end);
    if (address_set_meets(&count->tally->traced, function->address, routine->end)) {
        figures->instructions_total += instructions;
        figures->branches_total += 2 * branches;
        figures->machine_branches_total += 2 * branches;
    } else {
        figures->instructions_not_traced += instructions;
    }
}

void machine_count(struct image_tally *tally, struct routine *routine) {
    struct count count = {tally, routine};
    routine->first_fork = tally->forks.count;
    if (routine->function->code.size && routine->function->instruction_set == SET_A64)
        count_words(&count);
    else
        count_whole(&count);
    routine->end_fork = tally->forks.count;
    for (size_t i = 0; i < COUNT_OF(count.by_scope); i++) {
        coverage_add(&routine->figures, &count.by_scope[i]);
        coverage_add(&tally->by_scope[i], &count.by_scope[i]);
    }
}
