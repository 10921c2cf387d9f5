#include "pipeline/analysis/spans.h"

/* Where a range starts or ends. Only ranges of one width and alignment share instructions. */
struct border {
    uint64_t width, alignment, address;
    uint64_t change; /* wraps around at an end */
};

static int compare_borders(const void *left_item, const void *right_item) {
    const struct border *left = left_item, *right = right_item;
    return left->width != right->width           ? compare_u64(left->width, right->width)
           : left->alignment != right->alignment ? compare_u64(left->alignment, right->alignment)
                                                 : compare_u64(left->address, right->address);
}

struct borders {
    struct border *items;
    size_t count, capacity;
};

static void add_borders(struct borders *borders, struct range_record range) {
    uint64_t width = range.width;
    if (!width || range.instructions > (UINT64_MAX - range.address) / width)
        return;
    uint64_t alignment = range.address % width, end = range.address + range.instructions * width;
    vec_push(borders, (struct border){width, alignment, range.address, range.count});
    vec_push(borders, (struct border){width, alignment, end, -range.count});
}

/* Frees the borders. */
static struct spans spans_between(struct borders borders) {
    vec_sort(&borders, compare_borders);
    struct spans spans = {0};
    uint64_t count = 0;
    bool is_sorted = true;
    for (size_t i = 0; i + 1 < borders.count; i++) {
        const struct border *from = &borders.items[i], *to = from + 1;
        count += from->change;
        if (!count || from->address >= to->address)
            continue;
        is_sorted &= !spans.count || vec_last(&spans)->address < from->address;
        vec_push(&spans, (struct span){from->address, to->address, from->width, count});
    }
    vec_free(&borders);
    if (!is_sorted)
        vec_sort(&spans, compare_leading_u64);
    return spans;
}

struct spans spans_of_image(const struct profile *profile, const char *image) {
    struct range_slice ranges = profile_match(profile, range, 1, image);
    struct borders borders = {0};
    slice_each (range, ranges)
        add_borders(&borders, *range);
    return spans_between(borders);
}

struct timing_spans spans_of_timings(struct timing_slice timings) {
    struct borders millicycles = {0}, timed = {0};
    slice_each (timing, timings) {
        struct range_record range = {NULL, timing->address, timing->instructions, timing->width,
                                     timing->millicycles};
        add_borders(&millicycles, range);
        range.count = timing->timed;
        if (range.count)
            add_borders(&timed, range);
    }
    return (struct timing_spans){spans_between(millicycles), spans_between(timed)};
}

void timing_spans_free(struct timing_spans *spans) {
    vec_free(&spans->millicycles);
    vec_free(&spans->timed);
}

uint64_t spans_count_at(const struct spans *spans, uint64_t address) {
    size_t rank = vec_rank(spans, address, address);
    const struct span *span = rank ? &spans->items[rank - 1] : NULL;
    return span && address < span->end && (address - span->address) % span->width == 0 ? span->count
                                                                                       : 0;
}

struct spans spans_within(const struct spans *spans, uint64_t start, uint64_t end) {
    size_t first = vec_rank(spans, address, start),
           last = end ? vec_rank(spans, address, end - 1) : 0;
    while (first && spans->items[first - 1].end > start)
        first--;
    return first < last ? (struct spans){spans->items + first, last - first} : (struct spans){0};
}

uint64_t spans_executed(const struct spans *spans, uint64_t start, uint64_t end) {
    struct spans within = spans_within(spans, start, end);
    uint64_t executed = 0;
    vec_each (span, &within)
        executed +=
            span->count * (instructions_below(span->address, span->width, min_u64(end, span->end)) -
                           instructions_below(span->address, span->width, start));
    return executed;
}
