/* Where the cycles that the trace counts went. */
#include "pipeline/analysis/cycles.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/topics/hottest.h"

#include <inttypes.h>
#include <math.h>

enum { LISTED_LINES = 100, ADVISED_THRESHOLD = 16 };
/* A function stalls if its instructions take this many times the cycles of the others. */
enum { STALLING_RATIO = 2 };

struct timings {
    struct timing_record total;     /* of all instructions */
    VEC(struct timing_spans) spans; /* by the catalog's images; empty if nothing was timed */
};

static double share_of(const struct timings *timings, uint64_t millicycles) {
    return (double)millicycles / (double)max_u64(timings->total.millicycles, 1);
}

static double per_instruction(uint64_t millicycles, uint64_t timed) {
    return (double)millicycles / CYCLE_PARTS / (double)max_u64(timed, 1);
}

static void weigh(struct report *report) {
    struct timings *timings = report->state;
    if (!cycles_are_placed(report->profile))
        return;
    struct catalog *catalog = &report->catalog;
    vec_each (all, catalog_groups(catalog, RECORD_TIMING, NULL, 0))
        timings->total = *(const struct timing_record *)all->sum;
    vec_each (image, &catalog->images) {
        vec_push(&timings->spans,
                 spans_of_timings(profile_match(report->profile, timing, 1, image->record->image)));
        vec_each (span, &vec_last(&timings->spans)->millicycles) {
            uint64_t instructions = (span->end - span->address) / span->width;
            catalog_mark(image, (struct mark){span->address, span->end,
                                              share_of(timings, span->count * instructions)});
        }
    }
    vec_each (file, catalog_groups(catalog, RECORD_TIMING, NULL, BY_FILE))
        if (file->place.file)
            catalog_file(catalog, file->place.file)->is.weight +=
                share_of(timings, ((const struct timing_record *)file->sum)->millicycles);
}

/* A number that keeps its two decimals, so that a column of them lines up. */
static void add_pace(cJSON *row, const struct timing_record *sum) {
    double pace = per_instruction(sum->millicycles, sum->timed);
    cJSON *node = view_format(row, "cycles_per_instruction", "%.2f", pace);
    node->type = (node->type & ~cJSON_String) | cJSON_Raw;
    node->valuedouble = pace;
}

/* `sum` may be NULL. */
static void add_figures(const struct timings *timings, const struct timing_record *sum,
                        cJSON *row) {
    if (!sum || !sum->timed)
        return;
    view_number(row, "cycles", whole_cycles(sum->millicycles));
    view_real(row, "cycle_share", share_of(timings, sum->millicycles));
    add_pace(row, sum);
}

static const struct timing_record *sum_of(struct report *report, const struct subject *subject) {
    return subject->coverage->executed
               ? catalog_sum_of(&report->catalog, RECORD_TIMING, NULL, subject)
               : NULL;
}

static void describe_rows(struct report *report, const struct ranking *ranking) {
    vec_each (subject, ranking)
        add_figures(report->state, sum_of(report, *subject), (*subject)->row);
}

/* What all other code takes for each instruction; 0 if there is none. */
static double pace_without(const struct timings *timings, const struct timing_record *sum) {
    return per_instruction(timings->total.millicycles - sum->millicycles,
                           timings->total.timed - sum->timed);
}

static const char *pace_evidence(const struct timings *timings, const struct timing_record *sum) {
    const char *own = intern_format("%s, %.2f for each instruction",
                                    wording_count(whole_cycles(sum->millicycles), "cycle"),
                                    per_instruction(sum->millicycles, sum->timed));
    return sum->timed < timings->total.timed
               ? intern_format("%s; other code takes %.2f", own, pace_without(timings, sum))
               : own;
}

static void find_costly_function(struct report *report, const struct function_subject *function) {
    const struct timing_record *sum = sum_of(report, &function->is);
    double share = share_of(report->state, sum->millicycles);
    if (share >= NOTABLE_SHARE)
        vec_push(&report->findings,
                 (struct finding){0.5 + share / 4, "hot-function",
                                  intern_format("%s takes %s of the cycles", function->is.name,
                                                wording_percent(share)),
                                  intern_format("Apart from its callees, it took %s.",
                                                pace_evidence(report->state, sum)),
                                  site_link_to_function(report, function)});
}

/* The one that a count of instructions understates most, unless it is the costliest anyway. */
static void find_stalling_function(struct report *report, const struct hot_functions *functions) {
    const struct timings *timings = report->state;
    const struct hot_function *worst = NULL;
    double most = NOTABLE_SHARE / 2;
    vec_each (function, functions) {
        const struct timing_record *sum = sum_of(report, &function->is->is);
        double excess = share_of(timings, sum->millicycles) -
                        (double)sum->timed / (double)max_u64(timings->total.timed, 1);
        if (excess > most && per_instruction(sum->millicycles, sum->timed) >=
                                 STALLING_RATIO * pace_without(timings, sum)) {
            most = excess;
            worst = function;
        }
    }
    if (!worst || (worst == functions->items && share_of(timings, worst->amount) >= NOTABLE_SHARE))
        return;
    double share = share_of(timings, worst->amount);
    vec_push(&report->findings,
             (struct finding){
                 0.45 + most / 4, "stalling-function",
                 intern_format("%s takes %s of the cycles with %s of the instructions",
                               worst->is->is.name, wording_percent(share),
                               wording_percent(share - most)),
                 intern_format("It took %s. Record with -e arm_spe// to see what it waits for.",
                               pace_evidence(timings, sum_of(report, &worst->is->is))),
                 site_link_to_function(report, worst->is)});
}

static void describe_functions(struct report *report) {
    const struct timings *timings = report->state;
    struct hot_functions functions = {0};
    vec_each (function, &report->catalog.ranked_functions) {
        const struct timing_record *sum = sum_of(report, *function);
        if (sum && sum->timed)
            vec_push(&functions,
                     (struct hot_function){(struct function_subject *)*function, sum->millicycles});
    }
    if (functions.count) {
        hottest_show(report, &functions, timings->total.millicycles, "costliest");
        find_costly_function(report, functions.items->is);
        find_stalling_function(report, &functions);
    }
    vec_free(&functions);
}

static int compare_lines(const void *left_item, const void *right_item) {
    const struct group *left = left_item, *right = right_item;
    int order = compare_u64(((const struct timing_record *)right->sum)->millicycles,
                            ((const struct timing_record *)left->sum)->millicycles);
    order = order ? order : strcmp(left->place.file, right->place.file);
    return order ? order : compare_u64(left->place.line, right->place.line);
}

static void find_costly_line(struct report *report, const struct group *line) {
    double share = share_of(report->state, ((const struct timing_record *)line->sum)->millicycles);
    if (share >= NOTABLE_SHARE)
        vec_push(&report->findings,
                 (struct finding){
                     0.4 + share / 4, "hot-line",
                     intern_format("%s:%" PRIu64 " is the costliest line, with %s of the cycles",
                                   path_basename(line->place.file), line->place.line,
                                   wording_percent(share)),
                     intern_format("It took %s.", pace_evidence(report->state, line->sum)),
                     site_link_to_line(report, line->place.file, line->place.line)});
}

static void describe_lines(struct report *report) {
    VEC(struct group) lines = {0};
    vec_each (line, catalog_groups(&report->catalog, RECORD_TIMING, NULL, BY_LINE))
        if (line->place.file && line->place.line &&
            ((const struct timing_record *)line->sum)->timed)
            vec_push(&lines, *line);
    vec_sort(&lines, compare_lines);
    lines.count = min_u64(lines.count, LISTED_LINES);
    cJSON *list = view_array(report->summary, "costliest_lines");
    vec_each (line, &lines) {
        cJSON *row = view_object(list, NULL);
        view_text(row, "file", line->place.file);
        view_number(row, "line", line->place.line);
        site_add_text(catalog_file(&report->catalog, line->place.file), line->place.line, row,
                      "text");
        view_text(row, "link", site_link_to_line(report, line->place.file, line->place.line));
        add_figures(report->state, line->sum, row);
    }
    if (lines.count)
        find_costly_line(report, lines.items);
    vec_free(&lines);
}

/* How much of the trace has cycles, and how fine they are. */
static void describe_counts(struct report *report) {
    const struct profile *profile = report->profile;
    const struct timing_record *total = &((struct timings *)report->state)->total;
    uint64_t all = profile_counter(profile, COUNTER_CYCLES),
             placed = whole_cycles(total->millicycles),
             after_gaps = profile_counter(profile, COUNTER_CYCLES_AFTER_GAPS),
             instructions = profile_counter(profile, "trace.instructions"),
             untimed = instructions - min_u64(instructions, total->timed),
             threshold = cycles_threshold(profile);
    cJSON *trace = view_shared_object(report->summary, "trace");
    view_number(trace, "cycles", all);
    if (total->timed)
        add_pace(trace, total);
    cJSON *counts = view_object(trace, "cycle_counts");
    view_number(counts, "threshold", threshold);
    view_number(counts, "placed", placed);
    view_number(counts, "after_gaps", after_gaps);
    view_number(counts, "unplaced", all - min_u64(all, placed + after_gaps));
    view_number(counts, "unknown", profile_counter(profile, COUNTER_UNKNOWN_COUNTS));
    view_number(counts, "untimed_instructions", untimed);

    cJSON *view = view_object(report->view, "timing");
    view_share(view, "untimed_share", untimed, instructions);
    if (total->millicycles && threshold)
        view_number(view, "grain",
                    (uint64_t)fmin(
                        ceil((double)threshold / per_instruction(total->millicycles, total->timed)),
                        UINT32_MAX));
    if (threshold > ADVISED_THRESHOLD)
        view_number(view, "advised", ADVISED_THRESHOLD);
}

static bool describe(struct report *report) {
    if (!facts_have_trace(report->profile) || !cycles_are_counted(report->profile))
        return true;
    describe_counts(report);
    if (!cycles_are_placed(report->profile))
        return true;
    view_flag(report->view, "has_cycles", true);
    describe_rows(report, &report->catalog.ranked_images);
    describe_rows(report, &report->catalog.ranked_files);
    describe_rows(report, &report->catalog.function_rows);
    describe_functions(report);
    describe_lines(report);
    return true;
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    const struct timings *timings = report->state;
    if (!timings->spans.count)
        return;
    const struct timing_spans *spans =
        &timings->spans.items[function->image - report->catalog.images.items];
    struct timing_record sum = {.millicycles = spans_count_at(&spans->millicycles, listed.address),
                                .timed = spans_count_at(&spans->timed, listed.address)};
    add_figures(timings, &sum, row);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t line,
                          cJSON *row) {
    if (cycles_are_placed(report->profile))
        add_figures(report->state,
                    catalog_sum_of_line(&report->catalog, RECORD_TIMING, NULL, file, line), row);
}

static void release(void *state) {
    struct timings *timings = state;
    vec_each (spans, &timings->spans)
        timing_spans_free(spans);
    vec_free(&timings->spans);
}

const struct topic cycles_topic = {"cycles",
                                   weigh,
                                   describe,
                                   .instruction_row = describe_instruction,
                                   .line_row = describe_line,
                                   .state_size = sizeof(struct timings),
                                   release};
