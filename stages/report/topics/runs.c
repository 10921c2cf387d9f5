/* Which of several merged recordings covers what. */
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"

#include <inttypes.h>

enum { MOST_PLACES = 20, MOST_FILE_RUNS = 20, MOST_NUMBER_RANGES = 3, MOST_NAMED = 3 };

struct run {
    const struct recording_record *recording;
    const char *label;
    size_t number;
    size_t index; /* of its bit in a LINE_RUNS record */
    /* The stretches of lines that it alone hit, and the last of them so far. */
    cJSON *places;
    size_t place_count;
    const struct line_runs_record *first, *last;
    /* In the file whose page is being made. */
    uint64_t lines_hit, lines_alone;
};

/* The topic's state. By name, and numbered from 1 in that order. */
struct runs {
    struct run *items;
    size_t count, capacity;
    VEC(struct run *) by_index;
    size_t traced;
};

static bool is_member(const struct line_runs_record *line, const struct run *run) {
    return run->index / 8 < line->members.size &&
           line->members.data[run->index / 8] >> run->index % 8 & 1;
}

/* The first of the line's runs whose index is at least `index`, or NULL. */
static struct run *next_member(const struct runs *runs, const struct line_runs_record *line,
                               size_t index) {
    for (; index < min_u64(runs->count, line->members.size * 8); index++) {
        unsigned bits = (unsigned)line->members.data[index / 8] >> index % 8;
        if (bits & 1)
            return runs->by_index.items[index];
        if (!bits)
            index |= 7;
    }
    return NULL;
}

static int compare_runs(const void *left_item, const void *right_item) {
    const struct run *left = left_item, *right = right_item;
    int order = strverscmp(left->recording->name, right->recording->name);
    return order ? order : compare_u64(left->index, right->index);
}

/* Leaves out the folders that all the names start with, and a file name that they all share. */
static void choose_labels(struct runs *runs) {
    const char *model = runs->items->recording->name;
    size_t shared = (size_t)(path_basename(model) - model);
    bool is_same_file = true;
    vec_each (run, runs) {
        const char *name = run->recording->name;
        while (shared && (model[shared - 1] != '/' || strncmp(model, name, shared) != 0))
            shared--;
        is_same_file &= string_equals(path_basename(name), path_basename(model));
    }
    vec_each (run, runs) {
        const char *rest = run->recording->name + shared;
        run->label = is_same_file && strchr(rest, '/') ? path_directory(rest) : rest;
    }
}

static void list_runs(struct runs *runs, const struct profile *profile) {
    profile_each (recording, profile, recording) {
        vec_push(runs, (struct run){recording, .index = runs->count});
        vec_push(&runs->by_index, NULL);
    }
    vec_sort(runs, compare_runs);
    vec_each (run, runs) {
        runs->by_index.items[run->index] = run;
        run->number = (size_t)(run - runs->items) + 1;
    }
    choose_labels(runs);
}

static void end_place(struct report *report, struct run *run) {
    if (!run->first || run->place_count++ >= MOST_PLACES)
        return;
    cJSON *place = view_object(run->places, NULL);
    view_text(place, "file", run->first->file);
    view_number(place, "line", run->first->line);
    if (run->last != run->first)
        view_number(place, "last_line", run->last->line);
    view_text(place, "link", site_link_to_line(report, run->first->file, run->first->line));
}

static void find_places(struct report *report) {
    struct runs *runs = report->state;
    profile_each (line, report->profile, line_runs) {
        struct run *run = line->runs == 1 ? next_member(runs, line, 0) : NULL;
        if (!run)
            continue;
        if (!run->first || run->last + 1 != line || run->last->file != line->file) {
            end_place(report, run);
            run->first = line;
        }
        run->last = line;
    }
    vec_each (run, runs)
        end_place(report, run);
}

static void add_names(const struct run *run, cJSON *row) {
    view_number(row, "number", run->number);
    view_text(row, "name", run->recording->name);
    view_text(row, "label", run->label);
}

static bool has_trace(const struct profile *profile, const struct recording_record *recording) {
    struct event_slice events = profile_match(profile, event, 1, recording->id);
    slice_each (event, events)
        if (event->source == SOURCE_ETM)
            return true;
    return false;
}

static bool describe(struct report *report) {
    struct runs *runs = report->state;
    const struct profile *profile = report->profile;
    const struct coverage_record *total = profile_find(profile, coverage, 1, LEVEL_TOTAL);
    profile_each (recording, profile, recording)
        runs->traced += has_trace(profile, recording);
    if (!total || !profile_all(profile, run_coverage).count || runs->traced < 2)
        return true;
    list_runs(runs, profile);
    cJSON *rows = view_array(report->summary, "runs");
    uint64_t redundant = 0;
    vec_each (run, runs) {
        const struct run_coverage_record *found =
            profile_find(profile, run_coverage, 1, run->recording->id);
        struct run_coverage_record figures = found ? *found : (struct run_coverage_record){0};
        cJSON *row = view_object(rows, NULL);
        add_names(run, row);
        view_text(row, "id", run->recording->id);
        view_number(view_ratio(row, "lines", figures.lines_hit, total->lines_total), "alone",
                    figures.lines_alone);
        view_number(
            view_ratio(row, "instructions", figures.instructions_hit, total->instructions_total),
            "alone", figures.instructions_alone);
        run->places = view_array(row, "alone_at");
        redundant += !figures.lines_alone && !figures.instructions_alone;
    }
    find_places(report);
    view_number(report->view, "run_count", runs->count);
    view_number(report->view, "redundant_runs", redundant);
    return true;
}

static int compare_in_file(const void *left_item, const void *right_item) {
    const struct run *left = *(struct run *const *)left_item,
                     *right = *(struct run *const *)right_item;
    int order = compare_u64(right->lines_alone, left->lines_alone);
    if (!order)
        order = compare_u64(right->lines_hit, left->lines_hit);
    return order ? order : compare_u64(left->number, right->number);
}

static void describe_file(struct report *report, const struct file_subject *file, cJSON *page) {
    struct runs *runs = report->state;
    if (!runs->count)
        return;
    VEC(struct run *) seen = {0};
    struct line_runs_slice lines = profile_match(report->profile, line_runs, 1, file->is.name);
    slice_each (line, lines) {
        for (struct run *run = next_member(runs, line, 0); run;
             run = next_member(runs, line, run->index + 1)) {
            if (!run->lines_hit++)
                vec_push(&seen, run);
            run->lines_alone += line->runs == 1;
        }
    }
    vec_sort(&seen, compare_in_file);
    cJSON *rows = view_array(page, "file_runs");
    for (size_t i = 0; i < seen.count; i++) {
        struct run *run = seen.items[i];
        if (i < MOST_FILE_RUNS) {
            cJSON *row = view_object(rows, NULL);
            add_names(run, row);
            view_number(view_ratio(row, "lines", run->lines_hit, file->is.coverage->lines_total),
                        "alone", run->lines_alone);
        }
        run->lines_hit = run->lines_alone = 0;
    }
    view_number(page, "other_file_runs", seen.count - min_u64(seen.count, MOST_FILE_RUNS));
    vec_free(&seen);
}

/* "1–4, 7, 9 +25", and the first few by name. */
static void add_members(const struct runs *runs, const struct line_runs_record *line, cJSON *cell) {
    struct text numbers = {0}, names = {0};
    size_t ranges = 0, shown = 0;
    for (const struct run *run = runs->items; run <= vec_last(runs) && shown < line->runs; run++) {
        if (!is_member(line, run))
            continue;
        bool starts = run == runs->items || !is_member(line, run - 1),
             ends = run == vec_last(runs) || !is_member(line, run + 1);
        if (starts && ranges++ == MOST_NUMBER_RANGES)
            break;
        if (starts || ends)
            text_format(&numbers, "%s%zu", !shown ? "" : starts ? ", " : "–", run->number);
        if (shown++ < MOST_NAMED)
            text_format(&names, "%s%s", names.size ? ", " : "", run->label);
    }
    view_text(cell, "numbers", text_string(&numbers));
    view_number(cell, "others", line->runs - shown);
    view_format(cell, "names", "%s%s", text_string(&names), line->runs > MOST_NAMED ? ", …" : "");
    text_free(&numbers);
    text_free(&names);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t number,
                          cJSON *row) {
    struct runs *runs = report->state;
    const struct line_runs_record *line =
        runs->count ? profile_find(report->profile, line_runs, 2, file->is.name, number) : NULL;
    if (!line || !line->runs)
        return;
    cJSON *cell = view_object(row, "hit_by");
    if (line->runs == runs->traced) {
        view_flag(cell, "is_all", true);
        return;
    }
    view_flag(cell, "is_alone", line->runs == 1);
    add_members(runs, line, cell);
}

static void release(void *state) {
    struct runs *runs = state;
    vec_free(&runs->by_index);
    vec_free(runs);
}

const struct topic runs_topic = {"runs",
                                 .describe = describe,
                                 .file_page = describe_file,
                                 .line_row = describe_line,
                                 .state_size = sizeof(struct runs),
                                 release};
