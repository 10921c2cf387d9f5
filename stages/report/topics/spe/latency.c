/* Percentiles of latency, and where loads were served from. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/spe/parts.h"

#include <math.h>

enum {
    PLOTTED_SOURCES = 8,
    WORDED_SOURCES = 3,
    MOST_SOURCES = 64,
    BINS_PER_OCTAVE = 4,
    BINS = 17 * BINS_PER_OCTAVE,
    LONGEST_LABEL = 24
};

struct step {
    uint64_t cycles, count;
};

struct histogram {
    const char *source;
    VEC(struct step) steps;
    uint64_t count, sum;
};

struct by_source {
    struct histogram all;
    VEC(struct histogram) each; /* once settled, the quickest first */
    struct table numbers;       /* by source, from 1 */
};

static void histogram_add(struct histogram *histogram, struct step step) {
    vec_push(&histogram->steps, step);
    histogram->count += step.count;
    histogram->sum += step.cycles * step.count;
}

/* By nearest rank. The steps are sorted. */
static uint64_t percentile(const struct histogram *histogram, unsigned percent) {
    unsigned __int128 seen = 0;
    vec_each (step, &histogram->steps)
        if ((seen += step->count) * 100 >= (unsigned __int128)histogram->count * percent)
            return step->cycles;
    return 0;
}

static void by_source_add(struct by_source *loads, const char *source, struct step step) {
    struct table_entry *entry = table_at(&loads->numbers, table_key(source), 0);
    if (!entry->number) {
        vec_push(&loads->each, (struct histogram){*source ? source : intern("not recorded")});
        entry->number = loads->each.count;
    }
    histogram_add(&loads->each.items[entry->number - 1], step);
    histogram_add(&loads->all, step);
}

static int compare_counts(const void *left, const void *right) {
    const struct histogram *a = left, *b = right;
    return a->count != b->count ? compare_u64(b->count, a->count) : strcmp(a->source, b->source);
}

static int compare_medians(const void *left, const void *right) {
    int order = compare_u64(percentile(left, 50), percentile(right, 50));
    return order ? order : compare_counts(left, right);
}

static void by_source_settle(struct by_source *loads) {
    vec_sort(&loads->all.steps, compare_leading_u64);
    vec_sort(&loads->each, compare_counts);
    while (loads->each.count > MOST_SOURCES)
        free(loads->each.items[--loads->each.count].steps.items);
    vec_each (histogram, &loads->each)
        vec_sort(&histogram->steps, compare_leading_u64);
    vec_sort(&loads->each, compare_medians);
}

static void by_source_free(struct by_source *loads) {
    vec_each (histogram, &loads->each)
        vec_free(&histogram->steps);
    vec_free(&loads->each);
    vec_free(&loads->all.steps);
    table_free(&loads->numbers);
}

static cJSON *describe_histogram(const struct histogram *histogram, cJSON *item) {
    view_number(item, "samples", histogram->count);
    view_number(item, "sum", histogram->sum);
    view_number(item, "median", percentile(histogram, 50));
    view_number(item, "p90", percentile(histogram, 90));
    view_number(item, "p99", percentile(histogram, 99));
    return item;
}

static void describe_sources(const struct by_source *loads, cJSON *parent) {
    cJSON *rows = view_array(parent, "data_sources");
    vec_each (histogram, &loads->each) {
        cJSON *row = view_object(rows, NULL);
        view_text(row, "source", histogram->source);
        describe_histogram(histogram, row);
        view_share(row, "share", histogram->count, loads->all.count);
        view_share(row, "share_of_cycles", histogram->sum, loads->all.sum);
    }
}

/* Neither a raw code, nor the loads that state no source. */
static bool is_named(const struct profile *profile, const struct histogram *histogram) {
    struct spe_latency_slice records =
        profile_match(profile, spe_latency, 2, LATENCY_LOAD, histogram->source);
    return records.count && !records.items->is_raw_source;
}

/* A bin is a quarter of an octave wide, or a whole cycle where that is wider. */
static void add_lane(const struct histogram *histogram, size_t lane, cJSON *bars) {
    struct bin {
        uint64_t from, to, count;
    } bins[BINS] = {{0}};
    uint64_t most = 1;
    vec_each (step, &histogram->steps) {
        uint64_t cycles = min_u64(max_u64(step->cycles, 1), UINT16_MAX);
        int dropped = 61 - __builtin_clzll(cycles | 4);
        struct bin *bin = &bins[(size_t)dropped * BINS_PER_OCTAVE + (cycles >> dropped)];
        *bin = (struct bin){cycles >> dropped << dropped, ((cycles >> dropped) + 1) << dropped,
                            bin->count + step->count};
        most = max_u64(most, bin->count);
    }
    for (const struct bin *bin = bins; bin < bins + BINS; bin++) {
        if (!bin->count)
            continue;
        cJSON *bar = view_object(bars, NULL);
        view_number(bar, "lane", lane);
        view_number(bar, "from", bin->from);
        view_number(bar, "to", bin->to);
        view_share(bar, "height", bin->count, most);
    }
}

static void plot_sources(struct report *report, const struct by_source *loads) {
    cJSON *plot = plots_add(&report->plots, "latency-by-source", "misses/latency.gp");
    cJSON *lanes = view_array(plot, "lanes"), *bars = view_array(plot, "bars");
    size_t count = 0;
    vec_each (histogram, &loads->each) {
        size_t busier = 0;
        vec_each (other, &loads->each)
            busier += compare_counts(other, histogram) < 0;
        if (busier >= PLOTTED_SOURCES)
            continue;
        cJSON *lane = view_object(lanes, NULL);
        plots_label(&report->plots, lane, "name", histogram->source, LONGEST_LABEL);
        plots_label(&report->plots, lane, "figure",
                    wording_percent(figures_share(histogram->count, loads->all.count)),
                    LONGEST_LABEL);
        add_lane(histogram, count++, bars);
    }
    view_number(plot, "count", count);
    view_number(plot, "least", min_u64(max_u64(loads->all.steps.items->cycles, 1), UINT16_MAX));
    view_number(plot, "most", min_u64(max_u64(vec_last(&loads->all.steps)->cycles, 1), UINT16_MAX));
}

void latency_describe(struct report *report, cJSON *spe) {
    static const char *const keys[] = {"total", "issue", "translation"};
    cJSON *latency = view_object(spe, "latency");
    for (size_t kind = 0; kind < COUNT_OF(keys); kind++) {
        struct histogram histogram = {0};
        struct spe_latency_slice records = profile_match(report->profile, spe_latency, 2, kind, "");
        slice_each (record, records)
            histogram_add(&histogram, (struct step){record->cycles, record->count});
        if (histogram.count)
            describe_histogram(&histogram, view_object(latency, keys[kind]));
        vec_free(&histogram.steps);
    }
    struct by_source loads = {0};
    struct spe_latency_slice records = profile_match(report->profile, spe_latency, 1, LATENCY_LOAD);
    slice_each (record, records)
        by_source_add(&loads, record->source, (struct step){record->cycles, record->count});
    by_source_settle(&loads);
    describe_sources(&loads, spe);
    bool has_names = false;
    vec_each (histogram, &loads.each)
        has_names |= is_named(report->profile, histogram);
    view_flag(report->view, "has_named_sources", has_names);
    if (loads.all.count) {
        describe_histogram(&loads.all, view_object(latency, "loads"));
        plot_sources(report, &loads);
    }
    by_source_free(&loads);
}

static struct by_source loads_of(const struct profile *profile,
                                 const struct function_record *function) {
    struct spe_load_slice all = profile_match(profile, spe_load, 1, function->image);
    struct by_source loads = {0};
    for (size_t i = function->address && all.count ? vec_rank(&all, address, function->address - 1)
                                                   : 0;
         i < all.count && all.items[i].address - function->address < function->size; i++)
        by_source_add(&loads, all.items[i].source,
                      (struct step){all.items[i].cycles, all.items[i].count});
    by_source_settle(&loads);
    return loads;
}

void latency_describe_function(const struct report *report, const struct function_record *function,
                               cJSON *page) {
    struct by_source loads = loads_of(report->profile, function);
    if (loads.each.count)
        describe_sources(&loads, page);
    if (loads.each.count > 1)
        describe_histogram(&loads.all, view_object(page, "load_latency"));
    by_source_free(&loads);
}

static int compare_sums(const void *left, const void *right) {
    const struct histogram *a = left, *b = right;
    return a->sum != b->sum ? compare_u64(b->sum, a->sum) : compare_counts(left, right);
}

const char *latency_word_sources(const struct report *report,
                                 const struct function_record *function) {
    struct by_source loads = loads_of(report->profile, function);
    vec_sort(&loads.each, compare_sums);
    struct text words = {0};
    size_t count = 0;
    vec_each (histogram, &loads.each) {
        if (count == WORDED_SOURCES || !is_named(report->profile, histogram))
            continue;
        text_format(&words, "%s%s (", count++ ? ", " : "Its sampled loads came from ",
                    histogram->source);
        text_add_grouped(&words, histogram->count);
        text_add_char(&words, ')');
    }
    text_add(&words, !count ? "" : count < loads.each.count ? " and elsewhere. " : ". ");
    const char *sentence = intern(text_string(&words));
    text_free(&words);
    by_source_free(&loads);
    return sentence;
}
