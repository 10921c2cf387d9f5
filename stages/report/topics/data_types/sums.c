#include "stages/report/topics/data_types/sums.h"

#include "pipeline/base/intern.h"

#include <inttypes.h>
#include <xxhash.h>

#define BY_LATENCY offsetof(struct spe_figures, total_latency)

static struct type_sum *type_of(struct type_sums *sums, const struct profile *profile,
                                const struct data_use_record *use) {
    struct table_entry *entry = table_at(&sums->by_layout, use->layout, table_key(use->type));
    if (!entry->pointer) {
        struct type_sum type = {use->type, profile_find(profile, data_type, 1, use->layout)};
        entry->pointer = memory_copy(&type, sizeof type);
        entries_add(&sums->types, entry->pointer, &type.figures);
    }
    return entry->pointer;
}

static void add_field(struct type_sums *sums, struct type_sum *type, struct data_use_slice uses) {
    struct field_sum sum = {type, uses.items->field, data_field_name(type->name, uses.items->field),
                            uses.items->offset, .uses = uses};
    slice_each (use, uses) {
        sum.end = max_u64(sum.end, span_end(use->offset, use->size));
        spe_figures_add(&sum.figures, spe_figures_of(use));
        if (use->is_lent) {
            spe_figures_add(&sums->lent, spe_figures_of(use));
            type->lent += use->samples;
        }
    }
    const struct field_sum *field = memory_copy(&sum, sizeof sum);
    entries_add(&sums->fields, field, &field->figures);
    entries_add(&type->fields, field, &field->figures);
    spe_figures_add(&type->figures, &field->figures);
}

void type_sums_gather(struct type_sums *sums, const struct profile *profile) {
    struct data_use_slice all = profile_all(profile, data_use), run = {all.items};
    slice_each (use, all) {
        spe_figures_add(&sums->all, spe_figures_of(use));
        if (!*use->type)
            spe_figures_add(&sums->unnamed[use->reason < UNNAMED_REASONS ? use->reason : 0],
                            spe_figures_of(use));
        run.count++;
        if (use < vec_last(&all) && use[1].type == use->type && use[1].field == use->field &&
            use[1].layout == use->layout)
            continue;
        if (*use->type)
            add_field(sums, type_of(sums, profile, use), run);
        run = (struct data_use_slice){use + 1};
    }
    vec_each (entry, &sums->types) {
        struct type_sum *type = type_sum_of(entry);
        entry->figures = type->figures;
        entries_sort(&type->fields, BY_LATENCY);
        spe_figures_add(&sums->named, &type->figures);
        if (type->record)
            spe_figures_add(&sums->in_structures, &type->figures);
    }
}

void type_sums_place(struct type_sums *sums, const struct profile *profile) {
    struct table lines = {0};
    profile_each (touch, profile, spe_touch) {
        const struct data_access_record *access =
            touch->l1d_miss ? data_access_at(profile, touch->image, touch->address) : NULL;
        const struct table_entry *entry =
            access && access->choices == 1
                ? table_find(&sums->by_layout, access->layout, table_key(access->type))
                : NULL;
        struct type_sum *type = entry ? entry->pointer : NULL;
        if (!type || !type->page)
            continue;
        type->starts[(touch->start - access->offset) % LINE_BYTES] += touch->l1d_miss;
        type->placed += touch->l1d_miss;
        type->from_peer += touch->from_peer;
        type->lines += !table_at(&lines, table_key(type), touch->start / LINE_BYTES)->number++;
    }
    table_free(&lines);
}

void type_sums_free(struct type_sums *sums) {
    vec_each (entry, &sums->fields)
        free((void *)entry->record);
    vec_each (entry, &sums->types) {
        vec_free(&type_sum_of(entry)->fields);
        vec_free(&type_sum_of(entry)->advice);
        free(type_sum_of(entry));
    }
    vec_free(&sums->fields);
    vec_free(&sums->types);
    table_free(&sums->by_layout);
}

const char *field_sum_anchor(const struct field_sum *field) {
    return intern_format("f%08" PRIx32, (uint32_t)XXH3_64bits(field->path, strlen(field->path)));
}

const char *field_sum_link(const struct field_sum *field) {
    return field->type->page ? intern_format("%s#%s", field->type->page, field_sum_anchor(field))
                             : NULL;
}

void field_sum_describe_code(struct report *report, const struct field_sum *field, size_t most,
                             cJSON *row) {
    struct entries lines = {0};
    struct table numbers = {0};
    slice_each (use, field->uses) {
        const struct image_subject *image = catalog_image(&report->catalog, use->image);
        const struct row_record *line = catalog_row_at(image, use->address);
        struct table_entry *known =
            table_at(&numbers, table_key(catalog_function_at(image, use->address)),
                     line ? table_hash(table_key(line->file), line->line) : use->address);
        if (!lines.count || !known->number) {
            entries_add(&lines, use, &(struct spe_figures){0});
            known->number = lines.count;
        }
        struct entry *entry = &lines.items[known->number - 1];
        spe_figures_add(&entry->figures, spe_figures_of(use));
        if (use->total_latency > ((const struct data_use_record *)entry->record)->total_latency)
            entry->record = use;
    }
    entries_sort(&lines, BY_LATENCY);
    cJSON *code = view_array(row, "code");
    for (size_t i = 0; i < min_u64(lines.count, most); i++) {
        const struct data_use_record *use = lines.items[i].record;
        cJSON *item = view_object(code, NULL);
        figures_describe_code(report, use->image, use->address, item);
        view_share(item, "share", lines.items[i].figures.total_latency,
                   field->figures.total_latency);
    }
    view_number(row, "code_left_out", lines.count - min_u64(lines.count, most));
    table_free(&numbers);
    vec_free(&lines);
}
