/* What a change to a structure's layout could gain. docs/data-types.md has the rules. */
#include "pipeline/base/address_set.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/topics/data_types/parts.h"

#include <inttypes.h>

enum { LEAST_MISSES = 3 * FEW_MISSES, LEAST_LINES = 16, HOT_FRACTION = 25 };

/* Misses on a few lines, or on lines that other cores hold, do not come from want of room. To pack
 * such fields closer would do harm. Where lent samples lie is not known. */
static bool lacks_room(const struct type_sum *type) {
    uint64_t misses = type->figures.l1d_miss;
    return misses >= max_u64(LEAST_MISSES, type->figures.samples / 20) &&
           type->from_peer < misses / 4 && type->lent < type->figures.samples / 2 &&
           (type->placed < misses / 2 || type->lines >= LEAST_LINES);
}

/* Without data addresses, an object may start anywhere. */
static double share_starting_at(const struct type_sum *type, uint64_t start) {
    return type->placed ? figures_share(type->starts[start], type->placed) : 1.0 / LINE_BYTES;
}

static double share_apart(const struct field_sum *left, const struct field_sum *right) {
    double share = 0;
    for (uint64_t start = 0; start < LINE_BYTES; start++)
        if ((start + left->offset) / LINE_BYTES != (start + right->offset) / LINE_BYTES)
            share += share_starting_at(left->type, start);
    return share;
}

/* Adds each field's misses up by function, in `misses`. */
static void count_misses(struct report *report, const struct field_sum *field,
                         struct table *misses) {
    slice_each (use, field->uses) {
        const struct function_subject *function =
            catalog_function_at(catalog_image(&report->catalog, use->image), use->address);
        if (function && use->l1d_miss)
            table_at(misses, table_key(field), table_key(function))->number += use->l1d_miss;
    }
}

struct pair {
    const struct field_sum *first, *second;
    const struct function_subject *function;
    uint64_t first_misses, second_misses;
};

static uint64_t saved_by(struct pair pair) {
    return min_u64(pair.first_misses, pair.second_misses);
}

static void try_pair(struct report *report, const struct table *misses, struct pair pair,
                     struct pair *best) {
    uint64_t bytes = pair.first->end - pair.first->offset + pair.second->end - pair.second->offset;
    if (pair.first->end > pair.second->offset || bytes > LINE_BYTES / 2 ||
        share_apart(pair.first, pair.second) < (pair.first->type->placed ? 0.5 : 1))
        return;
    slice_each (use, pair.first->uses) {
        pair.function =
            catalog_function_at(catalog_image(&report->catalog, use->image), use->address);
        const struct table_entry *first = table_find(misses, table_key(pair.first),
                                                     table_key(pair.function)),
                                 *second = table_find(misses, table_key(pair.second),
                                                      table_key(pair.function));
        pair.first_misses = first ? first->number : 0;
        pair.second_misses = second ? second->number : 0;
        if (saved_by(pair) > saved_by(*best))
            *best = pair;
    }
}

static void advise_together(struct report *report, struct type_sum *type) {
    uint64_t least = max_u64(FEW_MISSES, type->figures.l1d_miss / 10);
    VEC(const struct field_sum *) missing = {0};
    struct table misses = {0};
    vec_each (entry, &type->fields) {
        if (entry->figures.l1d_miss < least)
            continue;
        vec_push(&missing, entry->record);
        count_misses(report, entry->record, &misses);
    }
    struct pair best = {0};
    vec_each (first, &missing)
        vec_each (second, &missing)
            try_pair(report, &misses, (struct pair){*first, *second}, &best);
    vec_free(&missing);
    table_free(&misses);
    if (!best.function || saved_by(best) < least)
        return;
    const char *remedy =
        (best.second->end - 1) / LINE_BYTES != best.first->offset / LINE_BYTES
            ? "Put them side by side."
            : intern_format("A line ends between them in %s of the objects: align these, or put "
                            "the two side by side.",
                            wording_percent(share_apart(best.first, best.second)));
    vec_push(&type->advice,
             (struct advice){"fields-apart",
                             intern_format("%s and %s lie in different cache lines",
                                           best.first->name, best.second->name),
                             intern_format("They are at offsets %" PRIu64 " and %" PRIu64
                                           ", and %s misses L1D on both, in %s and %s. %s",
                                           best.first->offset, best.second->offset,
                                           best.function->is.name,
                                           wording_count(best.first_misses, "sample"),
                                           wording_count(best.second_misses, "sample"), remedy)});
}

static uint64_t lines_over(const struct address_set *bytes, uint64_t start) {
    uint64_t count = 0, next = 0;
    vec_each (span, bytes) {
        uint64_t last = (start + span->end - 1) / LINE_BYTES;
        count += last + 1 - max_u64(next, (start + span->start) / LINE_BYTES);
        next = last + 1;
    }
    return count;
}

/* The bytes of the fields with many samples. False if they leave out much, or if one
 * of them is an array that may run on. */
static bool find_hot_bytes(const struct type_sum *type, struct address_set *bytes) {
    uint64_t samples = 0;
    vec_each (entry, &type->fields) {
        const struct field_sum *field = entry->record;
        if (field->figures.samples <= type->figures.samples / HOT_FRACTION)
            continue;
        if (field->end > type->record->size || field->end <= field->offset ||
            (field->end == type->record->size && strchr(field->path, '[')))
            return false;
        address_set_add(bytes, field->offset, field->end);
        samples += field->figures.samples;
    }
    address_set_join(bytes);
    return figures_share(samples, type->figures.samples) >= 0.9;
}

static void advise_splitting(struct type_sum *type) {
    struct address_set bytes = {0};
    uint64_t used = 0;
    double fetched = 0;
    if (type->record->size >= LINE_BYTES && find_hot_bytes(type, &bytes)) {
        vec_each (span, &bytes)
            used += span->end - span->start;
        for (uint64_t start = 0; start < LINE_BYTES; start++)
            fetched +=
                share_starting_at(type, start) * (double)lines_over(&bytes, start) * LINE_BYTES;
    }
    vec_free(&bytes);
    if (!used || (double)used > fetched / 4)
        return;
    vec_push(&type->advice,
             (struct advice){
                 "line-little-used",
                 intern_format("Little of each cache line of %s is used", type->name),
                 intern_format("Its hot fields take %s of its %" PRIu64
                               ", and fill %s of the lines that they lie in. It missed L1D in %s. "
                               "Move the other fields to a structure of their own.",
                               wording_count(used, "byte"), type->record->size,
                               wording_percent((double)used / fetched),
                               wording_count(type->figures.l1d_miss, "sample"))});
}

void advice_find(struct report *report, struct type_sum *type) {
    if (!lacks_room(type) || string_equals(type->record->keyword, "union") ||
        data_type_is_of_library(type->name))
        return;
    advise_together(report, type);
    advise_splitting(type);
}
