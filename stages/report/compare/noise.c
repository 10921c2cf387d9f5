#include "stages/report/compare/noise.h"

#include "stages/report/model/pooling.h"

#include <math.h>

/* The risk of a false alarm on time, at each level. Its targets share it by their size. */
static const double TIME_ALARM_RATE = 0.02;
/* With up to this many times the risk, a change of time waits for a history. */
static const double DOUBT = 4;
/* A ratio that is not put down to the difference between two nights. */
static const double LARGE = 4.0 / 3;
/* The least by which time is taken to drift from night to night: before a history has told, and
 * after. The latter also holds between two functions of one night. */
static const double UNKNOWN_DRIFT = 0.02, LEAST_DRIFT = 0.007;

struct assessment {
    struct change_list *changes;
    const struct figures *before, *after;
    double weights; /* Bonferroni's correction, for all but time */
};

static bool is_time(const struct change *change) {
    return change->metric == &metrics[METRIC_TIME] || change->metric == &metrics[METRIC_CYCLES];
}

static bool is_exact(const struct change *change) {
    return change->metric->kind <= KIND_TALLY;
}

static bool is_large(const struct change *change) {
    double before = amount_value(change->before), after = amount_value(change->after);
    return fmax(before, after) >= LARGE * fmin(before, after);
}

static bool has_repeats(const struct assessment *assessment) {
    return assessment->before->has_repeats && assessment->after->has_repeats;
}

static struct spread spread_sum(struct spread left, struct spread right) {
    return (struct spread){
        left.variance + right.variance,
        freedom_of_sum(left.variance, left.freedom, right.variance, right.freedom)};
}

/* What one night's repeats add. Until a history tells, nights are taken to differ as repeats do. */
static struct spread spread_of_repeats(const struct change *change, struct amount amount,
                                       struct scatter scatter) {
    double variance =
        scatter.variance + (change->has_history || is_large(change) ? 0 : scatter.single);
    if (metric_is_sampled(change->metric) && scatter.variance > 0)
        variance *= fmax(
            1 - pow(significance_sampling_error(change->metric, amount), 2) / scatter.variance, 0);
    return (struct spread){variance, scatter.freedom};
}

static double chance_of(const struct assessment *assessment, const struct change *change) {
    struct amount before = change->before, after = change->after;
    if (change->metric->kind == KIND_COST) {
        /* The part that repeats showed is in the spread, which allows for how few they are. */
        before.squares = fmax(before.squares - change->old_scatter.variance, 0);
        after.squares = fmax(after.squares - change->scatter.variance, 0);
    }
    if (is_time(change) && (change->has_history || has_repeats(assessment)))
        before.squares +=
            2 * pow(before.part * (change->has_history ? LEAST_DRIFT : UNKNOWN_DRIFT), 2);
    return significance_chance(change->metric, before, after, change->spread);
}

static double total_of(const struct figures *figures, const struct change *change) {
    const struct reading *total = figures_total_reading(figures, change->metric, change->source);
    return total ? total->amount.part : 0;
}

static double weight_of(const struct change *change) {
    return significance_weight(change->metric, change->before, change->after);
}

/* The largest p-value that is no chance. */
static double risk_of(const struct assessment *assessment, const struct change *change) {
    if (!is_time(change))
        return FALSE_ALARM_RATE * weight_of(change) / fmax(assessment->weights, 1e-9);
    double all = total_of(assessment->before, change) + total_of(assessment->after, change);
    return TIME_ALARM_RATE * fmin((change->before.part + change->after.part) / fmax(all, 1), 1);
}

static enum noise noise_of(const struct assessment *assessment, const struct change *change) {
    double risk = risk_of(assessment, change);
    if (risk <= 0 || change->chance >= 1)
        return WITHIN_NOISE;
    if (change->chance > risk)
        return is_time(change) && has_repeats(assessment) && !change->has_history &&
                       change->chance <= DOUBT * risk
                   ? NOISE_NOT_KNOWN
                   : WITHIN_NOISE;
    return is_exact(change) || change->has_history || has_repeats(assessment) || is_large(change)
               ? BEYOND_NOISE
               : NOISE_NOT_KNOWN;
}

/* The logarithm of a function's time now over its time before. */
struct shift {
    const struct change *change;
    double value, variance;
    struct spread spread; /* the part of `variance` that repeats showed */
};

struct shifts {
    struct shift *items;
    size_t count, capacity;
};

static struct shift shift_of(const struct change *change) {
    double before = change->before.part, after = change->after.part;
    struct spread spread = spread_sum(
        (struct spread){change->old_scatter.paced_variance / before / before,
                        change->old_scatter.freedom},
        (struct spread){change->scatter.paced_variance / after / after, change->scatter.freedom});
    return (struct shift){change, log(after / before),
                          spread.variance + 2 * LEAST_DRIFT * LEAST_DRIFT, spread};
}

/* The weighted mean of the other functions. Where they disagree, it says that much less. */
static void judge_by_pace(const struct assessment *assessment, const struct shifts *pacers,
                          struct change *change, bool may_pace_differ) {
    double weights = 0, sum = 0, squares = 0, others = 0;
    vec_each (pacer, pacers)
        if (pacer->change != change) {
            weights += 1 / pacer->variance;
            sum += pacer->value / pacer->variance;
            squares += pacer->value * pacer->value / pacer->variance;
            others++;
        }
    if (others < 2)
        return;
    struct shift own = shift_of(change);
    double pace = sum / weights, disagreement = fmax((squares - pace * sum) / (others - 1), 1),
           variance = (own.variance + 1 / weights) * disagreement,
           freedom = own.spread.freedom * pow(variance / fmax(own.spread.variance, 1e-12), 2),
           chance =
               significance_student_chance((own.value - pace) / sqrt(variance), fmax(freedom, 1));
    /* All the others may have changed, and this one not. */
    bool is_its_own = may_pace_differ || own.value / (own.value - pace) > 0.5;
    if (chance > risk_of(assessment, change) || !is_its_own)
        return;
    change->pace = exp(pace);
    change->chance = chance;
    change->noise = BEYOND_NOISE;
}

static bool can_shift(const struct change *change, const struct change *total) {
    return change->metric == total->metric && change->source == total->source &&
           change->target->level == LEVEL_FUNCTION && change->before.part > 0 &&
           change->after.part > 0 && change->scatter.freedom > 0 && change->old_scatter.freedom > 0;
}

/* A busy machine slows all functions, so one that slows alone shows through far more noise. */
static void look_beside_others(const struct assessment *assessment, const struct change *total) {
    struct shifts pacers = {0};
    vec_each (change, assessment->changes)
        if (can_shift(change, total) &&
            pooling_tells_pace(change->target, change->after.part, total->after.part))
            vec_push(&pacers, shift_of(change));
    bool may_pace_differ = total->chance > DOUBT * TIME_ALARM_RATE;
    vec_each (change, assessment->changes)
        if (can_shift(change, total) && change->noise != BEYOND_NOISE)
            judge_by_pace(assessment, &pacers, change, may_pace_differ);
    vec_free(&pacers);
}

size_t noise_assess(struct change_list *changes, const struct figures *before,
                    const struct figures *after) {
    struct assessment assessment = {changes, before, after};
    size_t tests = 0;
    vec_each (change, changes) {
        change->spread =
            spread_sum(change->spread,
                       spread_sum(spread_of_repeats(change, change->before, change->old_scatter),
                                  spread_of_repeats(change, change->after, change->scatter)));
        if (change->judgement == NOT_JUDGED || (is_exact(change) && change->spread.variance <= 0))
            continue;
        assessment.weights += is_time(change) ? 0 : weight_of(change);
        tests += weight_of(change) > 0;
    }
    vec_each (change, changes)
        if (change->judgement != NOT_JUDGED) {
            change->chance = chance_of(&assessment, change);
            change->noise = noise_of(&assessment, change);
        }
    vec_each (change, changes)
        if (change->target->level == LEVEL_TOTAL && change->judgement != NOT_JUDGED &&
            metric_follows_pace(change->metric, change->source))
            look_beside_others(&assessment, change);
    return tests;
}
