/* Which of several merged runs covers what. */
#include "pipeline/analysis/run_index.h"
#include "pipeline/base/file.h"
#include "stages/report/html/lists.h"
#include "stages/report/html/site.h"

#include <xxhash.h>

enum {
    RUNS_SHOWN = 200,
    MOST_PLACES = 20,
    MOST_FILE_RUNS = 20,
    MOST_MARGIN_RANGES = 3,
    MOST_IN_TITLE = 3
};
/* A larger set is listed by its numbers alone. */
enum { MOST_NAMED = 100 };

struct shown_run {
    const struct run *is;
    const char *label; /* of its first recording */
    size_t number;
    /* The stretches of lines that it alone hit, and the last of them so far. */
    cJSON *places;
    size_t place_count;
    const struct line_hits_record *first, *last;
    /* In the file whose page is being made. */
    uint64_t lines_hit, lines_alone;
};

/* A set of runs, in words. Many lines share one. */
struct company {
    size_t count, ranges;
    struct text numbers; /* "1-4, 7" */
    struct text names;   /* up to MOST_NAMED */
    const struct file_subject *listed_in;
    size_t row; /* in that file's table, from 1 */
};

/* The topic's state. */
struct shown_runs {
    struct suite suite;
    VEC(struct shown_run) runs;        /* as the suite has them; none if there is nothing to show */
    VEC(struct shown_run *) by_number; /* from 1 */
    struct table companies;            /* by the hash of their sets */
    struct table of_functions;         /* function subject → its company */
    size_t traced, listed;
};

static bool is_member(const struct shown_runs *shown, struct bytes set, size_t rank) {
    return rank < shown->runs.count &&
           run_set_has(set, (size_t)(shown->by_number.items[rank] - shown->runs.items));
}

static void put_in_words(const struct shown_runs *shown, struct bytes set,
                         struct company *company) {
    for (size_t rank = 0; rank < shown->runs.count; rank++) {
        if (!is_member(shown, set, rank))
            continue;
        bool starts = !is_member(shown, set, rank - 1);
        if (starts || !is_member(shown, set, rank + 1)) {
            text_add(&company->numbers, !company->count ? "" : starts ? ", " : "-");
            text_add_decimal(&company->numbers, rank + 1);
        }
        company->ranges += starts;
        if (company->count++ < MOST_NAMED)
            text_format(&company->names, "%s%s", company->names.size ? ", " : "",
                        shown->by_number.items[rank]->is->name);
    }
}

static struct company *company_of(struct shown_runs *shown, struct bytes set) {
    XXH128_hash_t hash = XXH3_128bits(set.data, set.size);
    struct table_entry *entry = table_at(&shown->companies, hash.low64, hash.high64);
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(1, sizeof(struct company));
        put_in_words(shown, set, entry->pointer);
    }
    return entry->pointer;
}

static int compare_runs(const void *left, const void *right) {
    return strverscmp((*(struct shown_run *const *)left)->is->name,
                      (*(struct shown_run *const *)right)->is->name);
}

/* Leaves out the folders that all the paths start with, and a file name that they all share. */
static void choose_labels(struct shown_runs *shown) {
    const char *model = shown->runs.items->label;
    size_t shared = (size_t)(path_basename(model) - model);
    bool is_same_file = true;
    vec_each (run, &shown->runs) {
        while (shared && (model[shared - 1] != '/' || strncmp(model, run->label, shared) != 0))
            shared--;
        is_same_file &= string_equals(path_basename(run->label), path_basename(model));
    }
    vec_each (run, &shown->runs) {
        const char *rest = run->label + shared;
        run->label = is_same_file && strchr(rest, '/') ? path_directory(rest) : rest;
    }
}

static void list_runs(struct shown_runs *shown) {
    vec_each (run, &shown->suite.runs)
        vec_push(&shown->runs, (struct shown_run){run, run->recordings.items[0]->name});
    choose_labels(shown);
    vec_each (run, &shown->runs)
        vec_push(&shown->by_number, run);
    vec_sort(&shown->by_number, compare_runs);
    for (size_t i = 0; i < shown->by_number.count; i++)
        shown->by_number.items[i]->number = i + 1;
}

static void end_place(struct report *report, struct shown_run *run) {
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
    struct shown_runs *shown = report->state;
    profile_each (line, report->profile, line_hits) {
        size_t index = run_set_next(line->members, 0);
        if (index >= shown->runs.count || run_set_next(line->members, index + 1) != NO_RUN)
            continue;
        struct shown_run *run = &shown->runs.items[index];
        if (!run->first || run->last + 1 != line || run->last->file != line->file) {
            end_place(report, run);
            run->first = line;
        }
        run->last = line;
    }
    vec_each (run, &shown->runs)
        end_place(report, run);
}

static void add_names(const struct shown_run *run, cJSON *row) {
    view_number(row, "number", run->number);
    view_text(row, "name", run->is->recordings.items[0]->name);
    view_text(row, "label", run->is->is_named ? run->is->name : run->label);
    view_text(row, "run", run->is->name);
}

/* Returns whether the run covers anything alone. */
static bool add_run(const struct profile *profile, const struct coverage_record *total,
                    struct shown_run *run, cJSON *row) {
    const char *id = run->is->recordings.items[0]->id;
    const struct run_coverage_record *found = profile_find(profile, run_coverage, 1, id);
    struct run_coverage_record own = found ? *found : (struct run_coverage_record){0};
    add_names(run, row);
    view_text(row, "id", id);
    view_number(view_ratio(row, "lines", own.lines_hit, total->lines_total), "alone",
                own.lines_alone);
    view_number(view_ratio(row, "branches", own.branches_hit, total->branches_total), "alone",
                own.branches_alone);
    view_number(view_ratio(row, "instructions", own.instructions_hit, total->instructions_total),
                "alone", own.instructions_alone);
    run->places = view_array(row, "alone_at");
    return own.branches_alone || (total->lines_total ? own.lines_alone : own.instructions_alone);
}

static void note_function(struct shown_runs *shown, const struct function_subject *function,
                          struct bytes set) {
    struct company *company = company_of(shown, set);
    if (!company->count)
        return;
    table_at(&shown->of_functions, table_key(function), 0)->pointer = company;
    view_verbatim(function->is.row, "hit_by", text_string(&company->numbers));
}

static void describe_bare_functions(struct shown_runs *shown, const struct image_subject *image) {
    struct run_index index = {0};
    uint8_t *set = memory_zeroed(1, shown->suite.set_size);
    for (const struct function_subject *function = image->functions; function->record; function++) {
        const struct function_record *record = function->record;
        if (*record->file || !function->is.row || !function->is.coverage->in_scope ||
            !function->is.coverage->executed)
            continue;
        if (!index.sets)
            index = run_index_of(&shown->suite, record->image, FOOTPRINT_CODE);
        memset(set, 0, shown->suite.set_size);
        run_index_gather(&index, record->address, lookup_function_end(image->records, record), set);
        note_function(shown, function, (struct bytes){set, shown->suite.set_size});
    }
    free(set);
    run_index_free(&index);
}

static void describe_functions(struct report *report) {
    struct shown_runs *shown = report->state;
    vec_each (item, &report->catalog.ranked_functions) {
        const struct function_subject *function = (struct function_subject *)*item;
        const struct source_function_record *source = catalog_source_of(&report->catalog, function);
        if (source)
            note_function(shown, function, suite_runs_of_function(&shown->suite, source));
    }
    vec_each (image, &report->catalog.images)
        describe_bare_functions(shown, image);
}

static bool describe(struct report *report) {
    struct shown_runs *shown = report->state;
    const struct profile *profile = report->profile;
    const struct coverage_record *total = profile_find(profile, coverage, 1, LEVEL_TOTAL);
    suite_open(&shown->suite, profile);
    vec_each (run, &shown->suite.runs)
        shown->traced += run->has_trace;
    if (!total || !profile_all(profile, run_coverage).count || shown->traced < 2)
        return true;
    list_runs(shown);
    cJSON *rows = view_array(report->summary, "runs");
    uint64_t redundant = 0;
    vec_each (run, &shown->by_number)
        redundant += !add_run(profile, total, *run, view_object(rows, NULL));
    find_places(report);
    describe_functions(report);
    lists_add(report, rows,
              (struct list){"run_table", "Runs", "runs.html", "runs/list.html", RUNS_SHOWN});
    view_number(report->view, "run_count", shown->runs.count);
    view_number(report->view, "redundant_runs", redundant);
    return true;
}

static void add_company(const struct shown_runs *shown, struct company *company, cJSON *item) {
    view_number(item, "count", company->count);
    view_flag(item, "is_all", company->count == shown->traced);
    view_text(item, "numbers", text_string(&company->numbers));
    if (company->count <= MOST_NAMED)
        view_text(item, "names", text_string(&company->names));
}

static void describe_function(struct report *report, const struct function_subject *function,
                              cJSON *page) {
    const struct shown_runs *shown = report->state;
    const struct table_entry *entry = table_find(
        &shown->of_functions, table_key(function->whole ? function->whole : function), 0);
    if (entry)
        add_company(shown, entry->pointer, view_object(page, "function_runs"));
}

/* Names a few runs on the spot, and leads to the page's table for more. */
static void add_cell(const struct shown_runs *shown, struct company *company, cJSON *row) {
    if (!company->count)
        return;
    cJSON *cell = view_object(row, "hit_by");
    if (company->count == shown->traced) {
        view_flag(cell, "is_all", true);
        return;
    }
    view_flag(cell, "is_alone", company->count == 1);
    view_number(cell, "count", company->count);
    view_number(cell, "set", company->row);
    if (company->ranges <= MOST_MARGIN_RANGES)
        view_text(cell, "numbers", text_string(&company->numbers));
    if (company->count <= MOST_IN_TITLE)
        view_text(cell, "names", text_string(&company->names));
}

static struct company *list_company(struct shown_runs *shown, const struct file_subject *file,
                                    struct bytes set, cJSON *rows) {
    struct company *company = company_of(shown, set);
    if (company->count > 1 && company->count != shown->traced && company->listed_in != file) {
        company->listed_in = file;
        company->row = ++shown->listed;
        cJSON *row = view_object(rows, NULL);
        view_number(row, "set", company->row);
        add_company(shown, company, row);
    }
    return company;
}

static int compare_in_file(const void *left_item, const void *right_item) {
    const struct shown_run *left = *(struct shown_run *const *)left_item,
                           *right = *(struct shown_run *const *)right_item;
    int order = compare_u64(right->lines_alone, left->lines_alone);
    if (!order)
        order = compare_u64(right->lines_hit, left->lines_hit);
    return order ? order : compare_u64(left->number, right->number);
}

static void add_runs_of_file(struct shown_runs *shown, const struct file_subject *file,
                             struct line_hits_slice lines, cJSON *page) {
    VEC(struct shown_run *) seen = {0};
    slice_each (line, lines) {
        bool is_alone = run_set_count(line->members) == 1;
        run_set_each(index, line->members, shown->runs.count) {
            struct shown_run *run = &shown->runs.items[index];
            if (!run->lines_hit++)
                vec_push(&seen, run);
            run->lines_alone += is_alone;
        }
    }
    vec_sort(&seen, compare_in_file);
    cJSON *rows = view_array(page, "file_runs");
    for (size_t i = 0; i < seen.count; i++) {
        struct shown_run *run = seen.items[i];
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

static void describe_file(struct report *report, const struct file_subject *file, cJSON *page) {
    struct shown_runs *shown = report->state;
    if (!shown->runs.count)
        return;
    struct line_hits_slice lines = profile_match(report->profile, line_hits, 1, file->is.name);
    add_runs_of_file(shown, file, lines, page);
    cJSON *sets = view_array(page, "run_sets"), *rows = view_array(page, "runs_by_function");
    shown->listed = 0;
    slice_each (line, lines)
        list_company(shown, file, line->members, sets);
    struct source_functions functions = verdict_functions(report->profile, file->is.name);
    vec_each (function, &functions) {
        struct company *company =
            list_company(shown, file, suite_runs_of_function(&shown->suite, *function), sets);
        if (!company->count)
            continue;
        cJSON *row = view_object(rows, NULL);
        view_text(row, "name", (*function)->name);
        add_cell(shown, company, row);
    }
    vec_free(&functions);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t number,
                          cJSON *row) {
    struct shown_runs *shown = report->state;
    const struct line_record *line = shown->runs.count ? catalog_line_at(file, number) : NULL;
    if (line && line->count)
        add_cell(shown, company_of(shown, suite_runs_of_line(&shown->suite, line)), row);
}

static void release(void *state) {
    struct shown_runs *shown = state;
    for (struct table_entry *entry = NULL; (entry = table_next(&shown->companies, entry));) {
        text_free(&((struct company *)entry->pointer)->numbers);
        text_free(&((struct company *)entry->pointer)->names);
    }
    table_free_pointers(&shown->companies);
    table_free(&shown->of_functions);
    vec_free(&shown->by_number);
    vec_free(&shown->runs);
    suite_free(&shown->suite);
}

const struct topic runs_topic = {"runs",
                                 .describe = describe,
                                 .function_page = describe_function,
                                 .file_page = describe_file,
                                 .line_row = describe_line,
                                 .state_size = sizeof(struct shown_runs),
                                 release};
