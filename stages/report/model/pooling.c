#include "stages/report/model/pooling.h"

#include "pipeline/analysis/by_recording.h"

#include <math.h>

/* A few repeats may agree by luck. So a cost with fewer samples than this has all its sampling
 * error, whatever they show, and one with more a part that shrinks. */
static const double TRUSTED_SAMPLES = 100;

struct repeat {
    struct figures figures;
    double weight;
};

/* The repeats of one run, and one of their metrics. */
struct pool {
    const struct naming *naming;
    VEC(struct repeat) repeats;
    struct targets targets; /* all that any repeat has, in the naming's figures */
    const struct reading *kind;
    struct targets pacers;
    double *paces; /* for each repeat and pacer: its time, over its mean */
};

struct series {
    double count, mean, squares;
};

static void series_add(struct series *series, double value) {
    double step = value - series->mean;
    series->mean += step / ++series->count;
    series->squares += step * (value - series->mean);
}

static double variance_of_mean(struct series series) {
    return series.count > 1 ? series.squares / (series.count - 1) / series.count : 0;
}

static bool has_repeats(const struct profile *profile, const struct run *run) {
    vec_each (recording, &run->recordings)
        if (run_weight_of(profile, run, *recording) < 1)
            return true;
    return false;
}

bool pooling_is_needed(const struct profile *profile, const struct runs *runs) {
    vec_each (run, runs)
        if (has_repeats(profile, run))
            return true;
    return false;
}

static void unpack(const struct profile *profile, const char *recording, enum counting_depth depth,
                   struct profile *facts) {
    static const enum record_type of_totals[] = {RECORD_COUNTER,  RECORD_EDGE,
                                                 RECORD_MEASURE,  RECORD_SPE_CPU,
                                                 RECORD_SPE_LOAD, RECORD_SPE_INSTRUCTION};
    if (depth != COUNT_TOTALS)
        by_recording_unpack(profile, recording, EVERY_TYPE, facts);
    for (size_t i = 0; depth == COUNT_TOTALS && i < COUNT_OF(of_totals); i++)
        by_recording_unpack(profile, recording, of_totals[i], facts);
}

/* It has no whole if the repeat says nothing of the target. */
static struct amount amount_in(const struct pool *pool, const struct repeat *repeat,
                               const struct target *target) {
    const struct metric *metric = pool->kind->metric;
    const struct reading *own = target_reading(figures_same(&repeat->figures, target), metric,
                                               pool->kind->source),
                         *total =
                             figures_total_reading(&repeat->figures, metric, pool->kind->source);
    struct amount amount =
        own ? own->amount
            : (struct amount){0, total && metric->merge == MERGE_PARTS ? total->amount.whole : 0};
    return (struct amount){amount.part * repeat->weight,
                           amount.whole * (metric_is_sum(metric) ? 1 : repeat->weight),
                           amount.squares * repeat->weight};
}

static double mean_of(const struct pool *pool, const struct target *target) {
    double sum = 0;
    vec_each (repeat, &pool->repeats)
        sum += amount_in(pool, repeat, target).part;
    return sum / (double)pool->repeats.count;
}

static void find_paces(struct pool *pool) {
    double total = mean_of(pool, target_of_total(pool->naming));
    pool->pacers.count = 0;
    if (metric_follows_pace(pool->kind->metric, pool->kind->source))
        vec_each (target, &pool->targets)
            if (pooling_tells_pace(*target, mean_of(pool, *target), total))
                vec_push(&pool->pacers, *target);
    size_t count = pool->pacers.count;
    pool->paces = memory_resize(pool->paces, pool->repeats.count * count + 1, sizeof(double));
    for (size_t p = 0; p < count; p++) {
        double mean = mean_of(pool, pool->pacers.items[p]);
        for (size_t r = 0; r < pool->repeats.count; r++)
            pool->paces[r * count + p] =
                amount_in(pool, &pool->repeats.items[r], pool->pacers.items[p]).part / mean;
    }
}

/* How slowly the machine ran in one repeat: the median of what the other functions say. */
static double pace_of(const struct pool *pool, size_t repeat, const struct target *target) {
    VEC(double) paces = {0};
    for (size_t p = 0; p < pool->pacers.count; p++)
        if (pool->pacers.items[p] != target)
            vec_push(&paces, pool->paces[repeat * pool->pacers.count + p]);
    vec_sort(&paces, compare_doubles);
    double pace =
        paces.count ? (paces.items[paces.count / 2] + paces.items[(paces.count - 1) / 2]) / 2 : 0;
    vec_free(&paces);
    return pace > 0 ? pace : 1;
}

static void pool_target(const struct pool *pool, struct target *target) {
    const struct metric *metric = pool->kind->metric;
    struct amount sum = {0};
    struct series values = {0}, paced = {0};
    for (size_t r = 0; r < pool->repeats.count; r++) {
        struct amount amount = amount_in(pool, &pool->repeats.items[r], target);
        if (amount.whole <= 0)
            continue;
        sum = amount_sum(sum, amount);
        series_add(&values, amount_value(amount));
        series_add(&paced, amount_value(amount) / pace_of(pool, r, target));
    }
    if (sum.whole <= 0 ||
        (sum.part <= 0 && metric->merge == MERGE_PARTS && target->level != LEVEL_TOTAL))
        return;
    struct scatter scatter = {variance_of_mean(values), variance_of_mean(values) * values.count,
                              variance_of_mean(paced), values.count - 1};
    if (metric_is_sum(metric))
        sum = (struct amount){values.mean, 1, sum.squares / values.count / values.count};
    if (metric->kind == KIND_COST && sum.part > 0 && values.count > 1) {
        double least = sum.squares * fmin(1, TRUSTED_SAMPLES * sum.squares / sum.part / sum.part);
        sum.squares = fmax(scatter.variance, least);
        scatter.paced_variance = fmax(scatter.paced_variance, least);
    }
    target_add_reading(target, &(struct reading){metric, pool->kind->source, sum, scatter});
}

static void gather_targets(struct pool *pool) {
    struct table seen = {0};
    vec_each (repeat, &pool->repeats)
        vec_each (item, &repeat->figures.targets) {
            struct target *target = figures_adopt(pool->naming->figures, *item);
            if (!table_at(&seen, table_key(target), 0)->number++)
                vec_push(&pool->targets, target);
        }
    table_free(&seen);
}

static void pool_repeats(struct pool *pool) {
    gather_targets(pool);
    struct table kinds = {0};
    vec_each (repeat, &pool->repeats)
        vec_each (kind, &repeat->figures.targets.items[0]->readings) {
            if (table_at(&kinds, table_key(kind->metric), table_key(kind->source))->number++)
                continue;
            pool->kind = kind;
            find_paces(pool);
            vec_each (target, &pool->targets)
                pool_target(pool, *target);
        }
    table_free(&kinds);
    vec_each (repeat, &pool->repeats)
        figures_free(&repeat->figures);
    vec_free(&pool->repeats);
    vec_free(&pool->targets);
    vec_free(&pool->pacers);
    free(pool->paces);
}

double pooling_add(const struct naming *naming, const struct runs *runs,
                   const struct table *left_out, enum counting_depth depth) {
    const struct profile *profile = naming->catalog->profile;
    struct profile single = {0}; /* the recordings that are no repeats */
    struct amount spe = {0};
    vec_each (run, runs) {
        if (left_out && table_find(left_out, table_key(run->name), 0))
            continue;
        struct pool pool = {naming};
        vec_each (recording, &run->recordings) {
            double weight = run_weight_of(profile, run, *recording);
            struct profile facts = {0};
            unpack(profile, (*recording)->id, depth, weight < 1 ? &facts : &single);
            if (weight >= 1)
                continue;
            profile_merge(&facts);
            vec_push(&pool.repeats, (struct repeat){.weight = weight * (double)run->repeats});
            counting_add(&(struct naming){&vec_last(&pool.repeats)->figures, naming->catalog},
                         &facts, depth);
            double samples = (double)profile_counter(&facts, "spe.samples");
            spe = amount_sum(spe, (struct amount){samples * weight, samples});
            profile_free(&facts);
        }
        naming->figures->has_repeats |= pool.repeats.count > 1;
        pool_repeats(&pool);
    }
    profile_merge(&single);
    counting_add(naming, &single, depth);
    double samples = (double)profile_counter(&single, "spe.samples");
    profile_free(&single);

    return amount_value(amount_sum(spe, (struct amount){samples, samples}));
}
