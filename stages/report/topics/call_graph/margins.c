#include "stages/report/topics/call_graph/margins.h"

/* Enough to earn a page, but not to outrank the code that the first event's samples fell in. */
static const double CALLER_WEIGHT = 1e-6, LATER_EVENT_WEIGHT = 1e-3;

static double weight_of(const struct sample_spot_record *spot) {
    return (double)spot->self_period + CALLER_WEIGHT * (double)spot->callee_period;
}

void margins_add(struct margins *margins, const struct graph *graph) {
    struct catalog *catalog = &graph->report->catalog;
    const char *event = graph->measure->event;
    double unit =
        (margins->count ? LATER_EVENT_WEIGHT : 1) / (double)max_u64(graph->measure->period, 1);
    if (margins->count < MOST_MARGINS)
        margins->graphs[margins->count++] = graph;
    struct sample_spot_slice spots = profile_match(catalog->profile, sample_spot, 1, event);
    slice_each (spot, spots) {
        struct image_subject *image = catalog_image(catalog, spot->image);
        if (!image)
            continue;
        double weight = unit * weight_of(spot);
        uint64_t start = spot->address & ~(uint64_t)3;
        const struct function_subject *function = catalog_function_at(image, spot->address);
        catalog_mark(image, function && function->record->code.size
                                ? (struct mark){start, span_end(start, 4), weight}
                                : (struct mark){spot->address, span_end(spot->address, 1), weight});
    }
    const struct groups *files = catalog_groups(catalog, RECORD_SAMPLE_SPOT, event, BY_FILE);
    vec_each (file, files)
        if (file->place.file)
            catalog_file(catalog, file->place.file)->is.weight += unit * weight_of(file->sum);
}

static void describe_row(const struct graph *graph, const struct subject *subject) {
    const struct sample_spot_record *sum =
        catalog_sum_of(&graph->report->catalog, RECORD_SAMPLE_SPOT, graph->measure->event, subject);
    if (sum)
        graph_add_amount(graph, sum->self_samples, sum->self_period,
                         view_object(view_object(subject->row, "sampled"), "self"));
}

/* One copy may call another, so the samples with callees cannot be added up. */
static void describe_function(const struct graph *graph, const struct function_subject *subject) {
    const struct call_function_record *function =
        subject->copies.count ? NULL : graph_find(graph, subject->record);
    size_t sampled_copies = 0;
    vec_each (copy, &subject->copies) {
        const struct call_function_record *found =
            graph_find(graph, ((struct function_subject *)*copy)->record);
        function = found ? found : function;
        sampled_copies += found != NULL;
    }
    if (sampled_copies > 1)
        describe_row(graph, &subject->is);
    if (!function || sampled_copies > 1)
        return;
    cJSON *sampled = view_object(subject->is.row, "sampled");
    graph_add_amount(graph, function->self_samples, function->self_period,
                     view_object(sampled, "self"));
    graph_add_amount(graph, function->samples, function->period, view_object(sampled, "children"));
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
        describe_row(graph, *image);
    vec_each (file, &report->catalog.ranked_files)
        describe_row(graph, *file);
    vec_each (item, &report->catalog.function_rows)
        describe_function(graph, (struct function_subject *)*item);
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

void margins_fill_line(const struct margins *margins, const struct file_subject *file,
                       uint64_t line, cJSON *row) {
    const struct sample_spot_record *spots[MOST_MARGINS] = {0};
    for (size_t i = 0; i < margins->count; i++)
        spots[i] = catalog_sum_of_line(&margins->graphs[i]->report->catalog, RECORD_SAMPLE_SPOT,
                                       margins->graphs[i]->measure->event, file, line);
    fill_row(margins, spots, row);
}
