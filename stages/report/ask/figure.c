#include "stages/report/ask/figure.h"

#include "stages/report/ask/gather.h"
#include <math.h>

enum { SHOWN = IN_TABLE | IN_MARGIN };

static const struct figure all[] = {
    {"cycles", NULL, SUM_CYCLES, SUM_NONE, SHOWN},
    {"instructions", NULL, SUM_INSTRUCTIONS, SUM_NONE, IN_TABLE},
    {"period", NULL, SUM_PERIOD},
    {"latency", NULL, SUM_LATENCY, SUM_NONE, SHOWN},
    {"cycles_per_instruction", "cpi", SUM_CYCLES, SUM_TIMED, IN_TABLE},
    {"children_cycles", "children", SUM_CHILDREN_CYCLES, SUM_NONE, IN_TABLE},
    {"children_instructions", "children", SUM_CHILDREN_INSTRUCTIONS, SUM_NONE, IN_TABLE},
    {"calls", NULL, SUM_CALLS, SUM_NONE, IN_TABLE},
    {"runs", "count", SUM_RUNS, SUM_NONE, IN_TABLE},
    {"coverage", "line_coverage", SUM_LINES_HIT, SUM_LINES, IN_TABLE | IS_PERCENT},
    {"lines_hit", NULL, SUM_LINES_HIT},
    {"lines_missed", NULL, SUM_LINES_MISSED},
    {"branch_coverage", NULL, SUM_BRANCHES_HIT, SUM_BRANCHES, IS_PERCENT},
    {"samples", NULL, SUM_SAMPLES, SUM_NONE, SHOWN},
    {"children_period", "children", SUM_CHILDREN_PERIOD},
    {"children_samples", NULL, SUM_CHILDREN_SAMPLES, SUM_NONE, SHOWN},
    {"spe_samples", "samples", SUM_SPE_SAMPLES, SUM_NONE, SHOWN},
    {"l1d_miss", "misses", SUM_L1D_MISS, SUM_NONE, SHOWN},
    {"llc_miss", NULL, SUM_LLC_MISS, SUM_NONE, SHOWN},
    {"tlb_miss", NULL, SUM_TLB_MISS, SUM_NONE, SHOWN},
    {"branch_miss", NULL, SUM_BRANCH_MISS, SUM_NONE, SHOWN},
    {"remote_access", NULL, SUM_REMOTE_ACCESS},
    {"loads", NULL, SUM_LOADS},
    {"stores", NULL, SUM_STORES},
    {"issue_latency", NULL, SUM_ISSUE_LATENCY},
    {"l1d_miss_rate", NULL, SUM_L1D_MISS, SUM_L1D_ACCESS, IS_PERCENT | NEEDS_ALL_SAMPLES},
    {"load_latency", NULL, SUM_LOAD_LATENCY, SUM_LOADS, NEEDS_ALL_SAMPLES},
};

struct figure_list figures_of_answer(const struct answer *answer) {
    struct figure_list list = {0};
    const struct measure_record *measure = answer->sampled.measure;
    for (const struct figure *figure = all; figure < all + COUNT_OF(all); figure++) {
        if (!answer_knows(answer, figure->part) ||
            (figure->whole && !answer_knows(answer, figure->whole)))
            continue;
        vec_push(&list, *figure);
        if (figure->part == SUM_PERIOD)
            vec_last(&list)->alias = measure_is_time(measure) ? "time"
                                     : measure_is_cycles(measure)
                                         ? "cycles"
                                         : measure_plain_name(measure->event);
        if (figure->part == SUM_SPE_SAMPLES && !answer_knows(answer, SUM_SAMPLES))
            *vec_last(&list) =
                (struct figure){figure->alias, figure->name, figure->part, SUM_NONE, figure->use};
    }
    return list;
}

double figure_value(const struct figure *figure, const struct row *row) {
    if (!figure->whole)
        return row ? row->sums[figure->part] : 0;
    if (!row || !(row->sums[figure->whole] > 0) ||
        (figure->use & NEEDS_ALL_SAMPLES && row->sums[SUM_FILTERED] > 0))
        return NAN;
    return row->sums[figure->part] / row->sums[figure->whole] *
           (figure->use & IS_PERCENT ? 100 : 1);
}

double figure_share(const struct figure *figure, const struct row *row, const struct row *total) {
    double whole = total->sums[figure->part];
    return !figure->whole && whole > 0 ? 100 * figure_value(figure, row) / whole : NAN;
}

struct row figures_total_row(const struct answer *answer) {
    struct answer whole;
    struct error unused;
    struct question question = {.event = answer->question->event};
    /* The means of repeats add up to less than their recordings do. */
    if (answer->question->needed & KEY(RUN))
        question.needed = KEY(RUN);
    gather_answer(&whole, &question, answer->profile, &unused);
    struct row total = whole.rows.count ? *whole.rows.items : (struct row){0};
    answer_free(&whole);
    total.sums[SUM_CHILDREN_SAMPLES] = total.sums[SUM_SAMPLES];
    total.sums[SUM_CHILDREN_PERIOD] = total.sums[SUM_PERIOD];
    return total;
}
