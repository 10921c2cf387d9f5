#include "stages/report/compare/significance.h"

#include "pipeline/base/memory.h"

#include <math.h>

enum { LEAST_HITS = 8, AMPLE_HITS = 30, AMPLE_SAMPLES = 1000 };

/* Above this variance a count is normal, far into its tails. */
static const double NORMAL_VARIANCE = 2500;
/* A difference this many times the usual one is a step. */
static const double STEP_RATIO = 5;
/* Keeps a short history from demanding absurdly large changes. */
static const double PRIOR_FREEDOM = 4;

static double normal_chance(double score) {
    return erfc(fabs(score) / M_SQRT2);
}

/* Student's t, through the normal score with the same tail. */
double significance_student_chance(double score, double freedom) {
    return normal_chance(sqrt((freedom - 0.5) * log1p(score * score / freedom)));
}

static double variance_of_one(const struct metric *metric, struct amount amount) {
    if (metric->kind == KIND_RATE) {
        double rate = (amount.part + 0.5) / (amount.whole + 1);
        return rate * (1 - rate);
    }
    if (metric->kind == KIND_COST)
        return amount.squares / amount.whole;
    double mean = amount_value(amount);
    return metric->kind == KIND_MEAN ? fmax(amount.squares / amount.whole - mean * mean, 0) : 0;
}

double significance_sampling_error(const struct metric *metric, struct amount amount) {
    return sqrt(variance_of_one(metric, amount) / amount.whole);
}

/* Latencies have long tails, for which the pooled and the separate estimate can each be too low. */
static double variance_of_difference(const struct metric *metric, struct amount before,
                                     struct amount after) {
    double pooled =
        variance_of_one(metric, amount_sum(before, after)) * (1 / before.whole + 1 / after.whole);
    double separate = variance_of_one(metric, before) / before.whole +
                      variance_of_one(metric, after) / after.whole;
    return metric->kind == KIND_COST   ? separate
           : metric->kind == KIND_MEAN ? fmax(pooled, separate)
                                       : pooled;
}

static double log_choose(double all, double chosen) {
    return lgamma(all + 1) - lgamma(chosen + 1) - lgamma(all - chosen + 1);
}

/* Fisher's exact test: the chance that the second run holds more of all the hits than it does, and
 * half the chance that it holds as many (Lancaster's mid-p). */
static double fisher_tail(struct amount low, struct amount high) {
    double term = exp(log_choose(low.whole, low.part) + log_choose(high.whole, high.part) -
                      log_choose(low.whole + high.whole, low.part + high.part));
    double sum = -term / 2;
    while (term > fabs(sum) * 1e-9) {
        sum += term;
        term *=
            low.part * (high.whole - high.part) / ((high.part + 1) * (low.whole - low.part + 1));
        low.part--;
        high.part++;
    }
    return sum;
}

static double sampling_chance(const struct metric *metric, struct amount before,
                              struct amount after) {
    double change = amount_value(after) - amount_value(before);
    double variance = variance_of_difference(metric, before, after);
    double size = before.whole * after.whole / (before.whole + after.whole);
    if (metric->kind == KIND_RATE && variance * size * size < NORMAL_VARIANCE &&
        before.whole + after.whole < 0x1p40)
        return fmin(1, 2 * (change > 0 ? fisher_tail(before, after) : fisher_tail(after, before)));
    if (metric->kind == KIND_MEAN && fmin(before.whole, after.whole) < LEAST_SAMPLES_OF_MEAN)
        return 1;
    return variance > 0 ? normal_chance(change / sqrt(variance)) : 0;
}

double significance_chance(const struct metric *metric, struct amount before, struct amount after,
                           struct spread spread) {
    double change = amount_value(after) - amount_value(before);
    if (change == 0 || before.whole <= 0 || after.whole <= 0)
        return 1;
    double chance = sampling_chance(metric, before, after);
    if (spread.variance <= 0)
        return chance;
    /* Welch and Satterthwaite: only the spread's part of the variance is uncertain. */
    double variance = variance_of_difference(metric, before, after) + spread.variance;
    double freedom = spread.freedom * pow(variance / spread.variance, 2);
    return fmax(chance, significance_student_chance(change / sqrt(variance), freedom));
}

double significance_weight(const struct metric *metric, struct amount before, struct amount after) {
    double samples = fmin(before.whole, after.whole), hits = before.part + after.part;
    if (metric->kind == KIND_COST && before.squares + after.squares > 0) {
        hits *= hits / (before.squares + after.squares);
        return hits < LEAST_HITS ? 0 : fmin(1, hits / AMPLE_HITS);
    }
    if (!metric_is_sampled(metric))
        return 1;
    if (metric->kind == KIND_MEAN ? samples < LEAST_SAMPLES_OF_MEAN : hits < LEAST_HITS)
        return 0;
    return fmin(1, fmin(samples / AMPLE_SAMPLES, hits / AMPLE_HITS));
}

/* The chance of this many hits or more, at a rate below the one seen. */
static double binomial_tail(double hits, double tries, double rate) {
    if (rate <= 0)
        return 0;
    double variance = tries * rate * (1 - rate);
    if (variance > NORMAL_VARIANCE || tries > 0x1p40)
        return normal_chance((hits - tries * rate) / sqrt(variance)) / 2;
    double term = exp(log_choose(tries, hits) + hits * log(rate) + (tries - hits) * log1p(-rate));
    double sum = 0;
    while (term > sum * 1e-9) {
        sum += term;
        term *= (tries - hits) / (hits + 1) * rate / (1 - rate);
        hits++;
    }
    return sum;
}

double significance_chance_beyond(const struct metric *metric, struct amount amount, double limit) {
    double excess = amount_value(amount) - limit;
    if (metric->kind == KIND_RATE)
        return excess > 0 ? binomial_tail(amount.part, amount.whole, limit)
                          : binomial_tail(amount.whole - amount.part, amount.whole, 1 - limit);
    if (metric->kind == KIND_MEAN && amount.whole < LEAST_SAMPLES_OF_MEAN)
        return 1;
    double variance = variance_of_one(metric, amount) / amount.whole;
    return variance > 0 ? normal_chance(excess / sqrt(variance)) / 2 : 0;
}

struct spread significance_spread(const struct metric *metric, const struct night_pair *nights,
                                  size_t pairs) {
    if (pairs + 1 < LEAST_NIGHTS)
        return (struct spread){0};
    double *squares = memory_zeroed(pairs, sizeof *squares), expected = 0, seen = 0;
    for (size_t i = 0; i < pairs; i++) {
        squares[i] = pow(amount_value(nights[i].later) - amount_value(nights[i].earlier), 2);
        expected +=
            variance_of_difference(metric, nights[i].earlier, nights[i].later) / (double)pairs;
    }
    memory_sort(squares, pairs, sizeof *squares, compare_doubles);
    size_t kept = 0, sure = pairs - max_u64(pairs / 8, 1);
    while (kept < pairs &&
           (kept < sure || squares[kept] * (double)kept <= STEP_RATIO * STEP_RATIO * seen))
        seen += squares[kept++];
    free(squares);
    seen /= (double)kept;
    if (seen <= expected * (1 + sqrt(2 / (double)kept)))
        return (struct spread){0};
    /* Neighbouring differences share a night, so three are worth two. */
    return (struct spread){(seen - expected) / 2, PRIOR_FREEDOM + 2 * (double)kept / 3};
}

struct search {
    const struct metric *metric;
    const struct amount *nights;
    struct spread spread;
    double threshold;
    struct level_change *changes;
    size_t found;
};

static struct amount pooled(const struct amount *nights, size_t first, size_t end) {
    struct amount sum = {0};
    for (size_t i = first; i < end; i++)
        sum = amount_sum(sum, nights[i]);
    return sum;
}

/* The split that explains most of the variation; 0 if there is no variation. */
static size_t best_split(const struct amount *nights, size_t first, size_t end) {
    struct amount all = pooled(nights, first, end), left = {0};
    size_t best = 0;
    double best_score = 0;
    for (size_t split = first + 1; split < end; split++) {
        left = amount_sum(left, nights[split - 1]);
        struct amount right = {all.part - left.part, all.whole - left.whole};
        double score = pow(amount_value(right) - amount_value(left), 2) * left.whole * right.whole;
        if (score > best_score) {
            best = split;
            best_score = score;
        }
    }
    return best;
}

/* Binary segmentation. */
static void search_between(struct search *search, size_t first, size_t end) {
    size_t split = best_split(search->nights, first, end);
    if (!split)
        return;
    struct amount before = pooled(search->nights, first, split),
                  after = pooled(search->nights, split, end);
    struct spread spread = search->spread;
    spread.variance *= 1 / (double)(split - first) + 1 / (double)(end - split);
    if (!metric_change_is_large(search->metric, amount_value(before), amount_value(after)) ||
        significance_chance(search->metric, before, after, spread) > search->threshold)
        return;
    search_between(search, first, split);
    search->changes[search->found++].night = split;
    search_between(search, split, end);
}

size_t significance_level_changes(const struct metric *metric, const struct amount *nights,
                                  size_t count, size_t series, struct level_change *changes) {
    if (count < LEAST_NIGHTS)
        return 0;
    VEC(struct night_pair) pairs = {0};
    for (size_t i = 1; i < count; i++)
        vec_push(&pairs, (struct night_pair){nights[i - 1], nights[i]});
    struct search search = {metric, nights, significance_spread(metric, pairs.items, pairs.count),
                            FALSE_ALARM_RATE / (double)series / (double)(count - 1), changes};
    vec_free(&pairs);
    search_between(&search, 0, count);
    for (size_t i = 0; i < search.found; i++) {
        size_t night = changes[i].night;
        changes[i].before = amount_value(pooled(nights, i ? changes[i - 1].night : 0, night));
        changes[i].after = amount_value(
            pooled(nights, night, i + 1 < search.found ? changes[i + 1].night : count));
    }
    return search.found;
}
