/* Takes the metrics from a profile. */
#include "pipeline/analysis/problems.h"
#include "stages/report/model/facts.h"
#include "stages/report/model/pooling.h"

#include <math.h>

struct harvest {
    struct naming naming;
    const struct profile *profile;
    struct target *total;
    bool takes_counts;  /* of instructions and calls, from coverage records; else they start at 0 */
    struct table added; /* the wholes and the source functions so far */
};

static void add(const struct harvest *harvest, struct target *target, enum metric_id id,
                const struct coverage_record *coverage) {
    struct amount amount = metric_amount(&metrics[id], coverage, 0);
    if (metrics[id].kind == KIND_TALLY && !harvest->takes_counts)
        amount.part = 0;
    target_add(target, &metrics[id], NULL, amount);
}

static void add_coverage(const struct harvest *harvest, struct target *target,
                         const struct coverage_record *coverage) {
    if (!coverage->in_scope && target->level != LEVEL_TOTAL)
        return;
    metrics_each (metric)
        if (metric->kind == KIND_COVERAGE &&
            (metric != &metrics[METRIC_FUNCTIONS] || target->level != LEVEL_FUNCTION))
            add(harvest, target, (enum metric_id)(metric - metrics), coverage);
}

static bool is_traced(const struct coverage_record *coverage) {
    return coverage->instructions_total || coverage->executed || coverage->lines_total ||
           coverage->functions_total;
}

static bool is_first_time(struct harvest *harvest, const void *thing) {
    return !table_at(&harvest->added, table_key(thing), 0)->number++;
}

/* Inlined copies count too, so that a change of inlining is no change of coverage. */
static void add_source_function(struct harvest *harvest, struct target *target,
                                const struct source_function_record *source) {
    if (!is_first_time(harvest, source))
        return;
    struct coverage_record figures = {.executed = source->executed,
                                      .functions_hit = source->ran,
                                      .functions_total = verdict_counts_function(source),
                                      .entries = source->entries};
    add(harvest, target, METRIC_INSTRUCTIONS, &figures);
    if (!source->unsure)
        add(harvest, target, METRIC_CALLS, &figures);
    add(harvest, target, METRIC_FUNCTIONS, &figures);
}

static void add_traced_function(struct harvest *harvest, const struct function_subject *function) {
    const struct coverage_record *coverage = function->is.coverage;
    const struct function_record *record = function->record;
    struct target *target =
        is_traced(coverage) ? target_of_function(&harvest->naming, function) : NULL;
    if (!target)
        return;
    if (record->role != ROLE_STUB && !function->whole)
        add_coverage(harvest, target, coverage);
    else if (function->whole && is_first_time(harvest, function->whole))
        add_coverage(harvest, target, function->whole->is.coverage);
    const struct source_function_record *source =
        catalog_source_of(harvest->naming.catalog, function);
    if (source) {
        add_source_function(harvest, target, source);
        return;
    }
    add(harvest, target, METRIC_INSTRUCTIONS, coverage);
    if (record->role == ROLE_FUNCTION)
        add(harvest, target, METRIC_CALLS, coverage);
    if (coverage->in_scope && !target_reading(target, &metrics[METRIC_FUNCTIONS], NULL))
        add(harvest, target, METRIC_FUNCTIONS, coverage);
}

static void add_codeless_function(struct harvest *harvest, struct table *seen, const char *identity,
                                  const char *file, const char *origin) {
    if (table_at(seen, table_hash(table_key(identity), table_key(file)), table_key(origin))
            ->number++)
        return;
    const struct source_function_record *source =
        profile_find(harvest->profile, source_function, 2, file, origin);
    const struct image_subject *image = catalog_image(harvest->naming.catalog, identity);
    if (!source || source->out_of_line_copies || !source->in_scope || !image)
        return;
    struct target *target =
        figures_target(harvest->naming.figures, LEVEL_FUNCTION, image->is.name, file, source->name);
    target->line = source->line;
    add_source_function(harvest, target, source);
}

/* Those with no copy of their own. The linker removes a function once its last call is gone, and
 * that is lost coverage too. */
static void add_codeless_functions(struct harvest *harvest) {
    struct table seen = {0};
    profile_each (copy, harvest->profile, inlined)
        add_codeless_function(harvest, &seen, copy->image, copy->file, copy->origin);
    profile_each (gone, harvest->profile, definition)
        add_codeless_function(harvest, &seen, gone->image, gone->file, gone->origin);
    table_free(&seen);
}

static void add_trace(struct harvest *harvest) {
    const struct naming *naming = &harvest->naming;
    profile_each (coverage, harvest->profile, coverage) {
        struct target *target =
            coverage->level == LEVEL_TOTAL ? harvest->total
            : coverage->level == LEVEL_IMAGE
                ? target_of_image(naming, catalog_image(naming->catalog, coverage->image))
            : coverage->level == LEVEL_FILE ? target_of_file(naming, coverage->file)
                                            : NULL;
        if (!target || !is_traced(coverage))
            continue;
        add_coverage(harvest, target, coverage);
        if (target != harvest->total)
            add(harvest, target, METRIC_INSTRUCTIONS, coverage);
    }
    vec_each (image, &naming->catalog->images)
        for (size_t i = 0; i < image->records.count; i++)
            add_traced_function(harvest, &image->functions[i]);
    add_codeless_functions(harvest);
}

static void add_targets(const struct naming *naming) {
    struct catalog *catalog = naming->catalog;
    vec_each (image, &catalog->ranked_images)
        target_of_image(naming, (struct image_subject *)*image)->subject = *image;
    vec_each (file, &catalog->ranked_files)
        target_of_file(naming, (*file)->name);
    vec_each (function, &catalog->ranked_functions)
        target_of_function(naming, (struct function_subject *)*function);
    vec_each (image, &catalog->images) {
        target_of_image(naming, image)->has_names |=
            image->record->status >= IMAGE_NAMES_ONLY && image->record->detail >= DETAIL_SYMBOLS;
        for (size_t i = 0; i < image->records.count; i++)
            target_of_function(naming, &image->functions[i]);
    }
}

/* Takes a target's coverage out of the total: of machine code for an image, else of source. */
static void take_out(const struct harvest *harvest, const struct target *target) {
    vec_each (reading, &target->readings) {
        const struct metric *metric = reading->metric;
        struct reading *total = target_reading(harvest->total, metric, reading->source);
        if (metric->kind != KIND_COVERAGE || !total ||
            (target->level == LEVEL_IMAGE) == (metric->fields.unsure != 0) ||
            reading->amount.part > total->amount.part ||
            reading->amount.whole - reading->amount.part > total->amount.whole - total->amount.part)
            continue;
        total->amount.part -= reading->amount.part;
        total->amount.whole -= reading->amount.whole;
    }
}

/* A new test brings code of its own, which must not move the total coverage of the rest. */
static void leave_out_programs(const struct harvest *harvest) {
    const struct naming *naming = &harvest->naming;
    struct table is_kept = {0}; /* by the target of an image or a file */
    vec_each (image, &naming->catalog->images) {
        const struct target *target = target_of_image(naming, image);
        const struct reading *ran = target_reading(target, &metrics[METRIC_INSTRUCTIONS], NULL);
        bool keeps = !image->is.coverage->executed || (ran && ran->amount.part > 0);
        table_at(&is_kept, table_key(target), 0)->number |= keeps;
        slice_each (row, image->rows)
            if (row == image->rows.items || row->file != row[-1].file)
                table_at(&is_kept,
                         table_key(figures_find(naming->figures, LEVEL_FILE, "", row->file, "")), 0)
                    ->number |= keeps;
    }
    vec_each (target, &naming->figures->targets) {
        const struct table_entry *entry = table_find(&is_kept, table_key(*target), 0);
        if (entry && !entry->number)
            take_out(harvest, *target);
    }
    table_free(&is_kept);
}

/* Whether sums of samples are too low to be judged. A stack that was cut has lost none. */
static bool lacks_samples(const struct profile *profile) {
    enum { NEGLIGIBLE = 100 }; /* one in so many */
    uint64_t all = profile_counter(profile, "samples") + profile_counter(profile, "spe.samples");
    profile_each (problem, profile, problem)
        switch (problem->cause) {
        case CAUSE_LOST_RECORDS:
        case CAUSE_DAMAGED_SAMPLE:
        case CAUSE_SPE_BAD_RECORD:
        case CAUSE_SPE_CUT_RECORD:
            if (problem->count > all / NEGLIGIBLE)
                return true;
            break;
        case CAUSE_THROTTLED:
        case CAUSE_SPE_TRUNCATED:
        case CAUSE_SPE_COLLISION:
            return true;
        case CAUSE_SELECTION: /* both nights must have one, to be judged at all */
            break;
        default:
            if (cause_row_of(problem)->affects & AFFECTS_SAMPLES &&
                cause_row_of(problem)->affects & AFFECTS_TRACE)
                return true;
        }
    return false;
}

/* A part may have been counted as a share of its own recordings' samples. */
static void settle_shares(struct figures *figures) {
    vec_each (target, &figures->targets)
        vec_each (reading, &(*target)->readings)
            if (reading->metric == &metrics[METRIC_SHARE]) {
                const struct reading *total =
                    figures_total_reading(figures, reading->metric, reading->source);
                reading->amount.whole = total ? total->amount.part : reading->amount.whole;
                reading->amount.part = fmin(reading->amount.part, reading->amount.whole);
            }
}

void figures_harvest(struct figures *figures, struct catalog *catalog,
                     const struct table *left_out) {
    const struct profile *profile = catalog->profile;
    struct runs runs = runs_of(profile);
    struct harvest harvest = {{figures, catalog}, profile};
    harvest.total = target_of_total(&harvest.naming);
    figures->is_pooled = left_out || pooling_is_needed(profile, &runs);
    vec_each (run, &runs)
        figures->is_pooled &= run->is_known;
    harvest.takes_counts = !figures->is_pooled;
    figures->rules = verdict_rules(profile);
    figures->has_gaps = facts_may_have_gaps(profile);
    figures->lacks_samples = lacks_samples(profile);
    figures->has_types = profile_all(profile, data_use).count;
    profile_each (sum, profile, spe_total)
        figures->is_spe_filtered |= sum->filtered > 0;
    figures_add_setups(figures, profile);
    add_targets(&harvest.naming);
    if (facts_have_trace(profile))
        add_trace(&harvest);
    double weight = 1;
    if (figures->is_pooled)
        weight = pooling_add(&harvest.naming, &runs, left_out, COUNT_CODE);
    else
        counting_add(&harvest.naming, profile, COUNT_CODE_BUT_TRACE);
    settle_shares(figures);
    bool is_whole = !left_out || !left_out->count;
    figures->has_type_costs = is_whole;
    counting_add_types(&harvest.naming, is_whole ? weight : 0);
    figures_add_runs(figures, catalog, &runs);
    if (!is_whole)
        leave_out_programs(&harvest);
    table_free(&harvest.added);
    runs_free(&runs);
}
