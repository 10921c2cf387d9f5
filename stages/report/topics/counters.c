/* Ratios of the counters that were sampled together, such as instructions for each cycle. */
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/report/html/site.h"
#include "stages/report/model/measures.h"

#include <strings.h>

/* With this many samples, a count's standard error is a fifth of it. */
enum { ENOUGH_SAMPLES = 25 };
enum { MOST_RATIOS = 6, TOP_ROWS = 10 };

struct counter_ratio {
    const char *name, *title;
    const struct measure_record *part, *whole;
    double scale;
    const char *sign;
};

struct counter_ratios {
    struct counter_ratio items[MOST_RATIOS];
    size_t count;
};

/* What a counter was counting: in which recordings, and on which kinds of core. */
static uint64_t reach_of(const struct profile *profile, const struct measure_record *measure) {
    uint64_t reach = 0;
    profile_each (event, profile, event) {
        const struct measure_part_record *part =
            profile_find(profile, measure_part, 2, measure->event, event->name);
        if (part || event->name == measure->event)
            reach += table_hash(table_key(event->recording), part ? table_key(part->core) : 0);
    }
    return reach;
}

/* Whether the two counted the same work, so that one may be divided by the other. */
static bool go_together(const struct profile *profile, const struct measure_record *part,
                        const struct measure_record *whole) {
    const char *pmu = measure_pmu(part->event), *other = measure_pmu(whole->event);
    return (pmu == other || !*pmu || !*other) &&
           measure_levels(part->event) == measure_levels(whole->event) &&
           reach_of(profile, part) == reach_of(profile, whole);
}

static const struct measure_record *find_whole(const struct profile *profile,
                                               struct measure_list measures,
                                               const struct measure_record *part,
                                               const char *name) {
    vec_each (whole, &measures)
        if ((*whole)->kind == MEASURE_COUNTER &&
            string_equals(measure_plain_name((*whole)->event), name) &&
            go_together(profile, part, *whole))
            return *whole;
    return NULL;
}

/* `whole` is NULL if there is nothing to divide by. */
static struct counter_ratio ratio_of(const struct profile *profile, struct measure_list measures,
                                     const struct measure_record *part) {
    const char *name = measure_plain_name(part->event);
    const struct measure_record *cycles = find_whole(profile, measures, part, "cycles"),
                                *instructions = find_whole(profile, measures, part, "instructions");
    if (string_equals(name, "instructions"))
        return (struct counter_ratio){
            "instructions_per_cycle", "Instructions per cycle", part, cycles, 1, ""};
    /* Arm's STALL_SLOT events count slots, of which a cycle has several. */
    if (cycles && !strncasecmp(name, "stall", strlen("stall")) && !strcasestr(name, "slot"))
        return (struct counter_ratio){intern_format("%s_per_100_cycles", name),
                                      intern_format("%s, of cycles", name),
                                      part,
                                      cycles,
                                      100,
                                      "%"};
    const char *unit = instructions ? "instructions" : "cycles";
    return (struct counter_ratio){intern_format("%s_per_1000_%s", name, unit),
                                  intern_format("%s per 1,000 %s", name, unit),
                                  part,
                                  instructions ? instructions : cycles,
                                  1000,
                                  ""};
}

static void add_ratio(struct counter_ratios *ratios, struct counter_ratio ratio) {
    for (size_t i = 0; i < ratios->count; i++)
        if (string_equals(ratios->items[i].name, ratio.name))
            return;
    if (ratio.whole && ratios->count < MOST_RATIOS)
        ratios->items[ratios->count++] = ratio;
}

static void find_ratios(const struct profile *profile, struct counter_ratios *ratios) {
    struct measure_list measures = measures_ranked(profile);
    for (int is_late = 0; is_late < 2; is_late++)
        vec_each (measure, &measures)
            if ((*measure)->kind == MEASURE_COUNTER && !measure_is_cycles(*measure) &&
                string_equals(measure_plain_name((*measure)->event), "instructions") != is_late)
                add_ratio(ratios, ratio_of(profile, measures, *measure));
    vec_free(&measures);
}

struct count {
    uint64_t samples, period;
};

/* Of the subject's own code, or with NULL of everything. */
static struct count count_of(struct report *report, const struct measure_record *measure,
                             const struct subject *subject) {
    if (!subject)
        return (struct count){measure->samples, measure->period};
    const struct sample_spot_record *sum =
        catalog_sum_of(&report->catalog, RECORD_SAMPLE_SPOT, measure->event, subject);
    return sum ? (struct count){sum->self_samples, sum->self_period} : (struct count){0};
}

/* Appends an item for each ratio, which has no value if too few samples stand behind it. NULL if
 * none has one. */
static cJSON *list_values(struct report *report, const struct subject *subject) {
    const struct counter_ratios *ratios = report->state;
    bool has_any = false;
    for (size_t i = 0; i < ratios->count; i++)
        has_any |= count_of(report, ratios->items[i].whole, subject).samples >= ENOUGH_SAMPLES;
    cJSON *list =
        has_any ? view_array(subject ? subject->row : report->summary, "counter_ratios") : NULL;
    for (size_t i = 0; list && i < ratios->count; i++) {
        const struct counter_ratio *ratio = &ratios->items[i];
        struct count part = count_of(report, ratio->part, subject),
                     whole = count_of(report, ratio->whole, subject);
        cJSON *item = view_object(list, NULL);
        view_text(item, "name", ratio->name);
        view_text(item, "title", ratio->title);
        if (whole.samples < ENOUGH_SAMPLES || !whole.period)
            continue;
        double value = ratio->scale * (double)part.period / (double)whole.period;
        view_real(item, "value", value);
        view_format(item, "text", "%.*f%s",
                    value >= 100  ? 0
                    : value >= 10 ? 1
                                  : 2,
                    value, ratio->sign);
        view_number(item, "samples", part.samples);
        view_flag(item, "is_rough", part.samples < ENOUGH_SAMPLES);
    }
    return list;
}

static bool describe(struct report *report) {
    struct counter_ratios *ratios = report->state;
    find_ratios(report->profile, ratios);
    if (!list_values(report, NULL))
        return true;
    vec_each (image, &report->catalog.ranked_images)
        list_values(report, *image);
    vec_each (file, &report->catalog.ranked_files)
        list_values(report, *file);
    const struct measure_record *first = ratios->items[0].whole;
    cJSON *view = view_object(report->view, "counters"), *rows = view_array(view, "functions");
    view_text(view, "event", first->event);
    view_number(view, "enough", ENOUGH_SAMPLES);
    size_t shown = 0;
    vec_each (subject, &report->catalog.function_rows) {
        const struct function_subject *function = (struct function_subject *)*subject;
        const cJSON *values = list_values(report, *subject);
        if (!values || function->whole || shown++ >= TOP_ROWS)
            continue;
        cJSON *row = view_object(rows, NULL);
        view_text(row, "name", function->is.name);
        view_text(row, "link", site_link_to_function(report, function));
        view_share(row, "share", count_of(report, first, *subject).period, first->period);
        view_alias(row, "counter_ratios", values);
    }
    return true;
}

const struct topic counters_topic = {"counters", .describe = describe,
                                     .state_size = sizeof(struct counter_ratios)};
