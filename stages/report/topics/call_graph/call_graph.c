/* Sampled stacks, time off the CPU, and exact calls from trace. */
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/base/wording.h"
#include "stages/report/model/measures.h"
#include "stages/report/topics/call_graph/margins.h"
#include "stages/report/topics/call_graph/tables.h"

#include <inttypes.h>

enum { INDEX_GRAPHS = 3, INDEX_FRAMES = 1500, PAGE_FRAMES = 6000, PAGE_NEIGHBOURS = 40 };

/* A function or a wait with less is no finding. */
static const double NOTABLE_SHARE = 0.05;

struct graphs {
    VEC(struct graph) graphs;
    struct margins margins;
};

static void weigh(struct report *report) {
    struct graphs *state = report->state;
    struct measure_list measures = measures_ranked(report->profile);
    vec_each (measure, &measures) {
        vec_push(&state->graphs, (struct graph){0});
        graph_init(vec_last(&state->graphs), report, *measure, state->graphs.count);
    }
    vec_free(&measures);
    vec_each (graph, &state->graphs)
        if (graph->measure->kind != MEASURE_TRACE)
            margins_add(&state->margins, graph);
}

static void add_cores(const struct profile *profile, const char *event, cJSON *parent) {
    struct measure_part_slice parts = profile_match(profile, measure_part, 1, event);
    cJSON *cores = parts.count ? view_array(parent, "cores") : NULL;
    slice_each (part, parts) {
        cJSON *item = view_object(cores, NULL);
        view_text(item, "name", part->part);
        view_number(item, "samples", part->samples);
        view_number(item, "period", part->period);
    }
}

/* Events that were set up but have no samples are listed too. */
static void describe_events(struct report *report) {
    struct profile all = {0};
    struct table joined = {0};
    profile_each (measure, report->profile, measure)
        if (measure->kind != MEASURE_TRACE && measure->kind != MEASURE_OFF_CPU)
            profile_put(&all, RECORD_MEASURE, measure);
    profile_each (part, report->profile, measure_part)
        if (*part->core)
            table_at(&joined, table_key(part->part), 0);
        else
            profile_add(&all, measure, part->part, .samples = part->samples, .period = part->period);
    profile_each (event, report->profile, event)
        if (event->source == SOURCE_SAMPLED && !table_find(&joined, table_key(event->name), 0))
            profile_add(&all, measure, event->name);
    profile_merge(&all);
    cJSON *events = profile_all(&all, measure).count ? view_array(report->summary, "events") : NULL;
    profile_each (measure, &all, measure) {
        cJSON *item = view_object(events, NULL);
        view_text(item, "name", measure->event);
        view_number(item, "samples", measure->samples);
        view_number(item, "period", measure->period);
        add_cores(report->profile, measure->event, item);
    }
    table_free(&joined);
    profile_free(&all);
}

/* All the samples of a tracepoint are in one function, so only their stacks tell them apart. */
static bool goes_by_stack(const struct measure_record *measure) {
    return measure->kind == MEASURE_TRACEPOINT || measure->kind == MEASURE_OFF_CPU;
}

static void describe_graph(struct graph *graph, size_t index, cJSON *summaries, cJSON *views) {
    const struct measure_record *measure = graph->measure;
    cJSON *summary = graph->summary = view_object(summaries, NULL),
          *view = graph->view = view_object(views, NULL);
    view_text(summary, "event", measure->event);
    view_verbatim(summary, "unit", measure_sample_unit(measure));
    graph_add_amount(graph, measure->samples, measure->period, summary);
    view_flag(summary, "has_chains", measure->has_chains);
    view_text(summary, "page", graph->page);
    tables_add_functions(graph, summary);
    tables_add_stacks(graph, summary);
    details_add(graph, summary);
    for (const cJSON *member = summary->child; member; member = member->next)
        view_alias(view, member->string, member);
    view_flag(view, "is_trace", measure->kind == MEASURE_TRACE);
    view_flag(view, "is_off_cpu", measure->kind == MEASURE_OFF_CPU);
    view_flag(view, "is_bound", string_equals(measure->event, OFF_CPU_BOUND_EVENT));
    view_flag(view, "goes_by_stack", goes_by_stack(measure));
    view_flag(view, "mostly_unnamed",
              graph_function(graph, 0)->kind == FRAME_UNNAMED && !goes_by_stack(measure));
    view_flag(view, "is_weighted",
              measure->samples != measure->period && !measure_is_time(measure));
    view_number(view, "number", index + 1);
    if (index < INDEX_GRAPHS)
        tables_add_flame(graph, INDEX_FRAMES, view_object(view, "on_index"));
}

static void find_hot_function(const struct graph *graph) {
    const struct call_function_record *function = graph_function(graph, 0);
    double share = (double)function->self_period / (double)max_u64(graph->measure->period, 1);
    if (share < NOTABLE_SHARE || function->kind == FRAME_MARK)
        return;
    const char *evidence = intern_format("%s fell in it, apart from its callees.",
                                         wording_count(function->self_samples, "sample"));
    const struct call_pair *caller = graph->callers.items;
    if (function->kind == FRAME_UNNAMED)
        evidence = intern_format("%s fell in it. Its functions have no names here; the problems "
                                 "above say how to get them.",
                                 wording_count(function->self_samples, "sample"));
    else if (caller && !caller->owner && graph_function(graph, caller->other)->kind != FRAME_THREAD)
        evidence = intern_format("%s Its heaviest caller is %s.", evidence,
                                 graph_function(graph, caller->other)->name);
    const char *link = graph_code_link(graph, function);
    vec_push(&graph->report->findings,
             (struct finding){0.5 + share / 4, "hot-function",
                              intern_format("%s takes %s of %s", function->name,
                                            wording_percent(share), graph->measure->event),
                              evidence, link ? link : intern_format("%s#f0", graph->page)});
}

static void find_idle_time(const struct graph *graph) {
    slice_each (thread, graph->functions) {
        double share = (double)thread->period / (double)max_u64(graph->measure->period, 1);
        if (thread->kind == FRAME_THREAD && string_equals(thread->name, "swapper") &&
            share >= NOTABLE_SHARE)
            vec_push(
                &graph->report->findings,
                (struct finding){0.55 + share / 4, "idle",
                                 intern_format("The idle task, swapper, has %s of %s",
                                               wording_percent(share), graph->measure->event),
                                 "Choose a program with --comm or --pid to see its own shares.",
                                 intern_format("%s#threads", graph->page)});
    }
}

static void find_heavy_stack(const struct graph *graph) {
    struct heavy_stack stacks[MOST_STACKS], *stack = stacks,
                                            *end = stacks + tables_find_stacks(graph, stacks);
    /* The kernel's own threads wait for work, which is no news. */
    while (stack < end && stack->is_kernel_thread)
        stack++;
    double share =
        stack < end ? (double)stack->period / (double)max_u64(graph->measure->period, 1) : 0;
    if (share < NOTABLE_SHARE || string_equals(graph->measure->event, OFF_CPU_BOUND_EVENT))
        return;
    struct text path = {0};
    for (size_t i = 0; i < stack->frame_count; i++)
        text_format(&path, "%s%s", path.size ? " › " : "", stack->frames[i]);
    bool is_wait = graph->measure->kind == MEASURE_OFF_CPU;
    vec_push(&graph->report->findings,
             (struct finding){
                 0.4 + share / 4, is_wait ? "long-wait" : "heavy-stack",
                 intern_format("One stack of %s has %s of %s",
                               *stack->thread ? stack->thread : "a thread", wording_percent(share),
                               is_wait ? "the time off the CPU" : graph->measure->event),
                 intern_format("It ends in %s.", text_string(&path)),
                 intern_format("%s#stacks", graph->page)});
    text_free(&path);
}

static bool describe(struct report *report) {
    struct graphs *state = report->state;
    describe_events(report);
    if (!state->graphs.count)
        return true;
    cJSON *summaries = view_array(report->summary, "call_graphs"),
          *views = view_array(report->view, "graphs");
    vec_each (graph, &state->graphs)
        describe_graph(graph, (size_t)(graph - state->graphs.items), summaries, views);
    margins_describe(&state->margins, report);
    for (size_t i = 0; i < state->margins.count; i++)
        (goes_by_stack(state->margins.graphs[i]->measure) ? find_heavy_stack : find_hot_function)(
            state->margins.graphs[i]);
    if (state->margins.count && !goes_by_stack(state->margins.graphs[0]->measure))
        find_idle_time(state->margins.graphs[0]);
    if (state->margins.count)
        view_alias(report->view, "first_sampled", state->margins.graphs[0]->view);
    return true;
}

static void describe_function(struct report *report, const struct function_subject *subject,
                              cJSON *page) {
    struct graphs *state = report->state;
    cJSON *list = view_array(page, "function_graphs");
    vec_each (graph, &state->graphs) {
        const struct call_function_record *function = graph_find(graph, subject->record);
        if (function && graph->measure->has_chains)
            view_alias(tables_add_function(graph, function, PAGE_NEIGHBOURS, list), "graph",
                       graph->view);
    }
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    struct graphs *state = report->state;
    margins_fill_instruction(&state->margins, function->record->image, listed.address, row);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t line,
                          cJSON *row) {
    struct graphs *state = report->state;
    margins_fill_line(&state->margins, file, line, row);
}

static bool write_pages(struct report *report) {
    struct graphs *state = report->state;
    bool ok = true;
    vec_each (graph, &state->graphs) {
        cJSON *page = view_object(NULL, NULL);
        view_text(page, "title", graph->measure->event);
        view_alias(page, "graph", graph->view);
        tables_add_flame(graph, PAGE_FRAMES, page);
        ok = ok && report_write_page(report, "call_graph/page.html", graph->page, page);
    }
    return ok;
}

static void release(void *graphs) {
    struct graphs *state = graphs;
    vec_each (graph, &state->graphs)
        graph_free(graph);
    vec_free(&state->graphs);
}

const struct topic call_graph_topic = {"call_graph",
                                       weigh,
                                       describe,
                                       describe_function,
                                       describe_instruction,
                                       .line_row = describe_line,
                                       .write = write_pages,
                                       sizeof(struct graphs),
                                       release};
