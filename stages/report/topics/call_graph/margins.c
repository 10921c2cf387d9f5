#include "stages/report/topics/call_graph/margins.h"

/* Enough to earn a page, but not to outrank the code that the first event's samples fell in. */
static const double CALLER_WEIGHT = 1e-6, LATER_EVENT_WEIGHT = 1e-3;

static void add_to(struct table *sums, const void *owner, uint64_t line,
                   const struct sample_spot_record *spot) {
    struct table_entry *entry = table_at(sums, table_key(owner), line);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof *spot);
    struct sample_spot_record *sum = entry->pointer;
    sum->self_samples += spot->self_samples;
    sum->self_period += spot->self_period;
    sum->callee_samples += spot->callee_samples;
    sum->callee_period += spot->callee_period;
}

static const struct sample_spot_record *sum_at(const struct table *sums, const void *owner,
                                               uint64_t line) {
    const struct table_entry *entry = table_find(sums, table_key(owner), line);
    return entry ? entry->pointer : NULL;
}

void margins_add(struct margins *margins, const struct graph *graph) {
    struct catalog *catalog = &graph->report->catalog;
    struct table *sums = margins->count < MOST_MARGINS ? &margins->sums[margins->count] : NULL;
    double unit =
        (margins->count ? LATER_EVENT_WEIGHT : 1) / (double)max_u64(graph->measure->period, 1);
    if (sums)
        margins->graphs[margins->count++] = graph;
    struct sample_spot_slice spots =
        profile_match(catalog->profile, sample_spot, 1, graph->measure->event);
    slice_each (spot, spots) {
        struct image_subject *image = catalog_image(catalog, spot->image);
        if (!image)
            continue;
        double weight =
            unit * ((double)spot->self_period + CALLER_WEIGHT * (double)spot->callee_period);
        uint64_t start = spot->address & ~(uint64_t)3;
        const struct function_subject *function = catalog_function_at(image, spot->address);
        catalog_mark(image, function && function->record->code.size
                                ? (struct mark){start, span_end(start, 4), weight}
                                : (struct mark){spot->address, span_end(spot->address, 1), weight});
        const struct row_record *row = catalog_row_at(image, spot->address);
        if (row)
            catalog_file(catalog, row->file)->is.weight += weight;
        if (sums)
            add_to(sums, image, 0, spot);
        if (sums && row) {
            add_to(sums, row->file, 0, spot);
            add_to(sums, row->file, row->line, spot);
        }
    }
}

static void describe_row(const struct graph *graph, const struct sample_spot_record *sum,
                         cJSON *row) {
    if (sum)
        graph_add_amount(graph, sum->self_samples, sum->self_period,
                         view_object(view_object(row, "sampled"), "self"));
}

void margins_describe(const struct margins *margins, struct report *report) {
    if (!margins->count)
        return;
    cJSON *columns = view_array(report->view, "sample_columns");
    for (size_t i = 0; i < margins->count; i++) {
        const struct measure_record *measure = margins->graphs[i]->measure;
        cJSON *column = view_object(columns, NULL);
        view_text(column, "event", measure->event);
        view_flag(column, "has_chains", measure->has_chains);
    }
    const struct graph *graph = margins->graphs[0];
    view_alias(report->view, "sampled_event", graph->summary);
    vec_each (image, &report->catalog.ranked_images)
        describe_row(graph, sum_at(margins->sums, *image, 0), (*image)->row);
    vec_each (file, &report->catalog.ranked_files)
        describe_row(graph, sum_at(margins->sums, (*file)->name, 0), (*file)->row);
    vec_each (item, &report->catalog.ranked_functions) {
        const struct call_function_record *function =
            graph_find(graph, ((struct function_subject *)*item)->record);
        if (!function)
            continue;
        cJSON *sampled = view_object((*item)->row, "sampled");
        graph_add_amount(graph, function->self_samples, function->self_period,
                         view_object(sampled, "self"));
        graph_add_amount(graph, function->samples, function->period,
                         view_object(sampled, "children"));
    }
}

static void fill_row(const struct margins *margins, const struct sample_spot_record *const *spots,
                     cJSON *row) {
    bool has_any = false;
    for (size_t i = 0; i < margins->count; i++)
        has_any |= spots[i] != NULL;
    cJSON *cells = has_any ? view_array(row, "sample_cells") : NULL;
    for (size_t i = 0; has_any && i < margins->count; i++) {
        const struct graph *graph = margins->graphs[i];
        cJSON *cell = view_object(cells, NULL);
        view_flag(cell, "has_chains", graph->measure->has_chains);
        if (spots[i] && spots[i]->self_samples)
            graph_add_amount(graph, spots[i]->self_samples, spots[i]->self_period,
                             view_object(cell, "self"));
        if (spots[i] && spots[i]->callee_samples)
            graph_add_amount(graph, spots[i]->callee_samples, spots[i]->callee_period,
                             view_object(cell, "callees"));
    }
}

void margins_fill_instruction(const struct margins *margins, const char *image, uint64_t address,
                              cJSON *row) {
    const struct sample_spot_record *spots[MOST_MARGINS] = {0};
    for (size_t i = 0; i < margins->count; i++)
        spots[i] = profile_find(margins->graphs[i]->report->profile, sample_spot, 3,
                                margins->graphs[i]->measure->event, image, address);
    fill_row(margins, spots, row);
}

void margins_fill_line(const struct margins *margins, const char *file, uint64_t line, cJSON *row) {
    const struct sample_spot_record *spots[MOST_MARGINS] = {0};
    for (size_t i = 0; i < margins->count; i++)
        spots[i] = sum_at(&margins->sums[i], file, line);
    fill_row(margins, spots, row);
}

void margins_free(struct margins *margins) {
    for (size_t i = 0; i < margins->count; i++)
        table_free_pointers(&margins->sums[i]);
    *margins = (struct margins){0};
}
