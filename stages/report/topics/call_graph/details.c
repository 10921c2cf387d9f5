/* What samples hold besides their stacks. */
#include "stages/report/html/site.h"
#include "stages/report/topics/call_graph/tables.h"

enum { MOST_VALUES = 8, MOST_BRANCHES = 50, MOST_ADDRESSES = 30 };

struct ranked {
    uint64_t weight;
    const void *record;
};

struct ranks {
    struct ranked *items;
    size_t count, capacity;
};

static int compare_ranked(const void *left_item, const void *right_item) {
    const struct ranked *left = left_item, *right = right_item;
    return left->weight != right->weight
               ? compare_u64(right->weight, left->weight)
               : compare_u64((uintptr_t)left->record, (uintptr_t)right->record);
}

static void keep_heaviest(struct ranks *ranks, size_t most) {
    vec_sort(ranks, compare_ranked);
    ranks->count = min_u64(ranks->count, most);
}

static void add_field(const struct graph *graph, struct field_value_slice values, cJSON *field) {
    struct ranks ranks = {0};
    slice_each (value, values)
        vec_push(&ranks, (struct ranked){value->samples, value});
    keep_heaviest(&ranks, MOST_VALUES);
    view_text(field, "name", values.items->field);
    view_number(field, "other_values", values.count - ranks.count);
    cJSON *list = view_array(field, "values");
    vec_each (rank, &ranks) {
        cJSON *item = view_object(list, NULL);
        view_text(item, "value", ((const struct field_value_record *)rank->record)->value);
        view_number(item, "samples", rank->weight);
        view_share(item, "share", rank->weight, graph->measure->samples);
    }
    vec_free(&ranks);
}

static void add_fields(const struct graph *graph, cJSON *parent) {
    const struct profile *profile = graph->report->profile;
    struct field_value_slice all = profile_match(profile, field_value, 1, graph->measure->event);
    cJSON *fields = all.count ? view_array(parent, "fields") : NULL;
    for (size_t at = 0; at < all.count;) {
        struct field_value_slice values =
            profile_match(profile, field_value, 2, graph->measure->event, all.items[at].field);
        add_field(graph, values, view_object(fields, NULL));
        at += values.count;
    }
}

static void add_branches(const struct graph *graph, cJSON *parent) {
    const struct catalog *catalog = &graph->report->catalog;
    struct sampled_branch_slice all =
        profile_match(catalog->profile, sampled_branch, 1, graph->measure->event);
    struct ranks ranks = {0};
    uint64_t total = 0;
    slice_each (branch, all) {
        vec_push(&ranks, (struct ranked){branch->count, branch});
        total += branch->count;
    }
    if (!all.count)
        return;
    keep_heaviest(&ranks, MOST_BRANCHES);
    cJSON *branches = view_object(parent, "branches");
    view_number(branches, "taken", total);
    view_number(branches, "distinct", all.count);
    cJSON *list = view_array(branches, "hottest");
    vec_each (rank, &ranks) {
        const struct sampled_branch_record *branch = rank->record;
        cJSON *item = view_object(list, NULL);
        site_add_place(catalog_image(catalog, branch->image), branch->address, item, "from");
        site_add_place(catalog_image(catalog, branch->target_image), branch->target, item, "to");
        view_number(item, "count", branch->count);
        view_share(item, "share", branch->count, total);
        view_number(item, "mispredicted", branch->mispredicted);
    }
    vec_free(&ranks);
}

static void add_unnamed_addresses(const struct graph *graph, cJSON *parent) {
    const struct catalog *catalog = &graph->report->catalog;
    struct sample_spot_slice spots =
        profile_match(catalog->profile, sample_spot, 1, graph->measure->event);
    struct ranks ranks = {0};
    slice_each (spot, spots) {
        const struct image_subject *image = catalog_image(catalog, spot->image);
        if (spot->self_samples && spot->address && image &&
            !catalog_function_at(image, spot->address))
            vec_push(&ranks, (struct ranked){spot->self_period, spot});
    }
    keep_heaviest(&ranks, MOST_ADDRESSES);
    cJSON *list = ranks.count ? view_array(parent, "unnamed_addresses") : NULL;
    vec_each (rank, &ranks) {
        const struct sample_spot_record *spot = rank->record;
        cJSON *item = view_object(list, NULL);
        view_text(item, "image", catalog_image(catalog, spot->image)->is.name);
        view_address(item, "address", spot->address);
        graph_add_amount(graph, spot->self_samples, spot->self_period, item);
    }
    vec_free(&ranks);
}

void details_add(const struct graph *graph, cJSON *parent) {
    add_fields(graph, parent);
    add_branches(graph, parent);
    add_unnamed_addresses(graph, parent);
}
