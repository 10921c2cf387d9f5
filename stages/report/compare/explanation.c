#include "stages/report/compare/explanation.h"

#include "stages/report/compare/matching.h"
#include "stages/report/model/pooling.h"

enum { MOST_EXPLAINED = 30 };

/* The sum behind the change's metric, or NULL. */
static const struct metric *sum_behind(const struct baseline *baseline,
                                       const struct change *change) {
    const struct metric *own = change->metric;
    if (own == &metrics[METRIC_INSTRUCTIONS] || own == &metrics[METRIC_CALLS])
        return &metrics[METRIC_INSTRUCTIONS];
    if (own->kind == KIND_COST)
        return own;
    vec_each (total, &baseline->tonight->targets.items[0]->readings)
        if (own->kind == KIND_RATE && total->metric->kind == KIND_COST &&
            total->source == change->source &&
            (own == &metrics[METRIC_SHARE] || total->metric->fields.part == own->fields.part))
            return total->metric;
    return NULL;
}

void explanations_ask(struct explanations *all, const struct baseline *baseline,
                      struct change *change) {
    const struct metric *metric = sum_behind(baseline, change);
    const struct target *target = change->target;
    if (!metric || change->is_gone || target->level > LEVEL_RUN)
        return;
    vec_each (known, all)
        if (known->targets[AFTER] == target && known->metric == metric &&
            known->source == change->source) {
            change->explanation = (size_t)(known - all->items) + 1;
            if (change->metric == metric && !known->change->fails_gate)
                known->change = change;
            return;
        }
    if (all->count == MOST_EXPLAINED)
        return;
    vec_push(all, (struct explanation){change,
                                       metric,
                                       change->source,
                                       {baseline->changes.matches[target->index], target}});
    change->explanation = all->count;
}

static double value_of(const struct target *target, const struct metric *metric,
                       const char *source) {
    const struct reading *reading = target_reading(target, metric, source);
    return reading ? reading->amount.part : 0;
}

static bool is_part_of(const struct target *whole, const struct target *part) {
    if (!whole || (part->level != LEVEL_FUNCTION && part->level != LEVEL_IMAGE))
        return false;
    if (whole->level == LEVEL_TOTAL || whole->level == LEVEL_RUN)
        return true;
    bool is_in_image = part->image == whole->image;
    vec_each (image, &part->other_images)
        is_in_image |= *image == whole->image;
    return part->level == LEVEL_FUNCTION &&
           (whole->level == LEVEL_FILE ? part->file == whole->file : is_in_image);
}

static void add_part(struct explanation *explanation, const struct baseline *baseline,
                     const struct target *old, const struct target *new) {
    const struct metric *metric = explanation->metric, *calls = &metrics[METRIC_CALLS];
    const struct target *any = new ? new : old;
    struct explained_part part = {
        target_title(any), figures_same(baseline->tonight, any),
        .is_image = any->level == LEVEL_IMAGE,
        .cost = {value_of(old, metric, explanation->source),
                 value_of(new, metric, explanation->source)},
        .calls = {value_of(old, calls, NULL), value_of(new, calls, NULL)}};
    explanation->has_calls |= part.calls[BEFORE] + part.calls[AFTER] > 0;
    if (part.cost[BEFORE] != part.cost[AFTER])
        vec_push(&explanation->parts, part);
}

static void add_parts(struct explanation *explanation, const struct baseline *baseline,
                      const struct figures *before, const struct figures *after,
                      const struct target *const *matches) {
    bool *is_matched = memory_zeroed(before->targets.count + 1, sizeof *is_matched);
    vec_each (target, &after->targets) {
        const struct target *old = matches[(*target)->index];
        if (old)
            is_matched[old->index] = true;
        if (is_part_of(explanation->targets[AFTER], *target))
            add_part(explanation, baseline, old, *target);
    }
    vec_each (old, &before->targets)
        if (!is_matched[(*old)->index] && is_part_of(explanation->targets[BEFORE], *old))
            add_part(explanation, baseline, *old, NULL);
    free(is_matched);
}

static void add_parts_of_run(struct explanation *explanation, const struct baseline *baseline,
                             struct catalog *catalogs[2], const struct runs runs[2]) {
    struct figures own[2] = {0};
    for (size_t side = BEFORE; side <= AFTER; side++) {
        const struct target *target = explanation->targets[side];
        const struct run *run = !target                 ? NULL
                                : runs[side].count == 1 ? runs[side].items
                                                        : runs_find(&runs[side], target->name);
        if (run)
            pooling_add(&(struct naming){&own[side], catalogs[side]},
                        &(struct runs){(struct run *)run, 1}, NULL, COUNT_CODE);
    }
    const struct target **matches = figures_match(&own[AFTER], &own[BEFORE]);
    add_parts(explanation, baseline, &own[BEFORE], &own[AFTER], matches);
    free(matches);
    figures_free(&own[BEFORE]);
    figures_free(&own[AFTER]);
}

struct candidate {
    double effect;
    struct change *change;
};

static int compare_candidates(const void *left_item, const void *right_item) {
    const struct candidate *left = left_item, *right = right_item;
    int order = compare_doubles(&right->effect, &left->effect);
    return order ? order : (left->change > right->change) - (left->change < right->change);
}

static void ask_for_largest(struct explanations *all, struct baseline *baseline) {
    VEC(struct candidate) candidates = {0};
    vec_each (change, &baseline->changes.all)
        if (change->judgement == JUDGED_REAL && change->metric != &metrics[METRIC_CALLS] &&
            (change->target->level == LEVEL_FUNCTION ||
             (change->target->level == LEVEL_RUN && baseline->tonight->run_count > 1)))
            vec_push(&candidates,
                     (struct candidate){change_effect(change, baseline->tonight), change});
    vec_sort(&candidates, compare_candidates);
    vec_each (candidate, &candidates)
        explanations_ask(all, baseline, candidate->change);
    vec_free(&candidates);
}

void explanations_finish(struct explanations *all, struct baseline *baseline,
                         struct catalog *catalog) {
    ask_for_largest(all, baseline);
    if (!all->count)
        return;
    struct catalog *catalogs[2] = {&baseline->catalog, catalog};
    struct runs runs[2] = {runs_of(&baseline->profile), runs_of(catalog->profile)};
    struct table done = {0};
    vec_each (explanation, all) {
        unsigned level = explanation->targets[AFTER]->level;
        if (level == LEVEL_RUN)
            add_parts_of_run(explanation, baseline, catalogs, runs);
        else if (level != LEVEL_FUNCTION)
            add_parts(explanation, baseline, &baseline->figures, baseline->tonight,
                      baseline->changes.matches);
        else if (!table_at(&done, table_key(explanation->metric), table_key(explanation->source))
                      ->number++)
            function_costs_add(explanation, all->items + all->count, baseline, catalogs, runs);
    }
    table_free(&done);
    runs_free(&runs[BEFORE]);
    runs_free(&runs[AFTER]);
}

void explanations_free(struct explanations *all) {
    vec_each (explanation, all) {
        vec_free(&explanation->lines);
        vec_free(&explanation->parts);
    }
    vec_free(all);
}
