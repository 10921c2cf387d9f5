#include "pipeline/stream/profile.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/merge_sort.h"

/* Below this many records, merging waits for the caller. */
enum { EAGER_MERGE_COUNT = 1 << 16 };

static int compare_field(const struct field *field, const void *left, const void *right) {
    if (field->kind == FIELD_STRING)
        return record_compare_strings(*field_string(field, left), *field_string(field, right));
    if (field->kind == FIELD_BYTES)
        return record_compare_bytes(*field_bytes(field, left), *field_bytes(field, right));
    return compare_u64(field_get(field, left), field_get(field, right));
}

static int compare_first_keys(const struct record_layout *layout, size_t keys, const void *left,
                              const void *right) {
    for (const struct field *field = layout->fields;
         keys && field < layout->fields + layout->field_count; field++) {
        if (field->rule != RULE_KEY)
            continue;
        int order = compare_field(field, left, right);
        if (order)
            return order;
        keys--;
    }
    return 0;
}

static void free_bytes(const struct record_layout *layout, void *record) {
    for (size_t i = 0; layout->has_bytes && i < layout->field_count; i++)
        if (layout->fields[i].kind == FIELD_BYTES)
            free((void *)field_bytes(&layout->fields[i], record)->data);
}

static void swap_field(const struct field *field, void *left, void *right) {
    size_t size = field->kind == FIELD_BYTES    ? sizeof(struct bytes)
                  : field->kind == FIELD_STRING ? sizeof(char *)
                  : field->kind == FIELD_SMALL  ? sizeof(uint32_t)
                                                : sizeof(uint64_t);
    char spare[sizeof(struct bytes)];
    memcpy(spare, (char *)left + field->offset, size);
    memcpy((char *)left + field->offset, (char *)right + field->offset, size);
    memcpy((char *)right + field->offset, spare, size);
}

static bool prevails(const struct field *field, const void *rival, const void *kept) {
    if (field->rule == RULE_STATUS)
        return image_status_rank(*field_number(field, rival)) >
               image_status_rank(*field_number(field, kept));
    return (compare_field(field, rival, kept) > 0) == (field->rule == RULE_MAX);
}

static void fold(const struct record_layout *layout, void *kept, void *dropped) {
    for (const struct field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        if (field->rule == RULE_SUM)
            *field_number(field, kept) += *field_number(field, dropped);
        else if (field->rule != RULE_KEY && prevails(field, dropped, kept))
            swap_field(field, kept, dropped);
    }
    free_bytes(layout, dropped);
}

static void merge_array(struct record_array *array, const struct record_layout *layout) {
    char *items = array->items;
    size_t size = layout->size, sorted = max_u64(array->merged, 1);
    while (sorted < array->count &&
           layout->compare_keys(items + (sorted - 1) * size, items + sorted * size) < 0)
        sorted++;
    if (sorted < array->count) {
        merge_sort(items, array->count, size, sorted, layout->compare_keys);
        size_t kept = 0;
        for (size_t i = 1; i < array->count; i++) {
            if (layout->compare_keys(items + kept * size, items + i * size) == 0)
                fold(layout, items + kept * size, items + i * size);
            else if (++kept < i)
                memcpy(items + kept * size, items + i * size, size);
        }
        array->count = kept + 1;
    }
    array->merged = array->count;
}

static void *append(struct record_array *array, const struct record_layout *layout,
                    const void *fields) {
    /* Merging now and then keeps memory in proportion to what is distinct. */
    if (array->count >= EAGER_MERGE_COUNT && array->count >= 3 * array->merged)
        merge_array(array, layout);
    if (array->count == array->capacity)
        array->items = memory_grow(array->items, &array->capacity, array->count + 1, layout->size);
    return memcpy((char *)array->items + array->count++ * layout->size, fields, layout->size);
}

static void own_bytes(struct bytes *bytes) {
    bytes->data = bytes->size ? memory_copy(bytes->data, bytes->size) : NULL;
}

void profile_put(struct profile *profile, enum record_type type, const void *fields) {
    const struct record_layout *layout = record_layout(type);
    struct record_array *array = &profile->arrays[type];
    char *record = append(array, layout, fields);
    for (const struct field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        if (field->kind == FIELD_STRING) {
            const char **string = field_string(field, record);
            bool repeats =
                array->count > 1 && *string == *field_string(field, record - layout->size);
            if (!repeats)
                *string = intern(*string);
        } else if (field->kind == FIELD_BYTES) {
            own_bytes(field_bytes(field, record));
        }
    }
}

/* The merged record with the same keys, or NULL. Inputs are mostly sorted, so it is mostly a
 * little after the last one that was sought. */
static void *find_merged(struct record_array *array, const struct record_layout *layout,
                         const void *record) {
    char *items = array->items;
    size_t size = layout->size, low = 0, high = array->merged;
    for (size_t at = array->sought, step = 1; low < high; step *= 2) {
        if (at < low || at >= high)
            at = low + (high - low) / 2;
        int order = layout->compare_keys(record, items + at * size);
        if (!order) {
            array->sought = at + 1;
            return items + at * size;
        }
        if (order > 0) {
            low = at + 1;
            at += step;
        } else {
            high = at;
            at -= step;
        }
    }
    array->sought = min_u64(low, array->merged - 1);
    return NULL;
}

void profile_put_interned(struct profile *profile, enum record_type type, const void *fields) {
    const struct record_layout *layout = record_layout(type);
    struct record_array *array = &profile->arrays[type];
    char *record = append(array, layout, fields);
    for (size_t i = 0; layout->has_bytes && i < layout->field_count; i++)
        if (layout->fields[i].kind == FIELD_BYTES)
            own_bytes(field_bytes(&layout->fields[i], record));
    /* While the record is in the cache, it costs little to keep the array merged. */
    if (array->merged + 1 == array->count &&
        (!array->merged || layout->compare_keys(record - layout->size, record) < 0)) {
        array->merged++;
        return;
    }
    void *same = find_merged(array, layout, record);
    if (same) {
        fold(layout, same, record);
        array->count--;
    }
}

void profile_count(struct profile *profile, const char *name, uint64_t value) {
    if (value)
        profile_add(profile, counter, name, value);
}

void profile_absorb(struct profile *profile, struct profile *from) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        struct record_array *array = &from->arrays[type];
        const struct record_layout *layout = record_layout(type);
        for (size_t i = 0; i < array->count; i++)
            append(&profile->arrays[type], layout, (char *)array->items + i * layout->size);
        free(array->items);
        *array = (struct record_array){0};
    }
}

void profile_merge(struct profile *profile) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        if (profile->arrays[type].count)
            merge_array(&profile->arrays[type], record_layout(type));
}

void profile_touch(struct profile *profile, enum record_type type) {
    profile->arrays[type].merged = 0;
}

void profile_drop(struct profile *profile, enum record_type type, record_test *test,
                  void *context) {
    struct record_array *array = &profile->arrays[type];
    const struct record_layout *layout = record_layout(type);
    size_t kept = 0, merged = 0;
    for (size_t i = 0; i < array->count; i++) {
        char *record = (char *)array->items + i * layout->size;
        if (test(record, context)) {
            free_bytes(layout, record);
            continue;
        }
        memmove((char *)array->items + kept++ * layout->size, record, layout->size);
        merged += i < array->merged;
    }
    array->count = kept;
    array->merged = merged;
}

void profile_clear_type(struct profile *profile, enum record_type type) {
    struct record_array *array = &profile->arrays[type];
    const struct record_layout *layout = record_layout(type);
    for (size_t i = 0; i < array->count && layout->has_bytes; i++)
        free_bytes(layout, (char *)array->items + i * layout->size);
    free(array->items);
    *array = (struct record_array){0};
}

/* A reader may skip a build's facts once it has the images' texts. Derived records come last, so
 * that they can use the strings of the facts. */
enum turn { TURN_TEXTS, TURN_BUILDS, TURN_FACTS, TURN_DERIVED, TURNS };

static enum turn turn_of(size_t type) {
    return type == RECORD_IMAGE_TEXT                     ? TURN_TEXTS
           : record_is_of_build(type)                    ? TURN_BUILDS
           : record_layout(type)->class != CLASS_DERIVED ? TURN_FACTS
                                                         : TURN_DERIVED;
}

void profile_lend_builds(const struct profile *profile, struct profile *borrower) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        if (profile->arrays[type].count && turn_of(type) <= TURN_BUILDS)
            borrower->arrays[type] = profile->arrays[type];
}

void profile_clear_builds(struct profile *profile) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        if (profile->arrays[type].count && turn_of(type) <= TURN_BUILDS)
            profile_clear_type(profile, (enum record_type)type);
}

/* `spent` is the profile itself if it is to be emptied on the way, or else NULL. */
static void write_in_turn(const struct profile *profile, struct writer *writer,
                          struct profile *spent) {
    for (enum turn turn = 0; turn < TURNS; turn++) {
        for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
            const struct record_array *array = &profile->arrays[type];
            if (!array->count || turn_of(type) != turn)
                continue;
            writer_put_all(writer, (enum record_type)type, array->items, array->count);
            if (spent)
                profile_clear_type(spent, (enum record_type)type);
        }
    }
}

void profile_write(const struct profile *profile, struct writer *writer) {
    write_in_turn(profile, writer, NULL);
}

void profile_drain(struct profile *profile, struct writer *writer) {
    write_in_turn(profile, writer, profile);
}

void profile_free(struct profile *profile) {
    for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
        profile_clear_type(profile, (enum record_type)type);
}

/* How many records come before `fields`, counting equal ones if `or_equal`. */
static size_t rank(const struct record_array *array, const struct record_layout *layout,
                   size_t keys, const void *fields, bool or_equal) {
    size_t low = 0, high = array->merged;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order =
            compare_first_keys(layout, keys, (char *)array->items + middle * layout->size, fields);
        if (order < 0 || (order == 0 && or_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct record_array profile_search(const struct profile *profile, enum record_type type,
                                   size_t keys, const void *fields) {
    const struct record_array *array = &profile->arrays[type];
    const struct record_layout *layout = record_layout(type);
    size_t first = rank(array, layout, keys, fields, false),
           end = rank(array, layout, keys, fields, true);
    if (first == end)
        return (struct record_array){0};
    return (struct record_array){.items = (char *)array->items + first * layout->size,
                                 .count = end - first};
}

uint64_t profile_counter(const struct profile *profile, const char *name) {
    const struct counter_record *counter = profile_find(profile, counter, 1, name);
    return counter ? counter->value : 0;
}
