#include "stages/report/topics/calls/histogram.h"

#include "pipeline/base/memory.h"
#include "stages/report/exports/call_words.h"

#include <math.h>

enum { BARS = 20 };

/* The duration of the call of that rank, from 1. */
static uint64_t ranked(struct duration_slice buckets, uint64_t rank) {
    const struct duration_record *bucket = buckets.items;
    for (; rank > bucket->count && bucket + 1 < buckets.items + buckets.count; bucket++)
        rank -= bucket->count;
    if (rank <= 1 || rank >= bucket->count)
        return rank <= 1 ? bucket->least : bucket->most;
    return (bucket->total + bucket->count / 2) / bucket->count;
}

struct histogram histogram_of(struct duration_slice buckets) {
    struct histogram histogram = {buckets};
    slice_each (bucket, buckets) {
        histogram.count += bucket->count;
        histogram.total += bucket->total;
        histogram.worst = max_u64(histogram.worst, bucket->most);
    }
    histogram.median = ranked(buckets, histogram.count - histogram.count / 2);
    histogram.percentile_99 = ranked(buckets, histogram.count - histogram.count / 100);
    return histogram;
}

/* The bars are of equal width on a logarithmic scale, which spans a doubling or more. */
static void fill_bars(const struct histogram *histogram, struct duration_record bars[BARS]) {
    struct duration_slice buckets = histogram->buckets;
    double first = log1p((double)buckets.items->floor),
           span = fmax(log1p((double)buckets.items[buckets.count - 1].floor) - first, M_LN2);
    slice_each (bucket, buckets) {
        double place = (log1p((double)bucket->floor) - first) / span;
        struct duration_record *bar = &bars[min_u64((uint64_t)(place * BARS), BARS - 1)];
        bar->least = bar->count ? bar->least : bucket->least;
        bar->most = bucket->most;
        bar->count += bucket->count;
    }
}

void histogram_describe(const struct histogram *histogram, cJSON *item) {
    view_verbatim(item, "unit", call_words_unit(histogram->buckets.items->unit));
    view_number(item, "calls", histogram->count);
    view_number(item, "total", histogram->total);
    view_number(item, "least", histogram->buckets.items->least);
    view_number(item, "median", histogram->median);
    view_number(item, "p99", histogram->percentile_99);
    view_number(item, "worst", histogram->worst);
    struct duration_record bars[BARS] = {0};
    fill_bars(histogram, bars);
    cJSON *list = view_array(item, "histogram");
    for (const struct duration_record *bar = bars; bar < bars + BARS; bar++) {
        if (!bar->count)
            continue;
        cJSON *row = view_object(list, NULL);
        view_number(row, "from", bar->least);
        view_number(row, "to", bar->most);
        view_number(row, "calls", bar->count);
    }
}

/* Heights are logarithmic too, so that one call in a million shows. */
void histogram_draw(const struct histogram *histogram, cJSON *view) {
    struct duration_record bars[BARS] = {0};
    fill_bars(histogram, bars);
    cJSON *list = view_array(view, "bars");
    for (size_t i = 0; i < BARS; i++) {
        if (!bars[i].count)
            continue;
        cJSON *row = view_object(list, NULL);
        view_number(row, "column", i + 1);
        view_real(row, "height",
                  (1 + log((double)bars[i].count)) /
                      (1 + log((double)max_u64(histogram->count, bars[i].count))));
        view_number(row, "from", bars[i].least);
        view_number(row, "to", bars[i].most);
        view_number(row, "calls", bars[i].count);
    }
}
