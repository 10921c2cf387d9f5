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

/* One field comes after another, and meanwhile `first` has each place's last mention. */
static void add(struct mentions *mentions, struct mention mention) {
    struct table_entry *entry =
        table_at(&mentions->first, table_key(mention.place), mention.number);
    if (entry->number > 0 && mentions->all.items[entry->number - 1].field == mention.field) {
        mentions->all.items[entry->number - 1].latency += mention.latency;
        return;
    }
    vec_push(&mentions->all, mention);
    entry->number = mentions->all.count;
}

void mentions_gather(struct mentions *mentions, const struct catalog *catalog,
                     const struct type_sums *sums) {
    vec_each (entry, &sums->fields) {
        const struct field_sum *field = entry->record;
        slice_each (use, field->uses) {
            const struct row_record *row =
                catalog_row_at(catalog_image(catalog, use->image), use->address);
            add(mentions, (struct mention){use->image, use->address, field, use->total_latency});
            if (row && field->type->record)
                add(mentions, (struct mention){row->file, row->line, field, use->total_latency});
        }
    }
    vec_sort(&mentions->all, compare_mentions);
    for (size_t i = mentions->all.count; i--;) {
        const struct mention *mention = &mentions->all.items[i];
        table_at(&mentions->first, table_key(mention->place), mention->number)->number = i + 1;
    }
}

void mentions_describe(const struct mentions *mentions, const char *place, uint64_t number,
                       cJSON *row) {
    const struct table_entry *first = table_find(&mentions->first, table_key(place), number);
    if (!first)
        return;
    cJSON *fields = view_array(row, "fields");
    size_t count = 0;
    for (const struct mention *mention = &mentions->all.items[first->number - 1];
         mention <= vec_last(&mentions->all) && mention->place == place &&
         mention->number == number;
         mention++) {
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
    table_free(&mentions->first);
}
