#include "stages/report/compare/changes.h"

#include "stages/report/compare/matching.h"
#include "stages/report/compare/noise.h"

#include <math.h>

enum { SPREAD_NIGHTS = 30 };

struct pairing {
    struct changes *changes;
    const struct figures *before, *after;
    const struct history *history;
    const char *before_id;
    const struct target **back; /* this run's target for each of the baseline's */
};

/* That step is what is being judged. If it counted as noise, a red job would pass when retried. */
static bool leaves_baseline(const struct pairing *pairing, size_t night, size_t later_night) {
    const struct night *nights = pairing->history->nights.items;
    return nights[night].id == pairing->before_id && nights[later_night].id != pairing->before_id;
}

/* A sum over other runs is another figure, but it varies as much. */
static void add_spread(const struct pairing *pairing, const struct reading *reading,
                       struct change *change) {
    const struct history *history = pairing->history;
    const struct target *target = history->figures && history->figures != pairing->after
                                      ? figures_same(history->figures, change->target)
                                      : change->target;
    struct night_pair pairs[SPREAD_NIGHTS - 1];
    struct amount amount, later = {0};
    size_t count = 0, later_night = 0;
    for (size_t night = history->tonight; target && night-- > 0 && count < COUNT_OF(pairs);) {
        if (!history_amount(history, night, target, reading, &amount) ||
            !history_is_comparable(history, night, pairing->after, target, reading))
            continue;
        if (later_night && history_has_same_runs(history, night, later_night, target) &&
            !leaves_baseline(pairing, night, later_night))
            pairs[count++] = (struct night_pair){amount, later};
        later = amount;
        later_night = night;
    }
    change->has_history = count + 1 >= LEAST_NIGHTS;
    change->spread = significance_spread(reading->metric, pairs, count);
    change->spread.variance *= 2; /* of a difference between two runs */
}

/* What a run says of a reading that it lacks. No instructions or samples is a figure too, unless
 * that run could not have named the target. */
static bool infer_zero(const struct figures *own, const struct figures *other,
                       const struct target *const *matches, const struct target *target,
                       const struct reading *reading, struct amount *amount) {
    const struct reading *total = figures_total_reading(other, reading->metric, reading->source);
    if (!total ||
        (reading->metric != &metrics[METRIC_INSTRUCTIONS] && !metric_is_sparse(reading->metric)))
        return false;
    *amount = (struct amount){0, total->amount.whole};
    if (target->level == LEVEL_RUN)
        return false;
    if (target->level > LEVEL_RUN)
        return other->has_types && (other->has_type_costs || reading->metric->kind != KIND_COST);
    /* Trace gives every target that it could have seen a count. */
    if (matches[target->index])
        return metric_is_sparse(reading->metric);
    if (target->level == LEVEL_FILE)
        return false;
    const struct target *image = figures_find(own, LEVEL_IMAGE, target->image, "", "");
    return !image || !matches[image->index] || matches[image->index]->has_names;
}

static void pair_current(const struct pairing *pairing, const struct target *target) {
    const struct target **matches = pairing->changes->matches, *old = matches[target->index];
    vec_each (reading, &target->readings) {
        struct change change = {target,
                                reading->metric,
                                reading->source,
                                .after = reading->amount,
                                .scatter = reading->scatter,
                                .is_new = !old && target->level < LEVEL_TYPE};
        const struct reading *earlier = target_reading(old, reading->metric, reading->source);
        if (earlier) {
            change.before = earlier->amount;
            change.old_scatter = earlier->scatter;
        } else if (!infer_zero(pairing->after, pairing->before, matches, target, reading,
                               &change.before)) {
            continue;
        }
        add_spread(pairing, reading, &change);
        vec_push(&pairing->changes->all, change);
    }
}

static void pair_vanished(const struct pairing *pairing, const struct target *old) {
    const struct target *target = pairing->back[old->index];
    vec_each (reading, &old->readings) {
        struct change change = {
            target ? target : old,           reading->metric,   reading->source, reading->amount,
            .old_scatter = reading->scatter, .is_gone = !target};
        if (target_reading(target, reading->metric, reading->source) ||
            !infer_zero(pairing->before, pairing->after, pairing->back, old, reading,
                        &change.after))
            continue;
        if (target)
            add_spread(pairing, reading, &change);
        vec_push(&pairing->changes->all, change);
    }
}

double change_at_best(const struct change *change) {
    double more = fmax(change->after.unsure - change->before.unsure, 0);
    return amount_value((struct amount){change->after.part + more, change->after.whole + more});
}

double change_effect(const struct change *change, const struct figures *figures) {
    const struct reading *total = figures_total_reading(figures, change->metric, change->source);
    return fabs(amount_value(change->after) - amount_value(change->before)) * change->after.whole /
           fmax(total ? total->amount.part : 1, 1);
}

static enum judgement judge(const struct pairing *pairing, const struct change *change) {
    static const enum judgement shortfalls[] = {[LACKS_TRACE] = JUDGED_UNSURE,
                                                [LACKS_SAMPLES] = JUDGED_LOST_SAMPLES,
                                                [LACKS_RUNS] = JUDGED_MISSING_RUNS},
                                noises[] = {[WITHIN_NOISE] = JUDGED_NOISE,
                                            [NOISE_NOT_KNOWN] = JUDGED_UNKNOWN_NOISE,
                                            [BEYOND_NOISE] = JUDGED_REAL};
    double before = amount_value(change->before), after = change_judged_value(change);
    if (before == after)
        return JUDGED_SAME;
    if (!metric_change_is_large(change->metric, before, after))
        return JUDGED_SMALL;
    enum shortfall shortfall = figures_shortfall(after < before ? pairing->after : pairing->before,
                                                 change->target, change->metric, change->source);
    if (shortfall && (shortfall != LACKS_SAMPLES || change->noise != WITHIN_NOISE))
        return shortfalls[shortfall];
    if (change->metric->kind == KIND_COVERAGE && after < before && change_at_best(change) >= before)
        return JUDGED_UNDECIDED;
    return noises[change->noise];
}

void changes_find(struct changes *changes, const struct figures *before, const char *before_id,
                  const struct figures *after, const struct history *history) {
    *changes = (struct changes){.matches = figures_match(after, before)};
    struct pairing pairing = {
        changes, before,    after,
        history, before_id, memory_zeroed(before->targets.count + 1, sizeof(struct target *))};
    vec_each (target, &after->targets) {
        if (changes->matches[(*target)->index])
            pairing.back[changes->matches[(*target)->index]->index] = *target;
        pair_current(&pairing, *target);
    }
    vec_each (target, &before->targets)
        pair_vanished(&pairing, *target);
    free(pairing.back);
    vec_each (change, &changes->all)
        if (figures_mismatch(before, after, change->source) ||
            figures_differ_in_rules(before, after, change->metric))
            change->judgement = NOT_JUDGED;
    changes->tests = noise_assess(&changes->all, before, after);
    vec_each (change, &changes->all)
        if (change->judgement != NOT_JUDGED)
            change->judgement = judge(&pairing, change);
}

void changes_free(struct changes *changes) {
    vec_free(&changes->all);
    free(changes->matches);
}

const char *judgement_name(enum judgement judgement) {
    static const char *const names[] = {[JUDGED_SAME] = "same",
                                        [JUDGED_SMALL] = "too small",
                                        [JUDGED_NOISE] = "within noise",
                                        [JUDGED_REAL] = "real",
                                        [JUDGED_UNSURE] = "trace has gaps",
                                        [JUDGED_LOST_SAMPLES] = "samples were lost",
                                        [JUDGED_MISSING_RUNS] = "runs are missing",
                                        [JUDGED_UNKNOWN_NOISE] = "noise not known",
                                        [JUDGED_UNDECIDED] = "became unsure",
                                        [NOT_JUDGED] = "not judged"};
    return names[judgement];
}
