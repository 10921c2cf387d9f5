#include "stages/report/topics/data_types/parts.h"

enum { MOST_FIELDS = 3 };

struct mention {
    const char *place;
    uint64_t number;
    const struct field_sum *field;
    uint64_t latency;
};

static int compare_mentions(const void *left, const void *right) {
    const struct mention *a = left, *b = right;
    int order = compare_u64(table_key(a->place), table_key(b->place));
    order = order ? order : compare_u64(a->number, b->number);
    order = order ? order : compare_u64(b->latency, a->latency);
    return order ? order
                 : compare_u64(table_key(a->field->uses.items), table_key(b->field->uses.items));
}

/* One field comes after another. `last` has each place's last mention, from 1. */
static void add(struct mentions *mentions, struct table *last, struct mention mention) {
    struct table_entry *entry = table_at(last, table_key(mention.place), mention.number);
    if (entry->number > 0 && mentions->all.items[entry->number - 1].field == mention.field) {
        mentions->all.items[entry->number - 1].latency += mention.latency;
        return;
    }
    vec_push(&mentions->all, mention);
    entry->number = mentions->all.count;
}

void mentions_gather(struct mentions *mentions, const struct catalog *catalog,
                     const struct type_sums *sums) {
    struct table last = {0};
    vec_each (entry, &sums->fields) {
        const struct field_sum *field = entry->record;
        slice_each (use, field->uses) {
            const struct row_record *row =
                catalog_row_at(catalog_image(catalog, use->image), use->address);
            add(mentions, &last,
                (struct mention){use->image, use->address, field, use->total_latency});
            if (row && field->type->record)
                add(mentions, &last,
                    (struct mention){row->file, row->line, field, use->total_latency});
        }
    }
    vec_sort(&mentions->all, compare_mentions);
    table_free(&last);
}

static bool is_before(const struct mention *mention, const char *place, uint64_t number) {
    return mention->place == place ? mention->number < number
                                   : table_key(mention->place) < table_key(place);
}

static void seek(struct mentions *mentions, const char *place, uint64_t number) {
    const struct mention *all = mentions->all.items;
    size_t low = mentions->next, high = mentions->all.count;
    if (low && !is_before(&all[low - 1], place, number))
        low = 0;
    else if (low < high && !is_before(&all[low], place, number))
        high = low;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(&all[middle], place, number))
            low = middle + 1;
        else
            high = middle;
    }
    mentions->next = low;
}

void mentions_describe(struct mentions *mentions, const char *place, uint64_t number, cJSON *row) {
    cJSON *fields = NULL;
    size_t count = 0;
    for (seek(mentions, place, number); mentions->next < mentions->all.count; mentions->next++) {
        const struct mention *mention = &mentions->all.items[mentions->next];
        if (mention->place != place || mention->number != number)
            break;
        fields = fields ? fields : view_array(row, "fields");
        if (++count > MOST_FIELDS)
            continue;
        cJSON *item = view_object(fields, NULL);
        view_text(item, "name", mention->field->name);
        view_text(item, "link", field_sum_link(mention->field));
    }
    if (count > MOST_FIELDS)
        view_number(row, "other_fields", count - MOST_FIELDS);
}

void mentions_free(struct mentions *mentions) {
    vec_free(&mentions->all);
}
