#include "stages/report/topics/decisions.h"

#include "pipeline/base/memory.h"

enum { MOST_DECISIONS = 6, MOST_WAYS = 4 };

static void describe_way(const struct outcome_record *outcome, bool has_gaps, cJSON *way) {
    if (!outcome->unsure && !outcome->count) {
        view_verbatim(way, "missed", verdict_way_missed(outcome, has_gaps));
        return;
    }
    view_verbatim(way, "title", verdict_way_title(outcome));
    if (outcome->unsure)
        view_verbatim(way, "unsure", verdict_reason_meaning(outcome->unsure));
    else
        view_number(way, "count", outcome->count);
}

/* Of a long switch, only the cases that are left to test are named. */
static void describe_decision(struct outcome_slice outcomes, bool has_gaps, cJSON *decision) {
    struct verdict_counts counts = verdict_count_outcomes(outcomes);
    if (!counts.total) {
        view_verbatim(decision, "unsure", verdict_reason_meaning(outcomes.items->unsure));
        return;
    }
    if (!counts.hit && !counts.unsure) {
        view_verbatim(decision, "unreached", has_gaps ? "test not seen" : "test never reached");
        return;
    }
    bool is_long = outcomes.count > MOST_WAYS;
    if (is_long)
        view_ratio(decision, "taken_ways", counts.hit, counts.total);
    cJSON *ways = view_array(decision, "ways");
    size_t count = 0;
    slice_each (outcome, outcomes)
        if ((!is_long || outcome->unsure || !outcome->count) && count++ < MOST_WAYS)
            describe_way(outcome, has_gaps, view_object(ways, NULL));
    if (count > MOST_WAYS)
        view_number(decision, "other_ways", count - MOST_WAYS);
}

void decisions_describe(struct outcome_slice outcomes, bool has_gaps, cJSON *row) {
    cJSON *decisions = outcomes.count ? view_array(row, "decisions") : NULL;
    size_t count = 0;
    for (struct outcome_slice ways; (ways = verdict_next_decision(&outcomes)).count;)
        if (count++ < MOST_DECISIONS)
            describe_decision(ways, has_gaps, view_object(decisions, NULL));
    if (count > MOST_DECISIONS)
        view_number(row, "other_decisions", count - MOST_DECISIONS);
}
