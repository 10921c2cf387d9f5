/* A structure as its page shows it: each member with the samples on it. */
#include "pipeline/base/address_set.h"
#include "pipeline/base/intern.h"
#include "stages/report/topics/data_types/parts.h"

enum { MOST_CODE = 3, DEEPEST_INDENT = 5 };

struct placed_field {
    uint64_t member; /* an index */
    const struct field_sum *field;
};

struct layout {
    struct report *report;
    const struct type_sum *type;
    struct data_member_slice members;
    VEC(struct placed_field) fields;
    size_t next_field;
    struct address_set touched;
    uint64_t line, unused;
    cJSON *rows;
};

/* The member that a field is, or the first that it may be, or else the one around it. */
static uint64_t member_of(const struct table *paths, const struct field_sum *field, size_t none) {
    for (size_t size = strcspn(field->path, "[|"); size;) {
        uint64_t path = table_key(intern_format("%.*s", (int)size, field->path));
        const struct table_entry *entry = table_find(paths, path, field->offset);
        if (entry || (entry = table_find(paths, path, UINT64_MAX)))
            return entry->number;
        while (--size && field->path[size] != '.')
            continue;
    }
    return none;
}

static int compare_placed(const void *left, const void *right) {
    const struct placed_field *a = left, *b = right;
    int order = compare_u64(a->member, b->member);
    order = order ? order : compare_u64(a->field->offset, b->field->offset);
    return order ? order : strcmp(a->field->path, b->field->path);
}

/* Base classes may have members of one name, which their offsets tell apart. */
static void place_fields(struct layout *layout) {
    struct table paths = {0};
    for (size_t i = 0; i < layout->members.count; i++) {
        const struct data_member_record *member = &layout->members.items[i];
        table_at(&paths, table_key(member->path), member->offset)->number = i;
        table_at(&paths, table_key(member->path), UINT64_MAX)->number = i;
    }
    vec_each (entry, &layout->type->fields) {
        const struct field_sum *field = entry->record;
        vec_push(&layout->fields,
                 (struct placed_field){member_of(&paths, field, layout->members.count), field});
        slice_each (use, field->uses)
            address_set_add(&layout->touched, use->offset, span_end(use->offset, use->size));
    }
    vec_sort(&layout->fields, compare_placed);
    address_set_join(&layout->touched);
    table_free(&paths);
}

static cJSON *add_row(struct layout *layout, uint64_t offset, uint64_t size, uint64_t depth) {
    if (offset / LINE_BYTES > layout->line) {
        layout->line = offset / LINE_BYTES;
        cJSON *boundary = view_object(view_object(layout->rows, NULL), "boundary");
        view_number(boundary, "line", layout->line);
        view_number(boundary, "offset", layout->line * LINE_BYTES);
    }
    cJSON *row = view_object(layout->rows, NULL);
    view_number(row, "offset", offset);
    view_number(row, "size", size);
    view_number(row, "depth", min_u64(depth, DEEPEST_INDENT));
    return row;
}

static void add_hole(struct layout *layout, uint64_t from, uint64_t to, uint64_t depth) {
    if (from >= to)
        return;
    view_flag(add_row(layout, from, to - from, depth), "is_hole", true);
    layout->unused += to - from;
}

static void describe_samples(struct layout *layout, const struct field_sum *field, cJSON *row) {
    view_text(row, "anchor", field_sum_anchor(field));
    cJSON *spe = figures_describe(layout->report, &field->figures, view_object(row, "spe"));
    view_share(spe, "share_of_type", field->figures.total_latency,
               layout->type->figures.total_latency);
    field_sum_describe_code(layout->report, field, MOST_CODE, row);
}

static const struct field_sum *next_field(const struct layout *layout, size_t member) {
    return layout->next_field < layout->fields.count &&
                   layout->fields.items[layout->next_field].member == member
               ? layout->fields.items[layout->next_field].field
               : NULL;
}

/* Those that are no member: a field of an array's elements, or one of several. */
static void add_other_fields(struct layout *layout, size_t member, uint64_t depth) {
    for (const struct field_sum *field; (field = next_field(layout, member));
         layout->next_field++) {
        cJSON *row = view_object(layout->rows, NULL);
        view_number(row, "depth", min_u64(depth, DEEPEST_INDENT));
        view_text(row, "name", field->path);
        describe_samples(layout, field, row);
    }
}

static void add_member(struct layout *layout, size_t number, bool has_own) {
    const struct data_member_record *member = &layout->members.items[number];
    const char *dot = strrchr(member->path, '.');
    cJSON *row = add_row(layout, member->offset, member->size, member->depth);
    view_text(row, "name", dot ? dot + 1 : member->path);
    view_text(row, "type", member->type);
    view_flag(row, "is_base", member->is_base);
    view_number(row, "bits", member->bits);
    view_number(row, "first_bit", member->first_bit);
    view_flag(row, "is_split",
              !has_own && !member->is_array &&
                  member->offset % LINE_BYTES + member->size > LINE_BYTES);
    const struct field_sum *field = next_field(layout, number);
    if (field &&
        (field->path == member->path || field->path == intern_format("%s[]", member->path))) {
        describe_samples(layout, field, row);
        layout->next_field++;
    } else if (!field && !has_own) {
        view_flag(row, "is_reached",
                  address_set_meets(&layout->touched, member->offset,
                                    span_end(member->offset, member->size)));
    }
    add_other_fields(layout, number, member->depth + 1);
}

/* A class may keep its members in the padding of its base, so only the innermost members count. */
static void add_members(struct layout *layout) {
    uint64_t end = 0;
    for (size_t i = 0; i < layout->members.count; i++) {
        const struct data_member_record *member = &layout->members.items[i];
        bool has_own = i + 1 < layout->members.count && member[1].depth > member->depth;
        add_hole(layout, end, member->offset, member->depth);
        add_member(layout, i, has_own);
        end = max_u64(end, span_end(member->offset, has_own ? 0 : member->size));
    }
    add_other_fields(layout, layout->members.count, 0);
    add_hole(layout, end, layout->type->record->size, 0);
}

static void describe_usual_start(const struct type_sum *type, cJSON *page) {
    if (!type->placed)
        return;
    uint64_t usual = 0;
    for (uint64_t start = 0; start < LINE_BYTES; start++)
        usual = type->starts[start] > type->starts[usual] ? start : usual;
    cJSON *item = view_object(page, "usual_start");
    view_number(item, "offset", usual);
    view_share(item, "share", type->starts[usual], type->placed);
}

void layout_describe(struct report *report, const struct type_sum *type, cJSON *page) {
    struct layout layout = {report, type,
                            profile_match(report->profile, data_member, 1, type->record->layout),
                            .rows = view_array(page, "rows")};
    place_fields(&layout);
    add_members(&layout);
    view_number(page, "unused", layout.unused);
    view_number(page, "line_count", (type->record->size + LINE_BYTES - 1) / LINE_BYTES);
    describe_usual_start(type, page);
    vec_free(&layout.fields);
    vec_free(&layout.touched);
}
