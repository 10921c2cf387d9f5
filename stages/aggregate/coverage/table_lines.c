#include "stages/aggregate/coverage/table_lines.h"

#include "stages/aggregate/coverage/copy_counts.h"
#include "stages/aggregate/coverage/states.h"

/* How far a straight run of instructions is followed. */
enum { NEARBY_WORDS = 16 };

static struct line_tally *list_line(struct image_tally *tally, const struct routine *routine,
                                    const char *file, uint64_t number) {
    struct line_tally *line = source_tally_line(&tally->sources, file, number);
    if (line->listed_in != routine->function)
        vec_push(&tally->routine_lines, line);
    line->listed_in = routine->function;
    return line;
}

/* The first branch that is no call, from `address` on; or where the search gave up. */
static uint64_t block_end(const struct routine *routine, uint64_t address) {
    for (unsigned i = 0; i < NEARBY_WORDS && routine_has_word(routine, address + A64_WIDTH); i++) {
        struct a64_instruction word = routine_instruction(routine, address);
        if (word.is_conditional || ends_flow(word))
            break;
        address += A64_WIDTH;
    }
    return address;
}

/* Whether the word before could have fallen into `address`, and never did. */
static bool was_only_jumped_to(const struct routine *routine, uint64_t address) {
    uint64_t before = address - A64_WIDTH;
    if (!routine_has_word(routine, before) || lookup_is_filler(routine->function, before))
        return false;
    struct a64_instruction word = routine_instruction(routine, before);
    return word.is_conditional ? !routine_branch(routine, before).not_taken
                               : !ends_flow(word) && !routine_count_at(routine, before);
}

/* An empty row at a join may end the block before it. It starts the block after it if its own line,
 * or that of an earlier view, has code there. */
static bool may_end_dead_block(const struct routine *routine, const struct row_record *marker) {
    if (marker->size || !was_only_jumped_to(routine, marker->address))
        return false;
    const struct row_record *first = marker, *last = vec_last(&routine->rows);
    while (first > routine->rows.items && first[-1].address == marker->address)
        first--;
    uint64_t end = block_end(routine, marker->address);
    for (const struct row_record *view = first; view <= last && view->address == marker->address;
         view++) {
        if (view != marker && (view->size || !view->is_statement || view->view >= marker->view))
            continue;
        for (const struct row_record *row = first; row <= last && row->address <= end; row++)
            if (row->size && row->line == view->line && row->file == view->file)
                return false;
    }
    return true;
}

static void credit_statement(struct image_tally *tally, struct copy_counts *counts,
                             struct line_tally *line, uint64_t address, uint64_t count,
                             enum unsure_reason doubt) {
    if (!count && !address_set_has(&tally->traced, address)) {
        line->evidence.has_untraced = true;
        return;
    }
    line->evidence.has_statement = true;
    if (count && doubt) {
        line->evidence.doubt = doubt;
    } else if (count) {
        copy_counts_add(counts, &line->line, count);
        source_tally_witness(&tally->sources, line, address, WITNESS_STATEMENT);
    }
}

/* "Loads and Stores" in Arm DDI 0487, with the L bit clear; literal and signed loads aside. */
static bool is_store(uint32_t word) {
    const uint32_t group_mask = 0x0a000000, group = 0x08000000, l_bit = 1 << 22;
    const uint32_t literal_mask = 0x3b000000, literal = 0x18000000;
    const uint32_t signed_mask = 0x3c800000, signed_load = 0x38800000;
    return (word & group_mask) == group && !(word & l_bit) && (word & literal_mask) != literal &&
           (word & signed_mask) != signed_load;
}

static bool has_effect(const struct routine *routine, const struct row_record *row) {
    for (uint64_t at = row->address; at - row->address < row->size && routine_has_word(routine, at);
         at += A64_WIDTH) {
        enum a64_flow flow = routine_instruction(routine, at).flow;
        if (flow == A64_DIRECT || flow == A64_INDIRECT || is_store(routine_word(routine, at)))
            return true;
    }
    return false;
}

/* Code ahead of the test of an earlier line may have been lifted out of what that test guards. */
static bool may_be_hoisted(const struct routine *routine, const struct row_record *row) {
    uint64_t end = block_end(routine, row->address);
    if (!routine_has_word(routine, end) || !routine_instruction(routine, end).is_conditional)
        return false;
    const struct row_record *test = lookup_row_in(routine->rows, end);
    return !test || test->file != row->file || test->line < row->line;
}

static void credit_code(struct image_tally *tally, const struct routine *routine,
                        struct line_tally *line, const struct row_record *row, uint64_t count) {
    struct line_evidence *evidence = &line->evidence;
    if (!count && !address_set_has(&tally->traced, row->address)) {
        evidence->has_untraced = true;
        return;
    }
    evidence->has_code = true;
    if (line->line.count || !routine->ran.count)
        return;
    bool is_effect = has_effect(routine, row);
    if (!count) {
        evidence->missed_effect |= is_effect;
    } else if (routine->function->is_folded) {
        evidence->doubt = UNSURE_FOLDED;
    } else if (!is_effect && may_be_hoisted(routine, row)) {
        if (!evidence->doubt)
            evidence->doubt = UNSURE_NO_CODE;
    } else {
        uint64_t *most = is_effect ? &evidence->effect_count : &evidence->plain_count;
        *most = max_u64(*most, count);
        source_tally_witness(&tally->sources, line, row->address, WITNESS_CODE);
    }
}

static enum unsure_reason doubt_in(const struct routine *routine) {
    return routine->function->is_folded ? UNSURE_FOLDED : SURE;
}

static void credit_row(struct image_tally *tally, const struct routine *routine,
                       struct copy_counts *counts, const struct row_record *row) {
    if (!*row->file || !row->line || !(row->size || row->is_statement))
        return;
    struct line_tally *line = list_line(tally, routine, row->file, row->line);
    uint64_t count = routine_count_at(routine, row->address);
    if (row->is_statement)
        credit_statement(tally, counts, line, row->address, count,
                         count && may_end_dead_block(routine, row) ? UNSURE_MERGED
                                                                   : doubt_in(routine));
    else
        credit_code(tally, routine, line, row, count);
}

static void credit_call(struct image_tally *tally, const struct routine *routine,
                        struct copy_counts *counts, const struct inlined_record *copy) {
    if (copy->entry && *copy->call_file && copy->call_line)
        credit_statement(tally, counts, list_line(tally, routine, copy->call_file, copy->call_line),
                         copy->entry, spans_count_at(&tally->ran, copy->entry), doubt_in(routine));
    if (routine->ran.count)
        copy_counts_pass(counts, copy);
}

void table_lines_gather(struct image_tally *tally, struct routine *routine) {
    const struct function_record *function = routine->function;
    struct copy_counts counts = {function};
    routine->first_line = tally->routine_lines.count;
    if (*function->file && function->line && function->role == ROLE_FUNCTION)
        list_line(tally, routine, function->file, function->line);
    struct inlined_slice copies = routine->inlined;
    size_t next = 0;
    slice_each (row, routine->rows) {
        while (next < copies.count && copies.items[next].address <= row->address)
            credit_call(tally, routine, &counts, &copies.items[next++]);
        credit_row(tally, routine, &counts, row);
    }
    while (next < copies.count)
        credit_call(tally, routine, &counts, &copies.items[next++]);
    routine->end_line = tally->routine_lines.count;
    copy_counts_free(&counts);
}

/* Such a function may have run the line without a row for it. */
static bool function_has_copy(const struct line_tally *line) {
    const struct file_tally *file = line->file;
    size_t rank = vec_rank(&file->functions, line, line->line.line);
    return rank && file->functions.items[rank - 1].function->has_namesake;
}

static void settle_line(const struct image_tally *tally, struct line_tally *tallied) {
    const struct line_evidence *evidence = &tallied->evidence;
    struct line_record *line = &tallied->line;
    if (evidence->has_statement) {
        /* Code that ran without the start of its statement is a tail that others share. */
        line->unsure = evidence->effect_count              ? UNSURE_MERGED
                       : evidence->doubt == UNSURE_NO_CODE ? SURE
                                                           : evidence->doubt;
    } else if (evidence->has_code) {
        line->count = evidence->effect_count;
        if (!line->count && !evidence->missed_effect)
            line->count = evidence->plain_count;
        if (!evidence->missed_effect || evidence->doubt == UNSURE_FOLDED)
            line->unsure = evidence->doubt;
    } else if (evidence->has_untraced || (evidence->is_removed && tally->is_filtered)) {
        line->is_not_traced = true;
        return;
    } else if (!evidence->is_removed || function_has_copy(tallied)) {
        return;
    }
    line->is_counted = true;
    line_settle(line);
}

void table_lines_settle(struct image_tally *tally) {
    struct removed_line_slice removed =
        profile_match(tally->derivation->profile, removed_line, 1, tally->image->image);
    slice_each (line, removed)
        if (*line->file && line->line)
            source_tally_line(&tally->sources, line->file, line->line)->evidence.is_removed = true;
    vec_each (file, &tally->sources.files)
        vec_each (item, &(*file)->lines)
            settle_line(tally, item->line);
}
