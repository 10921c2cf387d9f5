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

/* One kind of core's share of an event. */
struct core_graph {
    const struct measure_part_record *part;
    struct measure_record measure;
    struct graph graph;
};

struct graphs {
    VEC(struct graph) graphs;
    VEC(struct core_graph *) cores;
    VEC(struct graph *) shown; /* `graphs` in the order of the pages */
    struct margins margins;
};

static void add_core_graphs(struct graphs *state, const struct graph *whole, size_t number) {
    struct measure_part_slice parts =
        profile_match(whole->report->profile, measure_part, 1, whole->measure->event);
    slice_each (part, parts) {
        if (!part->samples || part->samples == whole->measure->samples || !*part->core)
            continue;
        struct core_graph *core = memory_copy(
            &(struct core_graph){part, measure_of_part(whole->measure, part)}, sizeof *core);
        graph_init(&core->graph, whole->report, &core->measure,
                   intern_format("call_graphs/event-%zu-%td.html", number, part - parts.items + 1));
        vec_push(&state->cores, core);
    }
}

static bool counts_switches(const struct measure_record *measure) {
    const char *name = measure_plain_name(measure->event);
    return string_equals(name, "sched:sched_switch") || string_equals(name, "context-switches") ||
           string_equals(name, "cs");
}

/* Cycles say more than instructions, and how long threads waited more than how often. */
static void order_graphs(struct graphs *state) {
    for (int turn = 0; turn < 3; turn++)
        vec_each (graph, &state->graphs)
            if (turn == (measure_is_traced_cycles(graph->measure) ? 0
                         : counts_switches(graph->measure)        ? 2
                                                                  : 1))
                vec_push(&state->shown, graph);
}

static void weigh(struct report *report) {
    struct graphs *state = report->state;
    struct measure_list measures = measures_ranked(report->profile);
    vec_each (measure, &measures) {
        vec_push(&state->graphs, (struct graph){0});
        graph_init(vec_last(&state->graphs), report, *measure,
                   intern_format("call_graphs/event-%zu.html", state->graphs.count));
        add_core_graphs(state, vec_last(&state->graphs), state->graphs.count);
    }
    vec_free(&measures);
    order_graphs(state);
    vec_each (graph, &state->shown)
        if ((*graph)->measure->kind != MEASURE_TRACE)
            margins_add(&state->margins, *graph);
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
            profile_add(&all, measure, part->part, .samples = part->samples,
                        .period = part->period);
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

static void describe_graph(struct graph *graph, cJSON *summary) {
    const struct measure_record *measure = graph->measure;
    cJSON *view = graph->view = view_object(NULL, NULL);
    graph->summary = summary;
    view_text(summary, "event", measure->event);
    view_verbatim(summary, "unit", measure_sample_unit(measure));
    graph_add_amount(graph, measure->samples, measure->period, summary);
    view_flag(summary, "has_chains", measure->has_chains);
    view_text(summary, "page", graph->page);
    tables_add_functions(graph, summary);
    threads_add_table(graph, summary);
    tables_add_stacks(graph, summary);
    details_add(graph, summary);
    for (const cJSON *member = summary->child; member; member = member->next)
        view_alias(view, member->string, member);
    bool is_off_cpu = measure->kind == MEASURE_OFF_CPU;
    view_flag(view, "is_trace", measure->kind == MEASURE_TRACE);
    view_flag(view, "is_traced_cycles", measure_is_traced_cycles(measure));
    view_flag(view, "is_off_cpu", is_off_cpu);
    view_flag(view, "is_bound", string_equals(measure->event, OFF_CPU_BOUND_EVENT));
    view_flag(view, "has_joined_waits",
              is_off_cpu && profile_find(graph->report->profile, measure_part, 1, measure->event));
    view_flag(view, "goes_by_stack", graph_goes_by_stack(graph));
    view_flag(view, "mostly_unnamed",
              graph_function(graph, 0)->kind == FRAME_UNNAMED && !graph_goes_by_stack(graph));
    view_flag(view, "is_weighted",
              measure->samples != measure->period && !measure_is_time(measure));
}

static void describe_cores(const struct graphs *state, const struct graph *whole) {
    cJSON *summaries = NULL, *views = view_array(whole->view, "cores");
    vec_each (item, &state->cores) {
        struct core_graph *core = *item;
        if (core->part->event != whole->measure->event)
            continue;
        summaries = summaries ? summaries : view_array(whole->summary, "cores");
        describe_graph(&core->graph, view_object(summaries, NULL));
        for (cJSON *const *place = (cJSON *const[]){core->graph.summary, core->graph.view, NULL};
             *place; place++) {
            view_text(*place, "core", core->part->core);
            view_share(*place, "share_of_event", core->part->period, whole->measure->period);
        }
        view_alias(views, NULL, core->graph.view);
    }
}

static void find_hot_function(const struct graph *graph, bool is_first) {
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
    const char *link = graph_code_link(graph->report, function);
    vec_push(&graph->report->findings,
             (struct finding){is_first ? 0.5 + share / 4 : 0.45 + share / 20, "hot-function",
                              intern_format("%s takes %s of %s", function->name,
                                            wording_percent(share), graph->measure->event),
                              evidence, link ? link : intern_format("%s#f0", graph->page)});
}

static const char *choose_a_program(const struct graph *graph) {
    const struct thread_sample_record *busiest = threads_busiest_process(graph);
    return busiest ? intern_format("Add --pid %" PRIu64
                                   " for the shares within %s, the busiest process.",
                                   busiest->pid, busiest->comm)
                   : "Choose a program with --comm or --pid to see its own shares.";
}

static void find_idle_time(const struct graph *graph) {
    slice_each (thread, graph->functions) {
        double share = (double)thread->period / (double)max_u64(graph->measure->period, 1);
        if (thread->kind == FRAME_THREAD && string_equals(thread->name, "swapper") &&
            share >= NOTABLE_SHARE)
            vec_push(&graph->report->findings,
                     (struct finding){0.55 + share / 4, "idle",
                                      intern_format("The idle task, swapper, has %s of %s",
                                                    wording_percent(share), graph->measure->event),
                                      choose_a_program(graph),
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
    if (share < NOTABLE_SHARE)
        return;
    struct text path = {0};
    for (size_t i = 0; i < stack->frame_count; i++)
        text_format(&path, "%s%s", path.size ? " › " : "", stack->frames[i]->name);
    const char *thread = *stack->thread ? stack->thread : "a thread",
               *percent = wording_percent(share), *link = intern_format("%s#stacks", graph->page);
    if (graph->measure->kind == MEASURE_OFF_CPU)
        vec_push(
            &graph->report->findings,
            (struct finding){
                0.4 + share / 4, "long-wait",
                intern_format(
                    "%s waited %s%s in %s", thread,
                    string_equals(graph->measure->event, OFF_CPU_BOUND_EVENT) ? "up to " : "",
                    graph_duration(stack->period),
                    stack->frame_count ? stack->frames[stack->frame_count - 1]->name : "one place"),
                intern_format("That is %s of the time off the CPU, in %s. The stack ends in %s.",
                              percent, wording_count(stack->samples, "wait"), text_string(&path)),
                link});
    else
        vec_push(&graph->report->findings,
                 (struct finding){0.4 + share / 4, "heavy-stack",
                                  intern_format("One stack of %s has %s of %s", thread, percent,
                                                graph->measure->event),
                                  intern_format("It ends in %s.", text_string(&path)), link});
    text_free(&path);
}

static void add_findings(const struct margins *margins) {
    bool has_waits = false;
    for (size_t i = 0; i < margins->count; i++) {
        const struct graph *graph = margins->graphs[i];
        if (has_waits && counts_switches(graph->measure))
            continue;
        if (graph_goes_by_stack(graph))
            find_heavy_stack(graph);
        else
            find_hot_function(graph, i == 0);
        has_waits |= graph->measure->kind == MEASURE_OFF_CPU;
    }
    if (margins->count && !graph_goes_by_stack(margins->graphs[0]))
        find_idle_time(margins->graphs[0]);
}

static bool describe(struct report *report) {
    struct graphs *state = report->state;
    describe_events(report);
    if (!state->graphs.count)
        return true;
    cJSON *summaries = view_array(report->summary, "call_graphs"),
          *views = view_array(report->view, "graphs");
    vec_each (graph, &state->graphs) {
        describe_graph(graph, view_object(summaries, NULL));
        describe_cores(state, graph);
    }
    bool has_plot = false;
    for (size_t i = 0; i < state->shown.count; i++) {
        struct graph *graph = state->shown.items[i];
        view_number(graph->view, "number", i + 1);
        if (i < INDEX_GRAPHS)
            tables_add_flame(graph, INDEX_FRAMES, view_object(graph->view, "on_index"));
        has_plot = has_plot || threads_plot(graph);
        view_alias(views, NULL, graph->view);
    }
    margins_describe(&state->margins, report);
    add_findings(&state->margins);
    if (state->margins.count) {
        view_flag(state->margins.graphs[0]->view, "is_on_first_screen", true);
        view_alias(report->view, "first_sampled", state->margins.graphs[0]->view);
    }
    return true;
}

static void add_function_cores(const struct graphs *state, const struct graph *whole,
                               const struct function_record *record, cJSON *item) {
    cJSON *list = view_array(item, "cores");
    uint64_t period = graph_find(whole, record)->period;
    vec_each (core, &state->cores) {
        const struct call_function_record *function = graph_find(&(*core)->graph, record);
        if (!function || (*core)->part->event != whole->measure->event)
            continue;
        cJSON *row = view_object(list, NULL);
        view_text(row, "core", (*core)->part->core);
        view_share(row, "share", function->period, period);
    }
}

static void describe_function(struct report *report, const struct function_subject *subject,
                              cJSON *page) {
    struct graphs *state = report->state;
    cJSON *list = view_array(page, "function_graphs");
    vec_each (shown, &state->shown) {
        const struct graph *graph = *shown;
        const struct call_function_record *function = graph_find(graph, subject->record);
        if (!function || !graph->measure->has_chains)
            continue;
        cJSON *item = tables_add_function(graph, function, PAGE_NEIGHBOURS, list);
        view_alias(item, "graph", graph->view);
        add_function_cores(state, graph, subject->record, item);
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

static bool write_page(const struct graph *graph) {
    cJSON *page = view_object(NULL, NULL);
    view_text(page, "title", graph->measure->event);
    view_alias(page, "graph", graph->view);
    tables_add_flame(graph, PAGE_FRAMES, page);
    return report_write_page(graph->report, "call_graph/page.html", graph->page, page);
}

static bool write_pages(struct report *report) {
    struct graphs *state = report->state;
    bool ok = true;
    vec_each (graph, &state->graphs)
        ok = ok && write_page(graph);
    vec_each (core, &state->cores)
        ok = ok && write_page(&(*core)->graph);
    return ok;
}

static void release(void *graphs) {
    struct graphs *state = graphs;
    vec_each (graph, &state->graphs)
        graph_free(graph);
    vec_each (core, &state->cores) {
        graph_free(&(*core)->graph);
        free(*core);
    }
    vec_free(&state->graphs);
    vec_free(&state->cores);
    vec_free(&state->shown);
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
