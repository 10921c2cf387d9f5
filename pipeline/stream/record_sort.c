#include "pipeline/stream/record_sort.h"

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"

enum { FEW = 48, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

struct item {
    uint64_t key; /* of the field at hand */
    const char *record;
};

struct sorter {
    const struct record_layout *layout;
    struct table ranks; /* of the strings among the keys, by address */
    struct item *spare;
    char *sorted;
    size_t count; /* of records in `sorted` */
    bool only_sums;
};

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void rank_strings(struct sorter *sorter, const struct item *items, size_t count) {
    VEC(const char *) strings = {0};
    for (size_t number = 0; number < sorter->layout->field_count; number++) {
        const struct field *field = &sorter->layout->fields[number];
        const char *last = NULL;
        for (size_t i = 0; field->kind == FIELD_STRING && field->rule == RULE_KEY && i < count;
             i++) {
            const char *string = *field_string(field, items[i].record);
            if (string && string != last && *string &&
                !table_at(&sorter->ranks, table_key(string), 0)->number++)
                vec_push(&strings, string);
            last = string;
        }
    }
    memory_sort(strings.items, strings.count, sizeof(char *), compare_strings);
    for (size_t i = 0; i < strings.count; i++)
        table_at(&sorter->ranks, table_key(strings.items[i]), 0)->number = i + 1;
    vec_free(&strings);
}

/* Returns the bits in which the keys differ. */
static uint64_t load_keys(const struct sorter *sorter, const struct field *field,
                          struct item *items, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        if (field->kind == FIELD_STRING) {
            const struct table_entry *rank =
                table_find(&sorter->ranks, table_key(*field_string(field, items[i].record)), 0);
            items[i].key = rank ? rank->number : 0;
        } else {
            items[i].key = field_get(field, items[i].record);
        }
        differing |= items[i].key ^ items[0].key;
    }
    return differing;
}

static void sort_few(struct item *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct item item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_many(struct item *items, struct item *spare, size_t count, uint64_t differing) {
    struct item *from = items, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!((differing >> shift) % DIGITS))
            continue;
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
        struct item *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

/* The items have equal keys. Any rule but a sum is left to profile_merge(). */
static void put_out(struct sorter *sorter, const struct item *items, size_t count) {
    const struct record_layout *layout = sorter->layout;
    char *kept = sorter->sorted + sorter->count * layout->size;
    for (size_t i = 0; i < (sorter->only_sums ? 1 : count); i++)
        memcpy(sorter->sorted + sorter->count++ * layout->size, items[i].record, layout->size);
    for (size_t i = 1; sorter->only_sums && i < count; i++)
        for (const struct field *field = layout->fields;
             field < layout->fields + layout->field_count; field++)
            if (field->rule == RULE_SUM)
                *field_number(field, kept) += *field_number(field, items[i].record);
}

/* The items agree in the keys before field `number`. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each key */
static void sort_from(struct sorter *sorter, size_t number, struct item *items, size_t count) {
    for (; count > 1 && number < sorter->layout->field_count; number++) {
        const struct field *field = &sorter->layout->fields[number];
        uint64_t differing = field->rule == RULE_KEY ? load_keys(sorter, field, items, count) : 0;
        if (!differing)
            continue;
        if (count <= FEW)
            sort_few(items, count);
        else
            sort_many(items, sorter->spare, count, differing);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && items[end].key == items[first].key)
                end++;
            sort_from(sorter, number + 1, items + first, end - first);
        }
        return;
    }
    put_out(sorter, items, count);
}

static void sort_array(struct record_array *array, const struct record_layout *layout) {
    struct sorter sorter = {layout, .only_sums = true};
    for (size_t i = 0; i < layout->field_count; i++) {
        if (layout->fields[i].kind == FIELD_BYTES)
            return;
        sorter.only_sums &=
            layout->fields[i].rule == RULE_KEY || layout->fields[i].rule == RULE_SUM;
    }
    struct item *items = memory_resize(NULL, 2 * array->count, sizeof *items);
    for (size_t i = 0; i < array->count; i++)
        items[i].record = (const char *)array->items + i * layout->size;
    sorter.spare = items + array->count;
    sorter.sorted = memory_resize(NULL, array->count, layout->size);
    rank_strings(&sorter, items, array->count);
    sort_from(&sorter, 0, items, array->count);
    free(items);
    free(array->items);
    table_free(&sorter.ranks);
    *array = (struct record_array){sorter.sorted, sorter.count, array->count,
                                   sorter.only_sums ? sorter.count : 0};
}

void profile_merge_by_radix(struct profile *profile) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        if (profile->arrays[type].count > profile->arrays[type].merged)
            sort_array(&profile->arrays[type], record_layout(type));
    profile_merge(profile);
}
