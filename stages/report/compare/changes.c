#include "stages/report/compare/changes.h"

#include "stages/report/compare/matching.h"

#include <math.h>

enum { SPREAD_NIGHTS = 30 };

struct pairing {
    struct changes *changes;
    const struct figures *before, *after;
    const struct history *history;
    const struct target **back; /* this run's target for each of the baseline's */
};

static struct spread spread_of(const struct pairing *pairing, const struct target *target,
                               const struct reading *reading) {
    const struct history *history = pairing->history;
    struct amount nights[SPREAD_NIGHTS];
    size_t count = 0;
    for (size_t night = history->tonight; night-- > 0 && count < SPREAD_NIGHTS;)
        count += history_amount(history, night, target, reading, &nights[count]) &&
                 history_is_comparable(history, night, pairing->after, reading);
    struct spread spread = significance_spread(reading->metric, nights, count);
    spread.variance *= 2; /* of a difference between two runs */
    return spread;
}

/* What a run says of a reading that it lacks. No instructions or samples is a figure too, unless
 * that run could not have named the target. */
static bool infer_zero(const struct figures *own, const struct figures *other,
                       const struct target *const *matches, const struct target *target,
                       const struct reading *reading, struct amount *amount) {
    const struct reading *total =
        target_reading(other->targets.items[0], reading->metric, reading->source);
    if (!total ||
        (reading->metric != &metrics[METRIC_INSTRUCTIONS] && !metric_is_sparse(reading->metric)))
        return false;
    *amount = (struct amount){0, total->amount.whole};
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
        struct change change = {target, reading->metric, reading->source, .after = reading->amount,
                                .is_new = !old};
        const struct reading *earlier = target_reading(old, reading->metric, reading->source);
        if (earlier)
            change.before = earlier->amount;
        else if (!infer_zero(pairing->after, pairing->before, matches, target, reading,
                             &change.before))
            continue;
        change.spread = spread_of(pairing, target, reading);
        vec_push(&pairing->changes->all, change);
    }
}

static void pair_vanished(const struct pairing *pairing, const struct target *old) {
    const struct target *target = pairing->back[old->index];
    vec_each (reading, &old->readings) {
        struct change change = {target ? target : old, reading->metric, reading->source,
                                reading->amount, .is_gone = !target};
        if (target_reading(target, reading->metric, reading->source) ||
            !infer_zero(pairing->before, pairing->after, pairing->back, old, reading,
                        &change.after))
            continue;
        if (target)
            change.spread = spread_of(pairing, target, reading);
        vec_push(&pairing->changes->all, change);
    }
}

/* Bonferroni's correction, with weights. */
static double count_tests(struct changes *changes) {
    double weights = 0;
    vec_each (change, &changes->all) {
        if (change->judgement == NOT_JUDGED ||
            (!metric_is_sampled(change->metric) && change->spread.variance <= 0))
            continue;
        double weight = significance_weight(change->metric, change->before, change->after);
        weights += weight;
        changes->tests += weight > 0;
    }
    return weights;
}

double change_at_best(const struct change *change) {
    double more = fmax(change->after.unsure - change->before.unsure, 0);
    return amount_value((struct amount){change->after.part + more, change->after.whole + more});
}

static enum judgement judge(const struct pairing *pairing, const struct change *change) {
    double before = amount_value(change->before), after = amount_value(change->after);
    if (before == after)
        return JUDGED_SAME;
    if (!metric_change_is_large(change->metric, before, after))
        return JUDGED_SMALL;
    if (!metric_is_sampled(change->metric) &&
        (after < before ? pairing->after : pairing->before)->has_gaps)
        return JUDGED_UNSURE;
    if (after < before && change_at_best(change) >= before)
        return JUDGED_UNDECIDED;
    return change->is_beyond_noise ? JUDGED_REAL : JUDGED_NOISE;
}

void changes_find(struct changes *changes, const struct figures *before,
                  const struct figures *after, const struct history *history) {
    *changes = (struct changes){.matches = figures_match(after, before)};
    struct pairing pairing = {changes, before, after, history,
                              memory_zeroed(before->targets.count + 1, sizeof(struct target *))};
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
    double weights = count_tests(changes);
    vec_each (change, &changes->all) {
        if (change->judgement == NOT_JUDGED)
            continue;
        change->chance =
            significance_chance(change->metric, change->before, change->after, change->spread);
        double weight = significance_weight(change->metric, change->before, change->after);
        change->is_beyond_noise = weight > 0 && change->chance < 1 &&
                                  change->chance * weights <= FALSE_ALARM_RATE * weight;
        change->judgement = judge(&pairing, change);
    }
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
                                        [JUDGED_UNDECIDED] = "became unsure",
                                        [NOT_JUDGED] = "not judged"};
    return names[judgement];
}
