/* Which data the misses fell on: variables, maps, pages and cache lines. */
#include "pipeline/analysis/spe_limits.h"
#include "stages/report/html/columns.h"
#include "stages/report/topics/spe/parts.h"

enum { MOST_VARIABLES = 100, MOST_MAPPINGS = 100, PAGES_SHOWN = 100, MOST_USERS = 2 };

#define AT(name) offsetof(struct touch_figures, name)

static const struct {
    struct column column;
    size_t offset;
} touch_misses[] = {
    {{"L1D misses", "l1d_miss"}, AT(l1d_miss)},
    {{"LLC misses", "llc_miss"}, AT(llc_miss)},
    {{"TLB misses", "tlb_miss"}, AT(tlb_miss)},
    {{"From a peer", "from_peer", "Loads that another core's cache or another chip served"},
     AT(from_peer)},
};

void touches_describe(const struct report *report, const struct touch_figures *figures,
                      cJSON *row) {
    view_number(row, "samples", figures->samples);
    view_number(row, "writes", figures->writes);
    for (size_t i = 0; i < COUNT_OF(touch_misses); i++)
        view_number(row, touch_misses[i].column.key,
                    *field_number(&(struct field){.offset = touch_misses[i].offset}, figures));
    cJSON *cycles = view_object(row, "cycles");
    view_number(cycles, "total", figures->latency);
    view_share(cycles, "share", figures->latency, figures_total(report->profile)->total_latency);
}

static void describe_variable(struct report *report, const struct entry *entry, cJSON *row) {
    const struct spe_use_record *first = entry->record;
    const struct variable_record *variable =
        lookup_variable(report->profile, first->data_image, first->data_address);
    const struct image_subject *image = catalog_image(&report->catalog, first->data_image);
    if (variable) {
        view_text(row, "name", variable->name);
        view_number(row, "size", variable->size);
    }
    view_flag(row, "is_symbol", variable && variable->is_symbol);
    view_text(row, "image", image ? image->is.name : NULL);
    view_address(row, "address", first->data_address);
    figures_describe(report, &entry->figures, row);
    struct entries users = {0};
    struct spe_use_slice uses =
        profile_match(report->profile, spe_use, 2, first->data_image, first->data_address);
    slice_each (use, uses)
        entries_add(&users, use, spe_figures_of(use));
    entries_sort(&users, offsetof(struct spe_figures, total_latency));
    cJSON *code = view_array(row, "code");
    for (size_t i = 0; i < min_u64(users.count, MOST_USERS); i++) {
        const struct spe_use_record *use = users.items[i].record;
        figures_describe_code(report, use->image, use->address, view_object(code, NULL));
    }
    vec_free(&users);
}

static void describe_variables(struct report *report, cJSON *rows) {
    struct entries entries = {0};
    profile_each (use, report->profile, spe_use) {
        const struct spe_use_record *last = entries.count ? vec_last(&entries)->record : NULL;
        if (last && last->data_image == use->data_image && last->data_address == use->data_address)
            spe_figures_add(&vec_last(&entries)->figures, spe_figures_of(use));
        else
            entries_add(&entries, use, spe_figures_of(use));
    }
    miss_tables_keep_notable(report, &entries, MOST_VARIABLES, rows, "variable");
    vec_each (entry, &entries)
        describe_variable(report, entry, view_object(rows, NULL));
    vec_free(&entries);
}

static void describe_mappings(struct report *report, cJSON *rows) {
    struct entries entries = {0};
    profile_each (mapping, report->profile, spe_mapping)
        entries_add(&entries, mapping, spe_figures_of(mapping));
    miss_tables_keep_notable(report, &entries, MOST_MAPPINGS, rows, NULL);
    uint64_t unmapped = 0, all = 0;
    profile_each (mapping, report->profile, spe_mapping) {
        all += mapping->samples;
        unmapped += mapping->end || mapping->pid == NO_ID ? 0 : mapping->samples;
    }
    view_share(report->view, "unmapped_share", unmapped, all);
    vec_each (entry, &entries) {
        const struct spe_mapping_record *mapping = entry->record;
        cJSON *row = view_object(rows, NULL);
        view_text(row, "path", mapping->path);
        if (mapping->pid != NO_ID)
            view_number(row, "pid", mapping->pid);
        if (mapping->end) {
            view_address(row, "start", mapping->start);
            view_number(row, "size", mapping->end - mapping->start);
        }
        figures_describe(report, &entry->figures, row);
    }
    vec_free(&entries);
}

static int compare_pages(const void *left, const void *right) {
    const struct spe_page_record *a = left, *b = right;
    int order = compare_u64(b->latency, a->latency);
    order = order ? order : compare_u64(b->samples, a->samples);
    return order ? order : compare_u64(a->heat, b->heat);
}

static void describe_pages(struct report *report, cJSON *rows) {
    VEC(struct spe_page_record) pages = {0};
    profile_each (page, report->profile, spe_page) {
        struct spe_page_record *last = pages.count ? vec_last(&pages) : NULL;
        if (last && last->recording == page->recording && last->pid == page->pid &&
            last->start == page->start && last->path == page->path) {
            touch_figures_add(touch_figures_of(last), touch_figures_of(page));
        } else {
            vec_push(&pages, *page);
            vec_last(&pages)->heat = pages.count; /* of no more use, so it settles ties */
        }
    }
    vec_sort(&pages, compare_pages);
    miss_tables_note_selection(report, rows, PAGES_SHOWN, pages.count, NULL);
    pages.count = min_u64(pages.count, PAGES_SHOWN);
    vec_each (page, &pages) {
        cJSON *row = view_object(rows, NULL);
        view_address(row, "address", page->start);
        view_text(row, "path", page->path);
        if (page->pid != NO_ID)
            view_number(row, "pid", page->pid);
        touches_describe(report, touch_figures_of(page), row);
    }
    vec_free(&pages);
}

static bool has_data(const struct profile *profile) {
    return figures_total(profile) && profile_all(profile, spe_mapping).count;
}

static bool describe(struct report *report) {
    const struct profile *profile = report->profile;
    if (!has_data(profile))
        return true;
    cJSON *spe = view_shared_object(report->summary, "spe");
    for (size_t i = 0; i < COUNT_OF(touch_misses); i++)
        columns_add(report, "touch_misses", touch_misses[i].column);
    describe_variables(report, view_array(spe, "variables"));
    describe_mappings(report, view_array(spe, "mappings"));
    describe_pages(report, view_array(spe, "pages"));
    view_flag(spe, "pages_capped", profile_find(profile, spe_floor, 1, RECORD_SPE_PAGE));
    sharing_describe(report, spe);
    view_flag(spe, "cache_lines_capped", profile_find(profile, spe_floor, 1, RECORD_SPE_TOUCH));
    uint64_t most;
    if (spe_most_misses_dropped(profile, RECORD_SPE_TOUCH, &most) && most)
        view_number(spe, "cache_lines_most_misses_dropped", most);
    if (spe_most_misses_dropped(profile, RECORD_SPE_PAGE, &most) && most)
        view_number(spe, "pages_most_misses_dropped", most);
    timelines_plot_addresses(report);
    return true;
}

static bool write_page(struct report *report) {
    if (!has_data(report->profile))
        return true;
    cJSON *page = view_object(NULL, NULL);
    view_verbatim(page, "title", "Maps, pages and cache lines");
    return report_write_page(report, "data_side/page.html", "data.html", page);
}

const struct topic data_side_topic = {"data_side", .describe = describe, .write = write_page};
