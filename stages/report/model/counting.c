#include "stages/report/model/counting.h"

#include "pipeline/analysis/data_accesses.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/report/model/costs.h"
#include "stages/report/model/facts.h"

#include <math.h>

struct counting {
    const struct naming *naming;
    const struct profile *facts;
    enum counting_depth depth;
    struct target *total;
};

static void add_count(struct target *target, enum metric_id metric, uint64_t count) {
    if (target && count)
        target_add(target, &metrics[metric], NULL, (struct amount){(double)count, 1});
}

/* A loop may start at the first instruction, and going round it is no new entry. */
static uint64_t entries_of(const struct function_record *function, const struct spans *spans,
                           const struct table *loops) {
    const struct table_entry *loop = table_find(loops, function->address, 0);
    uint64_t count = spans_count_at(spans, function->address);
    return count - min_u64(count, loop ? loop->number : 0);
}

/* As aggregate counts them for the whole profile. */
static void add_traced_functions(const struct counting *counting, const struct image_subject *image,
                                 const struct spans *spans) {
    struct table loops = {0};
    struct edge_slice edges = profile_match(counting->facts, edge, 1, image->record->image);
    slice_each (edge, edges) {
        const struct function_record *from =
            edge->kind == EDGE_JUMP && edge->target_image == edge->image
                ? lookup_function_in(image->records, edge->address)
                : NULL;
        if (from && from->address == edge->target)
            table_at(&loops, edge->target, 0)->number += edge->count;
    }
    slice_each (function, image->records) {
        uint64_t executed =
            spans_executed(spans, function->address, lookup_function_end(image->records, function));
        if (!executed)
            continue;
        struct target *target = target_of_function(
            counting->naming, &image->functions[function - image->records.items]);
        add_count(target, METRIC_INSTRUCTIONS, executed);
        add_count(target, METRIC_CALLS,
                  function->role == ROLE_FUNCTION ? entries_of(function, spans, &loops) : 0);
    }
    table_free(&loops);
    slice_each (copy, image->inlined) {
        uint64_t executed =
                     spans_executed(spans, copy->address, span_end(copy->address, copy->size)),
                 entries = copy->entry ? spans_count_at(spans, copy->entry) : 0;
        const struct source_function_record *source =
            executed || entries ? profile_find(counting->naming->catalog->profile, source_function,
                                               2, copy->file, copy->origin)
                                : NULL;
        struct target *target = source && (source->in_scope || source->out_of_line_copies)
                                    ? target_of_inlined(counting->naming, image, copy)
                                    : NULL;
        add_count(target, METRIC_INSTRUCTIONS, executed);
        add_count(target, METRIC_CALLS, entries);
    }
}

static void add_traced_code(const struct counting *counting) {
    const struct naming *naming = counting->naming;
    struct range_slice ranges = profile_all(counting->facts, range);
    slice_each (range, ranges) {
        const struct image_subject *image = range == ranges.items || range->image != range[-1].image
                                                ? catalog_image(naming->catalog, range->image)
                                                : NULL;
        if (!image)
            continue;
        struct spans spans = spans_of_image(counting->facts, range->image);
        add_count(target_of_image(naming, image), METRIC_INSTRUCTIONS,
                  spans_executed(&spans, 0, UINT64_MAX));
        add_traced_functions(counting, image, &spans);
        vec_free(&spans);
    }
    struct groups files = group_by(naming->catalog->profile,
                                   group_facts(counting->facts, RECORD_RANGE, NULL), BY_FILE);
    vec_each (group, &files)
        add_count(target_of_file(naming, group->place.file), METRIC_INSTRUCTIONS,
                  ((struct range_record *)group->sum)->count);
    groups_free(&files);
}

struct spreading {
    const struct counting *counting;
    const struct spending *spending;
    double whole;
    struct table sites; /* by image and address: their targets */
    struct table turns; /* by target: the last that it took */
};

static void spread_cost(void *context, const struct cost *cost) {
    struct spreading *spreading = context;
    const struct metric *metric = spreading->spending->metric;
    struct table_entry *site = table_at(&spreading->sites, table_key(cost->image), cost->address);
    if (!site->pointer) {
        site->pointer = memory_zeroed(1, sizeof(struct targets));
        targets_at(spreading->counting->naming, cost->image, cost->address,
                   metric->kind == KIND_COST, site->pointer);
    }
    vec_each (target, (struct targets *)site->pointer) {
        struct table_entry *turn = table_at(&spreading->turns, table_key(*target), 0);
        if (turn->number != cost->turn && cost->value > 0)
            target_add(*target, metric, spreading->spending->source,
                       (struct amount){cost->value, spreading->whole,
                                       metric->kind == KIND_COST ? cost->variance : 0});
        turn->number = cost->turn;
    }
}

/* The total has all of it, whether or not it fell in code. */
static void add_costs(const struct counting *counting, const struct metric *metric,
                      const char *source, struct amount total) {
    struct spending spending = {counting->naming->catalog, counting->facts, metric, intern(source)};
    target_add(counting->total, metric, spending.source, total);
    if (counting->depth == COUNT_TOTALS)
        return;
    struct spreading spreading = {counting, &spending, total.whole};
    costs_each(&spending, spread_cost, &spreading);
    for (struct table_entry *site = NULL; (site = table_next(&spreading.sites, site));)
        vec_free((struct targets *)site->pointer);
    table_free_pointers(&spreading.sites);
    table_free(&spreading.turns);
}

static void add_trace(const struct counting *counting) {
    const struct profile *facts = counting->facts;
    uint64_t instructions = profile_counter(facts, "trace.instructions"), calls = 0;
    if (!instructions && !facts_have_trace(facts))
        return;
    profile_each (edge, facts, edge)
        calls += edge->kind == EDGE_CALL ? edge->count : 0;
    target_add(counting->total, &metrics[METRIC_INSTRUCTIONS], NULL,
               (struct amount){(double)instructions, 1});
    target_add(counting->total, &metrics[METRIC_CALLS], NULL, (struct amount){(double)calls, 1});
    if (counting->depth == COUNT_CODE)
        add_traced_code(counting);
    /* What follows a gap may include time that was not traced. */
    uint64_t cycles = profile_counter(facts, COUNTER_CYCLES);
    cycles -= min_u64(cycles, profile_counter(facts, COUNTER_CYCLES_AFTER_GAPS));
    if (cycles)
        add_costs(counting, &metrics[METRIC_CYCLES], TRACE_SOURCE,
                  (struct amount){(double)cycles, 1});
}

static void add_event(const struct counting *counting, const struct measure_record *measure) {
    double samples = (double)measure->samples, period = (double)measure->period;
    if (measure->kind < MEASURE_OFF_CPU)
        add_costs(counting, &metrics[METRIC_SHARE], measure->event,
                  (struct amount){samples, samples});
    const struct metric *metric = costs_metric_of(measure);
    if (metric && period > 0 && samples > 0)
        add_costs(counting, metric, measure->event,
                  (struct amount){period, 1, period * period / samples});
}

static const unsigned level_keys[] = {[LEVEL_TOTAL] = 0,
                                      [LEVEL_IMAGE] = BY_IMAGE,
                                      [LEVEL_FILE] = BY_FILE,
                                      [LEVEL_FUNCTION] = BY_FUNCTION};

static size_t count_levels(const struct counting *counting) {
    return counting->depth == COUNT_TOTALS ? 1 : COUNT_OF(level_keys);
}

/* NULL if the code has no name at that level. */
static struct target *target_at(const struct counting *counting, size_t level, struct place place) {
    const struct naming *naming = counting->naming;
    const struct image_subject *image = catalog_image(naming->catalog, place.image);
    if (level == LEVEL_TOTAL)
        return counting->total;
    if (level == LEVEL_IMAGE)
        return target_of_image(naming, image);
    if (place.function)
        return target_of_function(naming, catalog_function_at(image, place.function->address));
    return target_of_file(naming, place.file);
}

/* For a metric that its row describes whole. */
static void add_sums(const struct counting *counting, const struct metric *metric) {
    struct facts facts = group_facts(counting->facts, metric->fields.type, NULL);
    if (metric_is_sparse(metric) && (facts.count || counting->depth == COUNT_CODE_BUT_TRACE))
        target_add(counting->total, metric, NULL, (struct amount){0, 1});
    for (size_t level = LEVEL_TOTAL; level < count_levels(counting); level++) {
        struct groups groups =
            group_by(counting->naming->catalog->profile, facts, level_keys[level]);
        vec_each (group, &groups) {
            struct amount amount = metric_amount(metric, group->sum, 0);
            struct target *target = amount.part > 0 || !metric_is_sparse(metric)
                                        ? target_at(counting, level, group->place)
                                        : NULL;
            if (target)
                target_add(target, metric, NULL, amount);
        }
        groups_free(&groups);
    }
}

static struct amount estimate_of(const struct metric *metric, const void *row, double period) {
    double value = (double)metric_part(metric, row) * period;
    return (struct amount){value, period > 0, value * period};
}

static void add_misses(const struct counting *counting, const struct metric *metric) {
    double period = costs_spe_period(counting->facts);
    struct amount total = {0, 1};
    profile_each (row, counting->facts, spe_instruction)
        total = metric_merge(metric, total, estimate_of(metric, row, period));
    if (period > 0)
        add_costs(counting, metric, SPE_SOURCE, total);
}

struct squares {
    const char *image;
    uint64_t address, sum;
};

/* The histogram keeps three bits of each latency. Taking the top of each bucket errs toward a
 * larger sampling error. */
static struct squares squares_of(const struct spe_load_record *load) {
    uint64_t top =
        load->cycles + (load->cycles < 8 ? 0 : (1ULL << (61 - __builtin_clzll(load->cycles))) - 1);
    return (struct squares){load->image, load->address, top * top * load->count};
}

static void add_latency_squares(const struct counting *counting) {
    static const struct field fields[] = {FACT_KEY(struct squares, image),
                                          FACT_KEY(struct squares, address),
                                          FACT_SUM(struct squares, sum)};
    static const struct record_layout layout = {"squares", fields, COUNT_OF(fields),
                                                sizeof(struct squares)};
    VEC(struct squares) rows = {0};
    profile_each (load, counting->facts, spe_load)
        vec_push(&rows, squares_of(load));
    for (size_t level = LEVEL_TOTAL; level < count_levels(counting); level++) {
        struct groups groups =
            group_by(counting->naming->catalog->profile,
                     (struct facts){&layout, rows.items, rows.count}, level_keys[level]);
        vec_each (group, &groups) {
            struct reading *reading = target_reading(target_at(counting, level, group->place),
                                                     &metrics[METRIC_LATENCY], NULL);
            if (reading)
                reading->amount.squares += (double)((struct squares *)group->sum)->sum;
        }
        groups_free(&groups);
    }
    vec_free(&rows);
}

/* Whether the facts hold the one source of a metric that coverage records do not give. */
static bool is_recorded(const struct catalog *catalog, const struct profile *facts,
                        const struct metric *metric) {
    if (!metric->source || metric->fields.type == RECORD_COVERAGE)
        return false;
    if (string_equals(metric->source, TRACE_SOURCE))
        return facts_have_trace(facts);
    const struct spe_total_record *all = profile_find(catalog->profile, spe_total, 1, "");
    return all && !all->filtered && profile_all(facts, spe_instruction).count;
}

void counting_add(const struct naming *naming, const struct profile *facts,
                  enum counting_depth depth) {
    struct counting counting = {naming, facts, depth, target_of_total(naming)};
    add_trace(&counting);
    metrics_each (metric) {
        if (!is_recorded(naming->catalog, facts, metric))
            continue;
        if (metric->kind == KIND_COST)
            add_misses(&counting, metric);
        else
            add_sums(&counting, metric);
    }
    add_latency_squares(&counting);
    profile_each (measure, facts, measure)
        add_event(&counting, measure);
}

/* The squares of a field's latencies are its part of its instruction's, but no less than they would
 * be if all were equal. */
static double squares_of_use(const struct profile *profile, const struct data_use_record *use) {
    struct amount all = {0};
    struct spe_load_slice loads = profile_match(profile, spe_load, 2, use->image, use->address);
    slice_each (load, loads)
        all = amount_sum(all, (struct amount){(double)squares_of(load).sum, (double)load->count});
    double latency = (double)use->load_latency, count = (double)max_u64(use->loads, 1);
    return fmax(amount_value(all) * count, latency * latency / count);
}

static void add_use(const struct naming *naming, struct target *target,
                    const struct data_use_record *use, double period) {
    struct spe_instruction_record row = {0};
    *spe_figures_of(&row) = *spe_figures_of(use);
    metrics_each (metric) {
        if (metric->fields.type != RECORD_SPE_INSTRUCTION ||
            !is_recorded(naming->catalog, naming->catalog->profile, metric))
            continue;
        struct amount amount = metric->kind == KIND_COST ? estimate_of(metric, &row, period)
                                                         : metric_amount(metric, &row, 0);
        if (metric == &metrics[METRIC_LATENCY])
            amount.squares = squares_of_use(naming->catalog->profile, use);
        if (amount.part > 0 || !metric_is_sparse(metric))
            target_add(target, metric, NULL, amount);
    }
}

void counting_add_types(const struct naming *naming, double scale) {
    const struct profile *profile = naming->catalog->profile;
    double period = costs_spe_period(profile) * scale;
    size_t first = naming->figures->targets.count;
    profile_each (use, profile, data_use) {
        if (!*use->type)
            continue;
        add_use(naming, figures_target(naming->figures, LEVEL_TYPE, "", "", use->type), use,
                period);
        if (*use->field)
            add_use(naming,
                    figures_target(naming->figures, LEVEL_FIELD, "", "",
                                   data_field_name(use->type, use->field)),
                    use, period);
    }
    figures_rank_from(naming->figures, first);
}
