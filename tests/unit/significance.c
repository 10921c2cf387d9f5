/* The statistics: against published values, and in seeded simulation through changes_find(). */
#include "pipeline/base/intern.h"
#include "stages/report/compare/changes.h"
#include "stages/report/compare/matching.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PAIRS = 200, NIGHTS = 30, SUSPECT_ACCESSES = 1000 };

static const struct metric *const rate = &metrics[METRIC_L1D];
static unsigned short seed[3];

static int reseed(void **state) {
    (void)state;
    memcpy(seed, (unsigned short[]){2, 7, 1828}, sizeof seed);
    return 0;
}

static double draw_normal(void) {
    return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

/* Skips from each hit to the next. */
static double draw_binomial(double tries, double chance) {
    double hits = 0;
    while ((tries -= 1 + floor(log(1 - erand48(seed)) / log1p(-chance))) >= 0)
        hits++;
    return hits;
}

struct program {
    size_t functions;
    bool is_flat;  /* every function is as hot as the suspect, so that every test counts */
    double wobble; /* how far each true rate moves from run to run, as a fraction of it */
};

static void record(struct figures *run, const char *function, enum metric_id metric,
                   struct amount amount) {
    target_add(figures_target(run, LEVEL_TOTAL, "", "", ""), &metrics[metric], NULL, amount);
    target_add(figures_target(run, LEVEL_FUNCTION, "app", "app.c", function), &metrics[metric],
               NULL, amount);
}

/* A miss takes 50 times as long as a hit, which gives latencies their long tail. */
static void record_function(struct figures *run, const char *name, double accesses,
                            double miss_rate) {
    double misses = draw_binomial(accesses, miss_rate), hits = accesses - misses;
    record(run, name, METRIC_L1D, (struct amount){misses, accesses});
    record(run, name, METRIC_LATENCY,
           (struct amount){4 * hits + 200 * misses, accesses, 16 * hits + 40000 * misses});
}

static struct figures simulate(struct program program, double suspect_rate) {
    struct figures run = {0};
    vec_push(&run.setups, (struct setup){intern(SPE_SOURCE), intern(""), intern(""), intern("")});
    record_function(&run, "suspect", SUSPECT_ACCESSES, suspect_rate);
    for (size_t i = 1; i < program.functions; i++) {
        const char *name = intern_format("f%zu", i);
        double heat = program.is_flat ? SUSPECT_ACCESSES : 20000.0 / (double)i;
        double accesses = draw_binomial(20 * heat, 0.05);
        record_function(&run, name, accesses,
                        0.01 * (double)(1 + i % 30) * exp(program.wobble * draw_normal()));
        record(&run, name, METRIC_TLB, (struct amount){draw_binomial(accesses, 0.004), accesses});
        record(&run, name, METRIC_BRANCH_MISS,
               (struct amount){draw_binomial(accesses, 0.03), accesses});
    }
    return run;
}

struct score {
    unsigned alarms,
        caught; /* pairs with any real change; with the suspect's miss rate among them */
};

static struct score compare_pairs(struct program program, double suspect_rate, size_t nights) {
    struct score score = {0};
    struct history history = {.tonight = nights};
    for (size_t night = 0; night < nights; night++)
        vec_push(&history.nights, (struct night){.figures = simulate(program, 0.1)});
    for (int pair = 0; pair < PAIRS; pair++) {
        struct figures before = simulate(program, 0.1), after = simulate(program, suspect_rate);
        vec_each (night, &history.nights) {
            free(night->matches);
            night->matches = figures_match(&after, &night->figures);
        }
        struct changes changes;
        changes_find(&changes, &before, "", &after, &history);
        bool is_alarm = false;
        vec_each (change, &changes.all) {
            bool is_real = change->judgement == JUDGED_REAL;
            is_alarm |= is_real;
            score.caught +=
                is_real && change->metric == rate && string_equals(change->target->name, "suspect");
        }
        score.alarms += is_alarm;
        changes_free(&changes);
        figures_free(&before);
        figures_free(&after);
    }
    history_close(&history);
    print_message("%zu functions, %zu nights: %u of %d pairs raise an alarm, %u on the suspect\n",
                  program.functions, nights, score.alarms, PAIRS, score.caught);
    return score;
}

static const struct program programs[] = {{1}, {500}, {100, .is_flat = true}};

static void an_unchanged_program_raises_few_alarms(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_in_range(compare_pairs(programs[i], 0.1, 0).alarms, 0, 2);
}

static void a_doubled_miss_rate_is_caught(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_in_range(compare_pairs(programs[i], 0.2, 0).caught, PAIRS * 95 / 100, PAIRS);
}

static void history_tells_spread_from_change(void **state) {
    (void)state;
    struct program restless = {20, .wobble = 0.15};
    assert_in_range(compare_pairs(restless, 0.1, 0).alarms, PAIRS * 9 / 10, PAIRS);
    assert_in_range(compare_pairs(restless, 0.1, NIGHTS).alarms, 0, PAIRS / 20);
    assert_in_range(compare_pairs(restless, 0.2, NIGHTS).caught, PAIRS * 9 / 10, PAIRS);
}

static void assert_close(double value, double expected, double tolerance) {
    if (fabs(value / expected - 1) > tolerance)
        fail_msg("%g is not %g", value, expected);
}

static void chances_match_known_values(void **state) {
    (void)state;
    struct spread none = {0};
    /* Fisher's tea tasting: 1 way in 70 to get all four cups, and 16 to get three. What was seen
     * counts half. */
    assert_close(significance_chance(rate, (struct amount){0, 4}, (struct amount){4, 4}, none),
                 2 * 0.5 / 70, 1e-9);
    assert_close(significance_chance(rate, (struct amount){3, 4}, (struct amount){1, 4}, none),
                 2 * (1 + 8.0) / 70, 1e-9);
    /* Ten tosses of a fair coin: 56 ways in 1,024 to get eight heads or more. */
    assert_close(significance_chance_beyond(rate, (struct amount){8, 10}, 0.5), 56.0 / 1024, 1e-9);
    assert_close(significance_chance_beyond(rate, (struct amount){2, 10}, 0.5), 56.0 / 1024, 1e-9);
    /* From the tables: z = 1.96 gives 5%, and t = 4.587 with 10 degrees of freedom 0.1%. */
    assert_close(significance_chance_beyond(rate, (struct amount){500980, 1e6}, 0.5), 0.025, 1e-3);
    assert_close(significance_chance(&metrics[METRIC_INSTRUCTIONS], (struct amount){0, 1},
                                     (struct amount){4587, 1}, (struct spread){1e6, 10}),
                 0.001, 0.05);
}

static size_t find_steps(size_t step, double later_rate, struct level_change *found) {
    struct amount nights[NIGHTS];
    for (size_t night = 0; night < NIGHTS; night++)
        nights[night] = (struct amount){
            draw_binomial(SUSPECT_ACCESSES, night < step ? 0.1 : later_rate), SUSPECT_ACCESSES};
    return significance_level_changes(rate, nights, NIGHTS, 1, found);
}

static void a_step_is_found_on_its_night(void **state) {
    (void)state;
    struct level_change found[NIGHTS];
    unsigned right = 0, invented = 0;
    for (size_t trial = 0; trial < PAIRS; trial++) {
        size_t step = 1 + trial % (NIGHTS - 1);
        right += find_steps(step, 0.2, found) == 1 && found->night == step;
        invented += find_steps(step, 0.1, found) > 0;
    }
    print_message("%u of %d steps on the right night; %u invented\n", right, PAIRS, invented);
    assert_in_range(right, PAIRS * 95 / 100, PAIRS);
    assert_in_range(invented, 0, 2);
}

static void exact_counts_may_step_twice(void **state) {
    (void)state;
    struct amount nights[NIGHTS];
    struct level_change found[NIGHTS];
    for (size_t night = 0; night < NIGHTS; night++)
        nights[night] = (struct amount){night >= 8 && night < 21 ? 15000 : 10000, 1};
    assert_int_equal(
        significance_level_changes(&metrics[METRIC_INSTRUCTIONS], nights, NIGHTS, 1, found), 2);
    assert_int_equal(found[0].night, 8);
    assert_int_equal(found[1].night, 21);
    assert_close(found[1].before, 15000, 0);
    assert_close(found[1].after, 10000, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chances_match_known_values),
        cmocka_unit_test(exact_counts_may_step_twice),
        cmocka_unit_test_setup(an_unchanged_program_raises_few_alarms, reseed),
        cmocka_unit_test_setup(a_doubled_miss_rate_is_caught, reseed),
        cmocka_unit_test_setup(history_tells_spread_from_change, reseed),
        cmocka_unit_test_setup(a_step_is_found_on_its_night, reseed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
