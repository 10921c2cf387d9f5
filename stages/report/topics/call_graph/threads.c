/* Samples by thread: a table, and a plot over time. */
#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"
#include "stages/report/topics/call_graph/tables.h"
#include "stages/report/topics/time_axis.h"

#include <inttypes.h>

enum { MOST_LANES = 8, SAMPLES_PER_COLUMN = 4, FEWEST_COLUMNS = 16 };

struct sampled_thread {
    uint64_t pid, tid;
    const char *comm;
    uint64_t samples, period;
    const struct call_function_record *hottest;
    uint64_t hottest_period;
};

/* A thread that was renamed counts once for each name. */
struct sampled_threads {
    VEC(struct sampled_thread) all;
    struct table numbers; /* from 1 */
};

static size_t add_to_thread(struct sampled_threads *threads, struct sampled_thread more) {
    struct table_entry *entry =
        table_at(&threads->numbers, more.pid << 32 | (uint32_t)more.tid, table_key(more.comm));
    if (!entry->number) {
        vec_push(&threads->all, (struct sampled_thread){more.pid, more.tid, more.comm});
        entry->number = threads->all.count;
    }
    threads->all.items[entry->number - 1].samples += more.samples;
    threads->all.items[entry->number - 1].period += more.period;
    return entry->number - 1;
}

static int compare_threads(const void *left_item, const void *right_item) {
    const struct sampled_thread *left = left_item, *right = right_item;
    int order = compare_u64(right->period, left->period);
    order = order ? order : compare_u64(left->tid, right->tid);
    order = order ? order : compare_u64(left->pid, right->pid);
    return order ? order : strcmp(left->comm, right->comm);
}

static void free_threads(struct sampled_threads *threads) {
    vec_free(&threads->all);
    table_free(&threads->numbers);
}

static const struct call_function_record *function_at(const struct graph *graph,
                                                      const struct thread_sample_record *sample) {
    const struct function_subject *function =
        catalog_function_at(catalog_image(&graph->report->catalog, sample->image), sample->address);
    return function ? graph_find(graph, function->record) : NULL;
}

static void add_row(const struct graph *graph, const struct sampled_thread *thread, cJSON *row) {
    view_text(row, "name", thread->comm);
    if (thread->pid != NO_ID)
        view_number(row, "pid", thread->pid);
    if (thread->tid != NO_ID)
        view_number(row, "tid", thread->tid);
    graph_add_amount(graph, thread->samples, thread->period, row);
    if (!thread->hottest)
        return;
    cJSON *hottest = view_object(row, "hottest");
    view_text(hottest, "name", thread->hottest->name);
    view_text(hottest, "page", graph_code_link(graph->report, thread->hottest));
    view_share(hottest, "share", thread->hottest_period, thread->period);
}

void threads_add_table(const struct graph *graph, cJSON *parent) {
    struct sampled_threads threads = {0};
    struct table periods = {0}; /* by thread and function */
    uint64_t samples = 0;
    struct thread_sample_slice all =
        profile_match(graph->report->profile, thread_sample, 1, graph->measure->event);
    slice_each (sample, all) {
        size_t index =
            add_to_thread(&threads, (struct sampled_thread){sample->pid, sample->tid, sample->comm,
                                                            sample->samples, sample->period});
        struct sampled_thread *thread = &threads.all.items[index];
        samples += sample->samples;
        const struct call_function_record *function =
            graph_goes_by_stack(graph) ? NULL : function_at(graph, sample);
        uint64_t period =
            function ? table_at(&periods, index, function->index)->number += sample->period : 0;
        if (period > thread->hottest_period) {
            thread->hottest = function;
            thread->hottest_period = period;
        }
    }
    /* An older profile among those merged knows only the names. */
    if (samples == graph->measure->samples) {
        vec_sort(&threads.all, compare_threads);
        cJSON *rows = view_array(parent, "by_thread");
        vec_each (thread, &threads.all)
            add_row(graph, thread, view_object(rows, NULL));
        view_flag(graph->view, "has_several_threads", threads.all.count > 1);
        view_flag(graph->view, "has_hottest", periods.count);
    }
    size_t names = 0;
    slice_each (function, graph->functions)
        names += function->kind == FRAME_THREAD;
    view_flag(graph->view, "shows_names",
              samples != graph->measure->samples || threads.all.count > names);
    table_free(&periods);
    free_threads(&threads);
}

const struct thread_sample_record *threads_busiest_process(const struct graph *graph) {
    struct table periods = {0};
    const struct thread_sample_record *busiest = NULL;
    uint64_t most = 0;
    struct thread_sample_slice all =
        profile_match(graph->report->profile, thread_sample, 1, graph->measure->event);
    slice_each (sample, all) {
        if (!sample->pid || sample->pid == NO_ID)
            continue;
        uint64_t period = table_at(&periods, sample->pid, 0)->number += sample->period;
        busiest = period > most ? sample : busiest;
        most = max_u64(most, period);
    }
    table_free(&periods);
    return busiest;
}

/* Recordings share no clock, so the plot shows the one with the most samples. */
static struct sample_moment_slice busiest_recording(const struct graph *graph) {
    const struct profile *profile = graph->report->profile;
    struct sample_moment_slice chosen = {0};
    uint64_t most = 0;
    profile_each (recording, profile, recording) {
        struct sample_moment_slice moments =
            profile_match(profile, sample_moment, 2, graph->measure->event, recording->id);
        uint64_t samples = 0;
        slice_each (moment, moments)
            samples += moment->samples;
        chosen = samples > most ? moments : chosen;
        most = max_u64(most, samples);
    }
    return chosen;
}

struct lane {
    const char *name;
    uint64_t periods[MOST_COLUMNS], total;
};

/* The first lane has all threads, and after the busiest comes one for the rest. */
static size_t fill_lanes(struct sample_moment_slice moments, const struct time_axis *axis,
                         struct lane lanes[MOST_LANES + 2]) {
    struct sampled_threads threads = {0};
    slice_each (moment, moments)
        add_to_thread(&threads, (struct sampled_thread){moment->pid, moment->tid, moment->comm,
                                                        .period = moment->period});
    vec_sort(&threads.all, compare_threads);
    const struct sampled_thread *busiest = threads.all.items;
    size_t count = threads.all.count, named = min_u64(count, MOST_LANES);
    slice_each (moment, moments) {
        size_t own = 0, column = time_axis_column(axis, moment->time);
        while (own < named && (busiest[own].tid != moment->tid || busiest[own].pid != moment->pid ||
                               busiest[own].comm != moment->comm))
            own++;
        lanes[0].periods[column] += moment->period;
        lanes[0].total += moment->period;
        lanes[own + 1].periods[column] += moment->period;
        lanes[own + 1].total += moment->period;
    }
    for (size_t i = 0; i < named; i++)
        lanes[i + 1].name = intern_format("%s %" PRId32, busiest[i].comm, (int32_t)busiest[i].tid);
    lanes[0].name = count > 1 ? "all threads" : lanes[1].name;
    lanes[named + 1].name = intern_format("%zu more", count - named);
    free_threads(&threads);
    return count == 1 ? 1 : 1 + named + (count > named);
}

static uint64_t peak_of(const struct lane *lanes, size_t count) {
    uint64_t peak = 1;
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < MOST_COLUMNS; column++)
            peak = max_u64(peak, lanes[i].periods[column]);
    return peak;
}

bool threads_plot(const struct graph *graph) {
    struct report *report = graph->report;
    struct sample_moment_slice moments = busiest_recording(graph);
    if (!moments.count || moments.items->time == vec_last(&moments)->time)
        return false;
    uint64_t shift = 0, samples = 0;
    slice_each (moment, moments) {
        shift = max_u64(shift, moment->time_shift);
        samples += moment->samples;
    }
    /* A column that is narrower than the time between samples would show gaps that are none. */
    uint64_t first = moments.items->time, last = vec_last(&moments)->time;
    while (shift < 63 &&
           (last - first) >> shift > max_u64(samples / SAMPLES_PER_COLUMN, FEWEST_COLUMNS))
        shift++;
    struct time_axis axis = time_axis_over(moments.items->recording, first, last, shift);
    struct lane lanes[MOST_LANES + 2] = {0};
    size_t count = fill_lanes(moments, &axis, lanes);
    cJSON *plot = plots_add(&report->plots, "samples-over-time", "call_graph/over_time.gp"),
          *names = view_array(plot, "lanes"), *bars = view_array(plot, "bars");
    for (size_t i = 0; i < count; i++) {
        cJSON *lane = view_object(names, NULL);
        plots_label(&report->plots, lane, "name", lanes[i].name, LONGEST_LABEL);
        view_share(lane, "share", lanes[i].total, lanes[0].total);
        uint64_t peak = i ? peak_of(lanes + 1, count - 1) : peak_of(lanes, 1);
        for (size_t column = 0; column < axis.columns; column++) {
            if (!lanes[i].periods[column])
                continue;
            cJSON *bar = view_object(bars, NULL);
            view_number(bar, "lane", i);
            view_number(bar, "column", column);
            view_share(bar, "height", lanes[i].periods[column], peak);
        }
    }
    view_number(plot, "count", count);
    view_text(time_axis_describe(report, &axis, plot, "sample_timeline"), "event",
              graph->measure->event);
    return true;
}
