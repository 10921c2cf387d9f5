/* How long each call and each exception took, and the slowest. */
#include "pipeline/analysis/cycles.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/exports/call_words.h"
#include "stages/report/html/lists.h"
#include "stages/report/html/site.h"
#include "stages/report/topics/calls/histogram.h"

enum { TIMED_KEYS = 5, ROWS_SHOWN = 30, SLOW_CALLS_SHOWN = 20, CALLERS_SHOWN = 6 };
/* A slow call is a finding if it is one of this many, and this many times as long as the median. */
enum { NOTABLE_CALLS = 100, NOTABLE_RATIO = 10 };

/* `record` is a duration or a slow call. */
#define match_timed(profile, type, record)                                                         \
    profile_match(profile, type, TIMED_KEYS, (record)->exception, (record)->system_call,           \
                  (record)->image, (record)->address, (record)->unit)

struct ranked {
    uint64_t unit, weight;
    struct histogram histogram;
    const struct slow_call_record *call; /* its slowest, or the outlier; may be NULL */
};

struct ranking_by_time {
    struct ranked *items;
    size_t count, capacity;
};

static int compare_ranked(const void *left_item, const void *right_item) {
    const struct ranked *left = left_item, *right = right_item;
    int order = compare_u64(left->unit, right->unit);
    order = order ? order : compare_u64(right->weight, left->weight);
    order = order ? order
                  : compare_u64(table_key(left->histogram.buckets.items),
                                table_key(right->histogram.buckets.items));
    return order ? order : compare_u64(table_key(left->call), table_key(right->call));
}

static struct ranked ranked_from(const struct profile *profile,
                                 const struct duration_record *first) {
    struct ranked ranked = {first->unit,
                            .histogram = histogram_of(match_timed(profile, duration, first))};
    ranked.weight = ranked.histogram.total;
    struct slow_call_slice calls = match_timed(profile, slow_call, first);
    slice_each (call, calls)
        if (!ranked.call || call->duration > ranked.call->duration)
            ranked.call = call;
    return ranked;
}

static const char *name_of(const struct report *report, const struct duration_record *timed) {
    const char *function =
        call_words_frame(report->profile, FRAME_CODE, timed->image, timed->address);
    if (!*timed->exception)
        return function;
    if (*timed->system_call)
        return intern_format("%s %s", timed->exception, timed->system_call);
    return *timed->image ? intern_format("%s in %s", timed->exception, function) : timed->exception;
}

static void describe_timed(struct report *report, const struct duration_record *timed,
                           cJSON *item) {
    view_text(item, "name", name_of(report, timed));
    view_text(item, "exception", timed->exception);
    view_text(item, "system_call", timed->system_call);
    const struct image_subject *image = catalog_image(&report->catalog, timed->image);
    const struct function_subject *function = catalog_function_at(image, timed->address);
    if (!function)
        return;
    view_text(item, "image", image->is.name);
    view_address(item, "address", timed->address);
    view_text(item, "page", function->is.page);
}

static void describe_call(const struct report *report, const struct slow_call_record *call,
                          cJSON *item) {
    view_number(item, "duration", call->duration);
    if (call->tid != NO_ID)
        view_number(item, "tid", call->tid);
    view_text(item, "comm", call->comm);
    if (call->cpu != NO_ID)
        view_number(item, "cpu", call->cpu);
    if (call->time || call->ticks)
        view_number(item, call->time ? "time" : "ticks", call->time ? call->time : call->ticks);
    struct text text = {0};
    call_words_add_moment(&text, call->time, call->ticks);
    view_text(item, "when", text_string(&text));
    text.size = 0;
    struct trail_slice trail =
        profile_match(report->profile, trail, 3, call->recording, TRAIL_SLOW_CALL, call->number);
    cJSON *path = trail.count ? view_array(item, "path") : NULL;
    for (size_t i = 0; i < trail.count; i++) {
        const struct trail_record *frame = &trail.items[i];
        const char *name =
            call_words_frame(report->profile, frame->kind, frame->name, frame->address);
        view_text(path, NULL, name);
        if (i + CALLERS_SHOWN >= trail.count)
            text_format(&text, "%s%s", text.size ? " › " : i ? "… › " : "", name);
    }
    view_text(item, "callers", text_string(&text));
    text_free(&text);
}

static void describe_row(struct report *report, const struct ranked *ranked, cJSON *item) {
    describe_timed(report, ranked->histogram.buckets.items, item);
    histogram_describe(&ranked->histogram, item);
    if (ranked->call)
        describe_call(report, ranked->call, view_object(item, "slowest"));
}

static void show_row(const struct ranked *ranked, const cJSON *item, cJSON *rows) {
    cJSON *view = view_object(rows, NULL);
    view_alias(view, "row", item);
    histogram_draw(&ranked->histogram, view);
}

static void describe_table(struct report *report, bool of_exceptions, cJSON *summary, cJSON *view) {
    struct ranking_by_time all = {0};
    struct duration_slice buckets = profile_all(report->profile, duration);
    for (size_t i = 0; i < buckets.count;) {
        struct ranked ranked = ranked_from(report->profile, &buckets.items[i]);
        if (of_exceptions == (*buckets.items[i].exception != 0))
            vec_push(&all, ranked);
        i += ranked.histogram.buckets.count;
    }
    vec_sort(&all, compare_ranked);
    const char *key = of_exceptions ? "exceptions" : "functions";
    cJSON *list = view_array(summary, key), *rows = view_array(view, key);
    vec_each (ranked, &all) {
        cJSON *item = view_object(list, NULL);
        describe_row(report, ranked, item);
        show_row(ranked, item, rows);
    }
    static const struct list lists[] = {
        {"call_durations", "Durations of calls", "durations.html", "durations/list.html",
         ROWS_SHOWN},
        {"exception_durations", "Durations of interrupts and system calls",
         "exception-durations.html", "durations/exception_list.html", ROWS_SHOWN}};
    if (all.count)
        lists_add(report, rows, lists[of_exceptions]);
    vec_free(&all);
}

static struct slow_code_slice code_of(const struct profile *profile,
                                      const struct slow_call_record *call) {
    return profile_match(profile, slow_code, 2, call->recording, call->number);
}

static void describe_outlier(struct report *report, const struct ranked *outlier, cJSON *item) {
    const struct slow_call_record *call = outlier->call;
    describe_timed(report, outlier->histogram.buckets.items, item);
    view_verbatim(item, "unit", call_words_unit(call->unit));
    describe_call(report, call, item);
    view_number(item, "calls", outlier->histogram.count);
    view_number(item, "median", outlier->histogram.median);
    view_number(item, "instructions", call->instructions);
    view_number(item, "usual_instructions", call->usual_instructions);
    cJSON *list = view_array(item, "ran");
    struct slow_code_slice codes = code_of(report->profile, call);
    slice_each (code, codes) {
        cJSON *row = view_object(list, NULL);
        site_describe(report, code->image, code->address, row);
        view_flag(row, "is_new", code->is_new);
        view_number(row, "instructions", code->instructions);
        view_number(row, "usual_instructions", code->usual_instructions);
        if (call->unit == UNIT_CYCLES) {
            view_number(row, "cycles", code->cycles);
            view_number(row, "usual_cycles", code->usual_cycles);
        }
    }
}

/* How far a duration may be off at each end. */
static uint64_t resolution_of(const struct profile *profile, uint64_t unit) {
    const struct tick_intervals_record *intervals = profile_find(profile, tick_intervals, 1, unit);
    return unit == UNIT_CYCLES ? cycles_threshold(profile)
           : intervals         ? intervals->total / max_u64(intervals->count, 1)
                               : 0;
}

static bool add_finding(struct report *report, const struct ranked *outlier) {
    const struct slow_call_record *call = outlier->call;
    const struct histogram *histogram = &outlier->histogram;
    if (histogram->count < NOTABLE_CALLS || call->duration / NOTABLE_RATIO < histogram->median ||
        outlier->weight / 2 < resolution_of(report->profile, call->unit))
        return false;
    const struct slow_code_record *code = code_of(report->profile, call).items;
    const char *why =
        !code ? "It ran no more code than a usual call."
              : intern_format(
                    !code->usual_instructions ? "It ran %s, which a usual call does not."
                                              : "It spent longer in %s than a usual call.",
                    call_words_frame(report->profile, FRAME_CODE, code->image, code->address));
    vec_push(
        &report->findings,
        (struct finding){
            0.6, "slow-call",
            intern_format("One call of %s took %s", name_of(report, histogram->buckets.items),
                          wording_count(call->duration, call_words_unit(call->unit))),
            intern_format("The median of %s is %s. %s", wording_count(histogram->count, "call"),
                          wording_count(histogram->median, call_words_unit(call->unit)), why),
            "#slowest-calls"});
    return true;
}

static void describe_outliers(struct report *report, bool of_exceptions, cJSON *list) {
    struct ranking_by_time all = {0};
    profile_each (call, report->profile, slow_call) {
        struct duration_slice buckets = match_timed(report->profile, duration, call);
        if (!call->is_outlier || !buckets.count || of_exceptions != (*call->exception != 0))
            continue;
        struct histogram histogram = histogram_of(buckets);
        vec_push(&all, (struct ranked){call->unit,
                                       call->duration - min_u64(call->duration, histogram.median),
                                       histogram, call});
    }
    vec_sort(&all, compare_ranked);
    bool has_finding = of_exceptions;
    for (size_t i = 0; i < min_u64(all.count, SLOW_CALLS_SHOWN); i++) {
        describe_outlier(report, &all.items[i], view_object(list, NULL));
        has_finding = has_finding || add_finding(report, &all.items[i]);
    }
    vec_free(&all);
}

static void describe_units(const struct profile *profile, cJSON *summary, cJSON *view) {
    bool is_used[UNIT_COUNT] = {0};
    profile_each (bucket, profile, duration)
        is_used[bucket->unit < UNIT_COUNT ? bucket->unit : UNIT_UNKNOWN] = true;
    cJSON *list = view_array(summary, "units"), *views = view_array(view, "units");
    for (uint64_t unit = UNIT_CYCLES; unit < UNIT_COUNT; unit++) {
        if (!is_used[unit])
            continue;
        cJSON *item = view_object(list, NULL), *shown = view_object(views, NULL);
        const struct tick_intervals_record *intervals =
            profile_find(profile, tick_intervals, 1, unit);
        view_verbatim(item, "unit", call_words_unit(unit));
        if (intervals || unit == UNIT_CYCLES)
            view_number(item, "resolution", resolution_of(profile, unit));
        if (intervals)
            view_number(item, "longest_interval", intervals->longest);
        view_alias(shown, "is", item);
        view_flag(shown, "is_cycles", unit == UNIT_CYCLES);
        view_flag(shown, "is_ticks", unit == UNIT_TICKS);
        view_flag(shown, "is_time", unit == UNIT_TICKS || unit == UNIT_NANOSECONDS);
        view_flag(shown, "is_instructions", unit == UNIT_INSTRUCTIONS);
    }
    view_number(summary, "untimed_calls", profile_counter(profile, "trace.untimed_calls"));
}

static void weigh(struct report *report) {
    profile_each (code, report->profile, slow_code)
        catalog_point_at(catalog_image(&report->catalog, code->image), code->address);
}

static bool describe(struct report *report) {
    if (!profile_all(report->profile, duration).count)
        return true;
    cJSON *summary = view_object(report->summary, "durations"),
          *view = view_object(report->view, "timed_calls");
    describe_units(report->profile, summary, view);
    describe_outliers(report, false, view_array(summary, "slowest_calls"));
    describe_outliers(report, true, view_array(summary, "slowest_exceptions"));
    describe_table(report, false, summary, view);
    describe_table(report, true, summary, view);
    return true;
}

static void describe_function(struct report *report, const struct function_subject *function,
                              cJSON *page) {
    const struct function_record *record = function->record;
    struct duration_slice buckets =
        profile_match(report->profile, duration, TIMED_KEYS - 1, intern(""), intern(""),
                      record->image, record->address);
    cJSON *rows = buckets.count ? view_array(page, "own_durations") : NULL;
    for (size_t i = 0; i < buckets.count;) {
        struct ranked ranked = ranked_from(report->profile, &buckets.items[i]);
        cJSON *item = view_object(NULL, NULL);
        describe_row(report, &ranked, item);
        show_row(&ranked, item, rows);
        i += ranked.histogram.buckets.count;
    }
}

const struct topic durations_topic = {"durations", weigh, describe, describe_function};
