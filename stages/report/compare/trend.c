#include "stages/report/compare/trend.h"

#include <inttypes.h>
#include <math.h>

struct trend trend_of(const struct history *history, const struct figures *figures,
                      const struct target *target, const struct reading *reading) {
    struct trend trend = {target, reading};
    for (struct trend_point point = {0}; point.night < history->nights.count; point.night++)
        if (history_amount(history, point.night, target, reading, &point.amount)) {
            point.is_comparable =
                history_is_comparable(history, point.night, figures, target, reading) &&
                history_has_same_runs(history, point.night, history->tonight, target);
            vec_push(&trend.points, point);
        }
    return trend;
}

void trend_find_steps(const struct figures *figures, struct trend *trend, size_t series) {
    const struct reading *reading = trend->reading;
    VEC(struct amount) amounts = {0};
    VEC(size_t) nights = {0};
    vec_each (point, &trend->points)
        if (point->is_comparable) {
            vec_push(&amounts, point->amount);
            vec_push(&nights, point->night);
        }
    trend->effect = amount_value(reading->amount);
    if (nights.count) {
        vec_reserve(&trend->steps, amounts.count);
        trend->steps.count = significance_level_changes(reading->metric, amounts.items,
                                                        amounts.count, series, trend->steps.items);
        const struct reading *total =
            target_reading(figures->targets.items[0], reading->metric, reading->source);
        vec_each (step, &trend->steps) {
            step->night = nights.items[step->night];
            trend->effect = fabs(step->after - step->before) * reading->amount.whole /
                            fmax(total ? total->amount.part : 1, 1);
        }
    }
    vec_free(&amounts);
    vec_free(&nights);
}

void trend_free(struct trend *trend) {
    vec_free(&trend->points);
    vec_free(&trend->steps);
}
