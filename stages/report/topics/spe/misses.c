/* Cache, TLB and branch misses and their latency, from SPE samples. */
#include "pipeline/base/intern.h"
#include "stages/report/html/columns.h"
#include "stages/report/topics/spe/parts.h"

#include <inttypes.h>

/* Half by samples and half by latency, so that the slow and the frequent both rank high. */
static double weight_of(const struct spe_figures *figures, const struct spe_figures *total) {
    return (figures_share(figures->samples, total->samples) +
            figures_share(figures->total_latency, total->total_latency)) /
           2;
}

static void weigh(struct report *report) {
    const struct spe_figures *total = figures_total(report->profile);
    if (!total)
        return;
    profile_each (instruction, report->profile, spe_instruction) {
        struct image_subject *image = catalog_image(&report->catalog, instruction->image);
        if (image)
            catalog_mark(image,
                         (struct mark){instruction->address, span_end(instruction->address, 4),
                                       weight_of(spe_figures_of(instruction), total)});
    }
    /* A file whose only part is to call inlined code gets a page too, but no rank. */
    profile_each (line, report->profile, spe_line)
        catalog_file(&report->catalog, line->file)->is.weight +=
            weight_of(spe_figures_of(line), total) * (line->is_inlined ? 1e-9 : 1);
}

static void describe_rows(struct report *report, const struct ranking *ranking) {
    vec_each (subject, ranking) {
        const struct spe_instruction_record *sum =
            catalog_sum_of(&report->catalog, RECORD_SPE_INSTRUCTION, NULL, *subject);
        if (sum && sum->samples)
            figures_describe(report, spe_figures_of(sum), view_object((*subject)->row, "spe"));
    }
}

static void describe_estimates(const struct profile *profile, cJSON *spe) {
    struct spe_figures scaled;
    if (!figures_estimate(profile, &scaled))
        return;
    cJSON *estimates = view_object(spe, "estimates");
    view_number(estimates, "operations", scaled.samples);
    for (enum miss kind = 0; kind < MISS_KINDS; kind++)
        view_number(estimates, miss_kinds[kind].key, figures_misses(&scaled, kind));
}

static void add_once(struct table *seen, cJSON *list, const char *words) {
    if (!table_at(seen, table_key(intern(words)), table_key(list))->number++)
        view_text(list, NULL, words);
}

static void describe_filters(const struct event_record *event, struct table *seen, cJSON *filters,
                             cJSON *operations) {
    static const char *const kept[] = {"branches", "loads", "stores"};
    struct spe_filters set = spe_filters_of(event);
    if (set.required_events)
        add_once(seen, filters, intern_format("event_filter=0x%" PRIx64, event->config1));
    if (set.forbidden_events)
        add_once(seen, filters, intern_format("inv_event_filter=0x%" PRIx64, set.forbidden_events));
    if (set.minimum_latency)
        add_once(seen, filters, intern_format("min_latency=%" PRIu64, set.minimum_latency));
    if (set.forbidden_sources)
        add_once(seen, filters,
                 intern_format("inv_data_src_filter=0x%" PRIx64, set.forbidden_sources));
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (event->config >> (32 + i) & 1)
            add_once(seen, operations, kept[i]);
}

static void describe_setup(struct report *report, cJSON *spe) {
    struct table seen = {0};
    cJSON *filters = view_array(spe, "filters"), *operations = view_array(spe, "operation_filters"),
          *cores = view_array(spe, "cores");
    profile_each (event, report->profile, event)
        if (event->source == SOURCE_SPE)
            describe_filters(event, &seen, filters, operations);
    struct spe_cpu_slice cpus = profile_all(report->profile, spe_cpu);
    uint64_t period = cpus.count ? cpus.items->period : 0;
    slice_each (cpu, cpus) {
        add_once(&seen, cores,
                 *cpu->core  ? cpu->core
                 : cpu->midr ? intern_format("MIDR 0x%08" PRIx64, cpu->midr)
                             : "unknown core");
        period = cpu->period == period ? period : 0;
    }
    if (period)
        view_number(spe, "period", period);
    if (figures_total(report->profile)->filtered)
        view_verbatim(spe, "no_rates",
                      "The recording kept only the samples that passed an event, latency or data "
                      "source filter, so the accesses that a rate is taken over were not counted.");
    table_free(&seen);
}

/* Data has no branch misses, and most machines have no remote accesses. */
static void add_columns(struct report *report, const struct spe_figures *total) {
    for (enum miss kind = 0; kind < MISS_KINDS; kind++) {
        const struct miss_kind *names = &miss_kinds[kind];
        struct column column = {names->heading, intern_format("misses.%s", names->key)};
        cJSON *mark = columns_add(report, "miss_marks", column);
        view_verbatim(mark, "brief", names->brief);
        view_verbatim(mark, "plural", names->plural);
        if (kind != MISS_REMOTE || total->remote_access)
            columns_add(report, kind == MISS_BRANCH ? "code_misses" : "misses", column);
    }
}

static bool describe(struct report *report) {
    const struct spe_figures *total = figures_total(report->profile);
    if (!total)
        return true;
    cJSON *spe = figures_describe(report, total, view_shared_object(report->summary, "spe"));
    add_columns(report, total);
    describe_setup(report, spe);
    describe_estimates(report->profile, spe);
    describe_rows(report, &report->catalog.ranked_images);
    describe_rows(report, &report->catalog.ranked_files);
    describe_rows(report, &report->catalog.function_rows);
    latency_describe(report, spe);
    miss_tables_describe(report, spe);
    struct spe_figures kernel = kernel_describe(report, spe);
    culprits_describe(report, &kernel);
    waits_describe(report, spe);
    culprits_find_hard_branch(report);
    timelines_plot_misses(report);
    return true;
}

static void describe_function(struct report *report, const struct function_subject *function,
                              cJSON *page) {
    const struct function_record *record = function->record;
    if (!profile_find(report->profile, spe_function, 2, record->image, record->address))
        return;
    struct spe_instruction_slice all =
        profile_match(report->profile, spe_instruction, 1, record->image);
    uint64_t most = 1;
    for (size_t i = record->address && all.count ? vec_rank(&all, address, record->address - 1) : 0;
         i < all.count && all.items[i].address - record->address < record->size; i++)
        most = max_u64(most, all.items[i].total_latency);
    view_number(page, "most_cycles", most);
    latency_describe_function(report, record, page);
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    const struct spe_instruction_record *instruction =
        profile_find(report->profile, spe_instruction, 2, function->record->image, listed.address);
    if (instruction && figures_total(report->profile))
        figures_describe(report, spe_figures_of(instruction), view_object(row, "spe"));
}

static void describe_file(struct report *report, const struct file_subject *file, cJSON *page) {
    uint64_t most = 1;
    struct spe_line_slice lines = profile_match(report->profile, spe_line, 1, file->is.name);
    slice_each (line, lines)
        most = line->is_inlined ? most : max_u64(most, line->total_latency);
    view_number(page, "most_cycles", most);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t number,
                          cJSON *row) {
    struct spe_line_slice lines =
        profile_match(report->profile, spe_line, 2, file->is.name, number);
    if (!lines.count || !figures_total(report->profile))
        return;
    slice_each (line, lines)
        figures_describe(report, spe_figures_of(line),
                         view_object(row, line->is_inlined ? "spe_inlined" : "spe"));
}

static bool write_page(struct report *report) {
    if (!figures_total(report->profile))
        return true;
    cJSON *page = view_object(NULL, NULL);
    view_verbatim(page, "title", "Instructions, threads and CPUs");
    return report_write_page(report, "misses/page.html", "misses.html", page);
}

const struct topic misses_topic = {
    "misses",      weigh,         describe,           describe_function, describe_instruction,
    describe_file, describe_line, .write = write_page};
