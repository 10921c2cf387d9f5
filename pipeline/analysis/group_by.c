#include "pipeline/analysis/group_by.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/analysis/spans.h"
#include "pipeline/base/text.h"

struct grouping {
    const struct profile *profile;
    unsigned keys;
    size_t row_size;
    VEC(struct field) figures;
    struct groups groups;
    size_t room; /* for that many sums */

    /* The image of the latest row, and how many of its records start at or before `address`. */
    const char *image;
    struct image_code code;
    uint64_t address;
    size_t functions_passed, rows_passed, copies_passed;
    VEC(const struct inlined_record *) open_copies;
};

static bool has_key(const struct grouping *grouping, enum group_key key) {
    return (grouping->keys & key) == key;
}

static const struct field *find_field(const struct record_layout *layout, const char *name) {
    for (size_t i = 0; i < layout->field_count; i++)
        if (string_equals(layout->fields[i].name, name))
            return &layout->fields[i];
    return NULL;
}

struct facts group_facts(const struct profile *profile, enum record_type type, const char *event) {
    const struct record_layout *layout = record_layout(type);
    bool is_of_event = find_field(layout, "event") == layout->fields;
    struct record_array rows = profile_search(profile, type, is_of_event, &event);
    return (struct facts){layout, rows.items, rows.count};
}

static uint64_t names_of(struct place place) {
    return table_hash(table_hash(table_key(place.image), table_key(place.function)),
                      table_hash(table_key(place.file), place.line));
}

static void add(struct grouping *grouping, struct place place, const void *row, uint64_t times) {
    struct groups *groups = &grouping->groups;
    struct table_entry *entry = table_at(&groups->numbers, names_of(place), place.address);
    bool is_new = !entry->number;
    if (is_new) {
        vec_push(groups, (struct group){place});
        entry->number = groups->count;
        if (groups->count > grouping->room)
            groups->sums =
                memory_grow(groups->sums, &grouping->room, groups->count, grouping->row_size);
    }
    char *sum = groups->sums + (entry->number - 1) * grouping->row_size;
    if (is_new)
        memset(sum, 0, grouping->row_size);
    vec_each (field, &grouping->figures) {
        uint64_t *total = field_number(field, sum), value = *field_number(field, row);
        if (field->rule == RULE_SUM)
            *total += value * times;
        else if (is_new || (value > *total) == (field->rule == RULE_MAX))
            *total = value;
    }
}

/* Facts mostly come in order, so the answer is near the last one. */
enum { NEARBY = 16 };
#define advance(slice, passed, to)                                                                 \
    do {                                                                                           \
        for (int step = 0;                                                                         \
             step < NEARBY && (passed) < (slice).count && (slice).items[passed].address <= (to);   \
             step++)                                                                               \
            (passed)++;                                                                            \
        if (((passed) && (slice).items[(passed)-1].address > (to)) ||                              \
            ((passed) < (slice).count && (slice).items[passed].address <= (to)))                   \
            (passed) = vec_rank(&(slice), address, to);                                            \
    } while (0)

/* Each of these fills in its part of the place, and returns the address at which that may change.
 */

static uint64_t locate_function(struct grouping *grouping, uint64_t address, struct place *place) {
    struct function_slice functions = grouping->code.functions;
    advance(functions, grouping->functions_passed, address);
    size_t passed = grouping->functions_passed;
    place->function =
        passed
            ? lookup_function_in((struct function_slice){&functions.items[passed - 1], 1}, address)
            : NULL;
    return place->function            ? lookup_function_end(functions, place->function)
           : passed < functions.count ? functions.items[passed].address
                                      : UINT64_MAX;
}

static uint64_t locate_line(struct grouping *grouping, uint64_t address, struct place *place) {
    struct row_slice rows = grouping->code.rows;
    advance(rows, grouping->rows_passed, address);
    size_t passed = grouping->rows_passed;
    uint64_t next = passed < rows.count ? rows.items[passed].address : UINT64_MAX;
    const struct row_record *row =
        passed ? lookup_row_in((struct row_slice){&rows.items[passed - 1], 1}, address) : NULL;
    if (!row)
        return next;
    place->file = row->file;
    place->line = has_key(grouping, BY_LINE) ? row->line : 0;
    return min_u64(next, span_end(row->address, row->size));
}

static void open_copies_at(struct grouping *grouping, uint64_t address) {
    struct inlined_slice copies = grouping->code.inlined;
    if (address < grouping->address)
        grouping->copies_passed = grouping->open_copies.count = 0;
    grouping->address = address;
    size_t kept = 0;
    vec_each (copy, &grouping->open_copies)
        if (address - (*copy)->address < (*copy)->size)
            grouping->open_copies.items[kept++] = *copy;
    grouping->open_copies.count = kept;
    for (; grouping->copies_passed < copies.count; grouping->copies_passed++) {
        const struct inlined_record *copy = &copies.items[grouping->copies_passed];
        if (copy->address > address)
            break;
        if (copy->call_line && address - copy->address < copy->size)
            vec_push(&grouping->open_copies, copy);
    }
}

/* A copy inside another that was inlined at the same line is already counted there. */
static void add_at_call_sites(struct grouping *grouping, struct place place, uint64_t address,
                              const void *row) {
    open_copies_at(grouping, address);
    vec_each (copy, &grouping->open_copies) {
        place.file = (*copy)->call_file;
        place.line = (*copy)->call_line;
        const struct inlined_record **first = grouping->open_copies.items;
        while ((*first)->call_file != place.file || (*first)->call_line != place.line)
            first++;
        if (first == copy)
            add(grouping, place, row, 1);
    }
}

/* Returns how many of the row's instructions, from `address` on, it has added. */
static uint64_t add_some(struct grouping *grouping, const void *row, uint64_t address,
                         uint64_t width, uint64_t count) {
    struct place place = {has_key(grouping, BY_IMAGE) ? grouping->image : NULL};
    uint64_t limit = UINT64_MAX;
    if (has_key(grouping, BY_FUNCTION))
        limit = locate_function(grouping, address, &place);
    if (has_key(grouping, BY_INSTRUCTION)) {
        place.address = address;
        /* Functions hold all code that ran. Only a forged range, of any length, lies outside. */
        struct place host;
        limit = locate_function(grouping, address, &host);
        count = host.function ? 1 : count;
    }
    if (has_key(grouping, BY_CALL_SITE)) {
        add_at_call_sites(grouping, place, address, row);
        return 1;
    }
    if (has_key(grouping, BY_FILE))
        limit = min_u64(limit, locate_line(grouping, address, &place));
    if (count > 1 && limit != UINT64_MAX)
        count = min_u64(count, instructions_below(address, width, limit));
    add(grouping, place, row, count);
    return count;
}

static void enter_image(struct grouping *grouping, const char *image) {
    grouping->image = image;
    grouping->code = lookup_code(grouping->profile, image);
    grouping->functions_passed = grouping->rows_passed = grouping->copies_passed = 0;
    grouping->open_copies.count = 0;
}

struct groups group_by(const struct profile *profile, struct facts facts, unsigned keys) {
    const struct record_layout *layout = facts.layout;
    struct grouping grouping = {profile, keys, layout->size};
    for (const struct field *field = layout->fields; field < layout->fields + layout->field_count;
         field++)
        if (field->kind == FIELD_NUMBER && field->rule != RULE_KEY)
            vec_push(&grouping.figures, *field);
    const struct field *image = find_field(layout, "image"),
                       *address = find_field(layout, "address"),
                       *instructions = find_field(layout, "instructions"),
                       *width = find_field(layout, "width");

    for (size_t i = 0; i < facts.count; i++) {
        const char *row = (const char *)facts.rows + i * layout->size;
        if (*field_string(image, row) != grouping.image)
            enter_image(&grouping, *field_string(image, row));
        uint64_t at = *field_number(address, row),
                 step = width ? max_u64(*field_number(width, row), 1) : 1;
        uint64_t left =
            width ? min_u64(*field_number(instructions, row), (UINT64_MAX - at) / step) : 1;
        for (uint64_t added; left; left -= added, at += added * step)
            added = add_some(&grouping, row, at, step, left);
    }
    for (size_t i = 0; i < grouping.groups.count; i++)
        grouping.groups.items[i].sum = grouping.groups.sums + i * layout->size;
    vec_free(&grouping.figures);
    vec_free(&grouping.open_copies);
    return grouping.groups;
}

const void *groups_find(const struct groups *groups, struct place place) {
    const struct table_entry *entry = table_find(&groups->numbers, names_of(place), place.address);
    return entry ? groups->items[entry->number - 1].sum : NULL;
}

void groups_free(struct groups *groups) {
    vec_free(groups);
    table_free(&groups->numbers);
    free(groups->sums);
}
