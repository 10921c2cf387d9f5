/* Coverage, which aggregate has worked out for each image, file, function and line. */
#include "pipeline/analysis/lookup.h"
#include "stages/report/ask/sources.h"
#include "stages/report/model/verdicts.h"

static void add_counts(struct answer *answer, size_t row, struct verdict_counts lines,
                       struct verdict_counts branches) {
    sources_add(answer, row, SUM_LINES_HIT, (double)lines.hit);
    sources_add(answer, row, SUM_LINES, (double)lines.total);
    sources_add(answer, row, SUM_LINES_MISSED, (double)lines.total - (double)lines.hit);
    sources_add(answer, row, SUM_BRANCHES_HIT, (double)branches.hit);
    sources_add(answer, row, SUM_BRANCHES, (double)branches.total);
}

static void add_lines(struct answer *answer, const struct coverage_record *file) {
    struct outcomes outcomes = verdict_outcomes(answer->profile, file->file);
    struct line_slice lines = profile_match(answer->profile, line, 1, file->file);
    slice_each (line, lines) {
        enum line_state state = verdict_of_line(line);
        bool is_decided = state == LINE_RAN || state == LINE_MISSED;
        if (!line->executed && !(file->in_scope && is_decided))
            continue;
        size_t row =
            sources_row(answer, &(struct labels){.text[KEY_FILE] = line->file, .line = line->line});
        sources_add(answer, row, SUM_RUNS, (double)line->count);
        add_counts(
            answer, row, (struct verdict_counts){state == LINE_RAN, is_decided},
            verdict_count_outcomes(verdict_outcomes_in(&outcomes, line->line, line->line + 1)));
    }
    vec_free(&outcomes);
}

static void add_whole(struct answer *answer, const struct coverage_record *coverage) {
    struct place place = {*coverage->image ? coverage->image : NULL, coverage->file};
    if (coverage->level == LEVEL_FUNCTION) {
        place.function = lookup_function(answer->profile, coverage->image, coverage->address);
        place.file = place.function ? place.function->file : NULL;
    }
    struct labels labels = {0};
    sources_label_place(answer, place, &labels);
    size_t row = sources_row(answer, &labels);
    if (coverage->level == LEVEL_FUNCTION)
        sources_add(answer, row, SUM_CALLS, (double)coverage->entries);
    add_counts(answer, row, (struct verdict_counts){coverage->lines_hit, coverage->lines_total},
               (struct verdict_counts){coverage->branches_hit, coverage->branches_total});
}

void sources_add_coverage(struct answer *answer) {
    unsigned needed = answer->question->needed;
    enum coverage_level level = needed & KEY(FUNCTION)             ? LEVEL_FUNCTION
                                : needed & (KEY(FILE) | KEY(LINE)) ? LEVEL_FILE
                                : needed & KEY(IMAGE)              ? LEVEL_IMAGE
                                : answer->question->filters_paths  ? LEVEL_FILE
                                                                   : LEVEL_TOTAL;
    static const unsigned keys[] = {[LEVEL_IMAGE] = KEY(IMAGE),
                                    [LEVEL_FILE] = KEY(FILE) | KEY(LINE),
                                    [LEVEL_FUNCTION] = KEY(IMAGE) | KEY(FILE) | KEY(FUNCTION)};
    if (!sources_suffice(answer, keys[level]) || !profile_all(answer->profile, range).count)
        return;
    /* What repeats cover together is no mean. */
    answer->weight = 1;
    struct coverage_slice all = profile_match(answer->profile, coverage, 1, level);
    slice_each (coverage, all) {
        if (needed & KEY(LINE))
            add_lines(answer, coverage);
        else if (coverage->in_scope || coverage->executed || level == LEVEL_TOTAL)
            add_whole(answer, coverage);
    }
}
