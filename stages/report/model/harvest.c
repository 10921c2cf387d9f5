/* Takes the metrics from a profile. */
#include "pipeline/stream/spe_figures.h"
#include "stages/report/model/facts.h"
#include "stages/report/model/figures.h"

#include <math.h>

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

static void add_ratio(struct target *target, enum metric_id metric, uint64_t part, uint64_t whole) {
    target_add(target, &metrics[metric], NULL,
               (struct amount){(double)min_u64(part, whole), (double)whole});
}

static void add_tally(struct target *target, enum metric_id metric, uint64_t count) {
    target_add(target, &metrics[metric], NULL, (struct amount){(double)count, 1});
}

static void add_coverage(struct target *target, const struct coverage_record *coverage) {
    if (!coverage->in_scope && target->level != LEVEL_TOTAL)
        return;
    add_ratio(target, METRIC_LINES, coverage->lines_hit, coverage->lines_total);
    if (target->level != LEVEL_FUNCTION)
        add_ratio(target, METRIC_FUNCTIONS, coverage->functions_hit, coverage->functions_total);
    add_ratio(target, METRIC_BRANCHES, coverage->branches_hit, coverage->branches_total);
    add_ratio(target, METRIC_CODE, coverage->instructions_hit, coverage->instructions_total);
}

static bool is_traced(const struct coverage_record *coverage) {
    return coverage->instructions_total || coverage->executed;
}

/* Inlined copies count too, so that a change of inlining is no change of coverage. */
static void add_source_function(struct target *target,
                                const struct source_function_record *source) {
    if (target_reading(target, &metrics[METRIC_INSTRUCTIONS], NULL))
        return;
    add_tally(target, METRIC_INSTRUCTIONS, source->executed);
    add_tally(target, METRIC_CALLS, source->entries);
    add_ratio(target, METRIC_FUNCTIONS, source->ran, source->in_scope != 0);
}

static void add_traced_function(const struct harvest *harvest,
                                const struct function_subject *function) {
    const struct coverage_record *coverage = function->is.coverage;
    const struct function_record *record = function->record;
    struct target *target = is_traced(coverage) ? function_target(harvest, function) : NULL;
    if (!target)
        return;
    if (record->role != ROLE_STUB)
        add_coverage(target, coverage);
    const struct source_function_record *source =
        profile_find(harvest->profile, source_function, 2, record->file, record->origin);
    if (source && source->out_of_line_copies <= 1) {
        add_source_function(target, source);
        return;
    }
    add_tally(target, METRIC_INSTRUCTIONS, coverage->executed);
    if (record->role == ROLE_FUNCTION)
        add_tally(target, METRIC_CALLS, coverage->entries);
    if (coverage->in_scope && !target_reading(target, &metrics[METRIC_FUNCTIONS], NULL))
        add_ratio(target, METRIC_FUNCTIONS, source ? source->ran : coverage->functions_hit,
                  coverage->functions_total);
}

static void add_inlined_functions(const struct harvest *harvest) {
    struct table seen = {0};
    profile_each (copy, harvest->profile, inlined) {
        if (table_at(&seen, table_key(copy->file), table_key(copy->origin))->number++)
            continue;
        const struct source_function_record *source =
            profile_find(harvest->profile, source_function, 2, copy->file, copy->origin);
        const struct image_subject *image = catalog_image(harvest->catalog, copy->image);
        if (!source || source->out_of_line_copies || !source->in_scope || !image)
            continue;
        struct target *target = figures_target(harvest->figures, LEVEL_FUNCTION, image->is.name,
                                               source->file, source->name);
        target->line = source->line;
        add_source_function(target, source);
    }
    table_free(&seen);
}

static void add_trace(const struct harvest *harvest) {
    add_tally(harvest->total, METRIC_INSTRUCTIONS,
              profile_counter(harvest->profile, "trace.instructions"));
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
            add_tally(target, METRIC_INSTRUCTIONS, coverage->executed);
    }
    vec_each (image, &harvest->catalog->images)
        for (size_t i = 0; i < image->records.count; i++)
            add_traced_function(harvest, &image->functions[i]);
    add_inlined_functions(harvest);
}

static void add_spe(struct target *target, const struct spe_figures *spe) {
    if (!target)
        return;
    add_ratio(target, METRIC_L1D, spe->l1d_miss, spe->l1d_access);
    add_ratio(target, METRIC_LLC, spe->llc_miss, spe->llc_access);
    add_ratio(target, METRIC_TLB, spe->tlb_miss, spe->tlb_access);
    add_ratio(target, METRIC_BRANCH_MISS, spe->branch_miss, spe->branches);
    add_ratio(target, METRIC_REMOTE, spe->remote_access, spe->memory_access);
    if (spe->load_latency)
        target_add(target, &metrics[METRIC_LATENCY], NULL,
                   (struct amount){(double)spe->load_latency, (double)spe->loads});
}

/* The histogram keeps three bits of each latency. Taking the top of each bucket errs toward a
 * larger sampling error. */
static double squares_of(const struct spe_load_record *load) {
    double width = load->cycles < 8 ? 1 : ldexp(1, ilogb((double)load->cycles) - 2);
    return pow((double)load->cycles + width - 1, 2) * (double)load->count;
}

static void add_latency_squares(const struct harvest *harvest) {
    struct target *targets[4] = {harvest->total};
    const struct spe_load_record *last = NULL;
    profile_each (load, harvest->profile, spe_load) {
        if (!last || last->image != load->image || last->address != load->address) {
            const struct image_subject *image = catalog_image(harvest->catalog, load->image);
            const struct row_record *row = image ? catalog_row_at(image, load->address) : NULL;
            targets[1] = image_target(harvest, image);
            targets[2] = row ? file_target(harvest, row->file) : NULL;
            targets[3] = function_target(harvest, catalog_function_at(image, load->address));
        }
        last = load;
        for (size_t i = 0; i < COUNT_OF(targets); i++)
            if (targets[i])
                vec_each (reading, &targets[i]->readings)
                    if (reading->metric == &metrics[METRIC_LATENCY])
                        reading->amount.squares += squares_of(load);
    }
}

static void add_misses(const struct harvest *harvest) {
    const struct profile *profile = harvest->profile;
    profile_each (sum, profile, spe_total)
        harvest->figures->is_spe_filtered |= sum->filtered > 0;
    if (harvest->figures->is_spe_filtered)
        return;
    profile_each (sum, profile, spe_total)
        add_spe(*sum->image ? image_target(harvest, catalog_image(harvest->catalog, sum->image))
                            : harvest->total,
                spe_figures_of(sum));
    profile_each (line, profile, spe_line)
        if (!line->is_inlined)
            add_spe(file_target(harvest, line->file), spe_figures_of(line));
    profile_each (function, profile, spe_function)
        add_spe(function_target(
                    harvest, catalog_function_at(catalog_image(harvest->catalog, function->image),
                                                 function->address)),
                spe_figures_of(function));
    add_latency_squares(harvest);
}

static void add_shares(const struct harvest *harvest, const struct measure_record *measure) {
    const struct metric *metric = &metrics[METRIC_SHARE];
    uint64_t left = measure->samples;
    target_add(harvest->total, metric, measure->event, (struct amount){(double)left, (double)left});
    struct call_function_slice functions =
        profile_match(harvest->profile, call_function, 1, measure->event);
    slice_each (called, functions) {
        if (called->kind == FRAME_INLINED || !called->self_samples || called->self_samples > left)
            continue;
        left -= called->self_samples;
        const struct image_subject *image = catalog_image(harvest->catalog, called->image);
        const struct function_subject *function =
            called->kind == FRAME_CODE ? catalog_function_at(image, called->address) : NULL;
        struct target *targets[] = {image_target(harvest, image),
                                    function_target(harvest, function),
                                    function ? file_target(harvest, function->record->file) : NULL};
        for (size_t i = 0; i < COUNT_OF(targets); i++)
            if (targets[i])
                target_add(targets[i], metric, measure->event,
                           (struct amount){(double)called->self_samples, (double)measure->samples});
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
    figures->has_gaps = facts_may_have_gaps(profile);
    figures_add_setups(figures, profile);
    add_targets(&harvest);
    if (facts_have_trace(profile))
        add_trace(&harvest);
    add_misses(&harvest);
    profile_each (measure, profile, measure)
        if (measure->kind < MEASURE_OFF_CPU)
            add_shares(&harvest, measure);
}
