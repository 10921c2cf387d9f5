/* Takes the metrics from a profile. */
#include "stages/report/model/facts.h"
#include "stages/report/model/figures.h"

struct harvest {
    struct figures *figures;
    struct catalog *catalog;
    const struct profile *profile;
    struct target *total;
};

static struct target *image_target(const struct harvest *harvest,
                                   const struct image_subject *image) {
    return image ? figures_target(harvest->figures, LEVEL_IMAGE, image->is.name, "", "") : NULL;
}

static struct target *file_target(const struct harvest *harvest, const char *file) {
    if (!*file)
        return NULL;
    struct target *target = figures_target(harvest->figures, LEVEL_FILE, "", file, "");
    target->subject = &catalog_file(harvest->catalog, file)->is;
    return target;
}

/* NULL for code without a name, which only its address could identify. */
static struct target *function_target(const struct harvest *harvest,
                                      const struct function_subject *function) {
    if (!function || !*function->record->name)
        return NULL;
    struct target *target = figures_target(
        harvest->figures, LEVEL_FUNCTION, function->image->is.name, function->record->file,
        lookup_source_name(function->record->name, function->record->origin));
    if (!target->subject) {
        target->subject = &function->is;
        target->line = function->record->line;
    }
    return target;
}

static void add(struct target *target, enum metric_id metric,
                const struct coverage_record *coverage) {
    target_add(target, &metrics[metric], NULL, metric_amount(&metrics[metric], coverage, 0));
}

static void add_coverage(struct target *target, const struct coverage_record *coverage) {
    if (!coverage->in_scope && target->level != LEVEL_TOTAL)
        return;
    metrics_each (metric)
        if (metric->kind == KIND_COVERAGE &&
            (metric != &metrics[METRIC_FUNCTIONS] || target->level != LEVEL_FUNCTION))
            add(target, (enum metric_id)(metric - metrics), coverage);
}

static bool is_traced(const struct coverage_record *coverage) {
    return coverage->instructions_total || coverage->executed || coverage->lines_total ||
           coverage->functions_total;
}

/* Inlined copies count too, so that a change of inlining is no change of coverage. */
static void add_source_function(struct target *target,
                                const struct source_function_record *source) {
    if (target_reading(target, &metrics[METRIC_INSTRUCTIONS], NULL))
        return;
    struct coverage_record figures = {.executed = source->executed,
                                      .functions_hit = source->ran,
                                      .functions_total = verdict_counts_function(source),
                                      .entries = source->entries};
    add(target, METRIC_INSTRUCTIONS, &figures);
    if (!source->unsure)
        add(target, METRIC_CALLS, &figures);
    add(target, METRIC_FUNCTIONS, &figures);
}

static void add_traced_function(const struct harvest *harvest,
                                const struct function_subject *function) {
    const struct coverage_record *coverage = function->is.coverage;
    const struct function_record *record = function->record;
    struct target *target = is_traced(coverage) ? function_target(harvest, function) : NULL;
    if (!target)
        return;
    if (record->role != ROLE_STUB && !function->whole)
        add_coverage(target, coverage);
    else if (function->whole && !target_reading(target, &metrics[METRIC_INSTRUCTIONS], NULL))
        add_coverage(target, function->whole->is.coverage);
    const struct source_function_record *source = catalog_source_of(harvest->catalog, function);
    if (source && source->out_of_line_copies <= 1) {
        add_source_function(target, source);
        return;
    }
    add(target, METRIC_INSTRUCTIONS, coverage);
    if (record->role == ROLE_FUNCTION)
        add(target, METRIC_CALLS, coverage);
    if (coverage->in_scope && !(source && source->unsure) &&
        !target_reading(target, &metrics[METRIC_FUNCTIONS], NULL))
        add(target, METRIC_FUNCTIONS,
            &(struct coverage_record){.functions_hit =
                                          source ? source->ran : coverage->functions_hit,
                                      .functions_total = coverage->functions_total});
}

static void add_codeless_function(const struct harvest *harvest, struct table *seen,
                                  const char *identity, const char *file, const char *origin) {
    if (table_at(seen, table_key(file), table_key(origin))->number++)
        return;
    const struct source_function_record *source =
        profile_find(harvest->profile, source_function, 2, file, origin);
    const struct image_subject *image = catalog_image(harvest->catalog, identity);
    if (!source || source->out_of_line_copies || !source->in_scope || !image)
        return;
    struct target *target =
        figures_target(harvest->figures, LEVEL_FUNCTION, image->is.name, file, source->name);
    target->line = source->line;
    add_source_function(target, source);
}

/* Those with no copy of their own. The linker removes a function once its last call is gone, and
 * that is lost coverage too. */
static void add_codeless_functions(const struct harvest *harvest) {
    struct table seen = {0};
    profile_each (copy, harvest->profile, inlined)
        add_codeless_function(harvest, &seen, copy->image, copy->file, copy->origin);
    profile_each (gone, harvest->profile, definition)
        add_codeless_function(harvest, &seen, gone->image, gone->file, gone->origin);
    table_free(&seen);
}

static void add_trace(const struct harvest *harvest) {
    add(harvest->total, METRIC_INSTRUCTIONS,
        &(struct coverage_record){.executed =
                                      profile_counter(harvest->profile, "trace.instructions")});
    profile_each (coverage, harvest->profile, coverage) {
        struct target *target =
            coverage->level == LEVEL_TOTAL ? harvest->total
            : coverage->level == LEVEL_IMAGE
                ? image_target(harvest, catalog_image(harvest->catalog, coverage->image))
            : coverage->level == LEVEL_FILE ? file_target(harvest, coverage->file)
                                            : NULL;
        if (!target || !is_traced(coverage))
            continue;
        add_coverage(target, coverage);
        if (target != harvest->total)
            add(target, METRIC_INSTRUCTIONS, coverage);
    }
    vec_each (image, &harvest->catalog->images)
        for (size_t i = 0; i < image->records.count; i++)
            add_traced_function(harvest, &image->functions[i]);
    add_codeless_functions(harvest);
}

static const unsigned level_keys[] = {[LEVEL_TOTAL] = 0,
                                      [LEVEL_IMAGE] = BY_IMAGE,
                                      [LEVEL_FILE] = BY_FILE,
                                      [LEVEL_FUNCTION] = BY_FUNCTION};

/* NULL if the code has no name at that level. */
static struct target *target_at(const struct harvest *harvest, size_t level, struct place place) {
    const struct image_subject *image = catalog_image(harvest->catalog, place.image);
    if (level == LEVEL_TOTAL)
        return harvest->total;
    if (level == LEVEL_IMAGE)
        return image_target(harvest, image);
    if (place.function)
        return function_target(harvest, catalog_function_at(image, place.function->address));
    return place.file ? file_target(harvest, place.file) : NULL;
}

/* `measure` is the sampled event, for a metric that has one. Its samples are all the run's, whether
 * or not they fell in code. */
static void add_sums(const struct harvest *harvest, const struct metric *metric,
                     const struct measure_record *measure) {
    const char *event = measure ? measure->event : NULL;
    uint64_t whole = measure ? measure->samples : 0;
    if (metric_is_sparse(metric))
        target_add(harvest->total, metric, event,
                   (struct amount){(double)whole, measure ? (double)whole : 1});
    for (size_t level = measure ? LEVEL_IMAGE : LEVEL_TOTAL; level < COUNT_OF(level_keys);
         level++) {
        const struct groups *groups =
            catalog_groups(harvest->catalog, metric->fields.type, event, level_keys[level]);
        vec_each (group, groups) {
            struct amount amount = metric_amount(metric, group->sum, whole);
            struct target *target = amount.part > 0 || !metric_is_sparse(metric)
                                        ? target_at(harvest, level, group->place)
                                        : NULL;
            if (target)
                target_add(target, metric, event, amount);
        }
    }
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

static void add_latency_squares(const struct harvest *harvest) {
    static const struct field fields[] = {FACT_KEY(struct squares, image),
                                          FACT_KEY(struct squares, address),
                                          FACT_SUM(struct squares, sum)};
    static const struct record_layout layout = {"squares", fields, COUNT_OF(fields),
                                                sizeof(struct squares)};
    VEC(struct squares) rows = {0};
    profile_each (load, harvest->profile, spe_load)
        vec_push(&rows, squares_of(load));
    for (size_t level = LEVEL_TOTAL; level < COUNT_OF(level_keys); level++) {
        struct groups groups = group_by(
            harvest->profile, (struct facts){&layout, rows.items, rows.count}, level_keys[level]);
        vec_each (group, &groups) {
            struct reading *reading = target_reading(target_at(harvest, level, group->place),
                                                     &metrics[METRIC_LATENCY], NULL);
            if (reading)
                reading->amount.squares += (double)((struct squares *)group->sum)->sum;
        }
        groups_free(&groups);
    }
    vec_free(&rows);
}

static void add_metric(const struct harvest *harvest, const struct metric *metric) {
    if (!metric->source) {
        profile_each (measure, harvest->profile, measure)
            if (measure->kind < MEASURE_OFF_CPU)
                add_sums(harvest, metric, measure);
    } else if (figures_setup(harvest->figures, metric->source) &&
               !figures_are_filtered(harvest->figures, metric)) {
        add_sums(harvest, metric, NULL);
    }
}

static void add_targets(const struct harvest *harvest) {
    struct catalog *catalog = harvest->catalog;
    vec_each (image, &catalog->ranked_images)
        image_target(harvest, (struct image_subject *)*image)->subject = *image;
    vec_each (file, &catalog->ranked_files)
        file_target(harvest, (*file)->name);
    vec_each (function, &catalog->ranked_functions)
        function_target(harvest, (struct function_subject *)*function);
    vec_each (image, &catalog->images) {
        image_target(harvest, image)->has_names |=
            image->record->status >= IMAGE_NAMES_ONLY && image->record->detail >= DETAIL_SYMBOLS;
        for (size_t i = 0; i < image->records.count; i++)
            function_target(harvest, &image->functions[i]);
    }
}

void figures_harvest(struct figures *figures, struct catalog *catalog) {
    const struct profile *profile = catalog->profile;
    struct harvest harvest = {figures, catalog, profile,
                              figures_target(figures, LEVEL_TOTAL, "", "", "")};
    figures->rules = verdict_rules(profile);
    figures->has_gaps = facts_may_have_gaps(profile);
    profile_each (sum, profile, spe_total)
        figures->is_spe_filtered |= sum->filtered > 0;
    figures_add_setups(figures, profile);
    add_targets(&harvest);
    if (facts_have_trace(profile))
        add_trace(&harvest);
    metrics_each (metric)
        if (metric->fields.type != RECORD_COVERAGE)
            add_metric(&harvest, metric);
    add_latency_squares(&harvest);
}
