#include "stages/report/topics/spe/figures.h"

#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"

#include <inttypes.h>
#include <math.h>

#define AT(name) offsetof(struct spe_figures, name)

const struct miss_kind miss_kinds[MISS_KINDS] = {
    {"l1d_miss", "L1D", "L1D misses", "L1D misses", "L1D accesses", AT(l1d_miss)},
    {"llc_miss", "LLC", "LLC misses", "LLC misses", "LLC accesses", AT(llc_miss)},
    {"tlb_miss", "TLB", "TLB misses", "TLB misses", "TLB accesses", AT(tlb_miss)},
    {"branch_miss", "branch", "Branch misses", "branch misses", "branches", AT(branch_miss)},
    {"remote_access", "remote", "Remote", "remote accesses", "loads and stores", AT(remote_access)},
};

struct latency_parts figures_split_latency(const struct spe_figures *figures) {
    uint64_t issue = min_u64(figures->issue_latency, figures->total_latency),
             translation = min_u64(figures->translation_latency, figures->total_latency - issue);
    return (struct latency_parts){issue, translation, figures->total_latency - issue - translation};
}

struct rate figures_rate(const struct spe_figures *figures, enum miss kind) {
    struct rate rate = {.count = figures_misses(figures, kind),
                        .of = figure_at(figures, miss_kinds[kind].offset + sizeof(uint64_t))};
    rate.is_known = !figures->filtered && rate.of && rate.count <= rate.of;
    if (!rate.is_known)
        return rate;
    const double z = 1.959963984540054;
    double trials = (double)rate.of, pull = z * z / trials;
    rate.value = (double)rate.count / trials;
    double middle = rate.value + pull / 2,
           reach = sqrt(pull * (rate.value * (1 - rate.value) + pull / 4));
    rate.low = rate.count ? (middle - reach) / (1 + pull) : 0;
    rate.high = rate.count < rate.of ? (middle + reach) / (1 + pull) : 1;
    return rate;
}

const struct spe_figures *figures_total(const struct profile *profile) {
    const struct spe_total_record *total = profile_find(profile, spe_total, 1, "");
    return total ? spe_figures_of(total) : NULL;
}

#define ADD_SCALED(type, name, kind, rule) scaled->name += cpu->name * cpu->period;

bool figures_estimate(const struct profile *profile, struct spe_figures *scaled) {
    *scaled = (struct spe_figures){0};
    profile_each (cpu, profile, spe_cpu) {
        if (!cpu->period)
            return false;
        SPE_FIGURES(ADD_SCALED, spe_figures)
    }
    return true;
}

void figures_describe_rate(struct rate rate, uint64_t total, cJSON *parent, const char *key) {
    if (!rate.count && !rate.is_known)
        return;
    cJSON *item = view_object(parent, key);
    view_number(item, "count", rate.count);
    view_share(item, "share", rate.count, total);
    if (!rate.is_known)
        return;
    view_number(item, "of", rate.of);
    view_real(item, "rate", rate.value);
    view_real(item, "low", rate.low);
    view_real(item, "high", rate.high);
    if (rate.of < FEW_SAMPLES)
        view_flag(item, "few", true);
}

cJSON *figures_describe(const struct report *report, const struct spe_figures *figures,
                        cJSON *item) {
    const struct spe_figures *total = figures_total(report->profile);
    view_number(item, "samples", figures->samples);
    for (enum miss kind = 0; kind < MISS_KINDS; kind++)
        view_number(item, miss_kinds[kind].key, figures_misses(figures, kind));
    view_share(item, "share", figures->samples, total->samples);
    view_number(item, "loads", figures->loads);
    view_number(item, "stores", figures->stores);
    if (figures->filtered)
        view_number(item, "filtered", figures->filtered);
    cJSON *cycles = view_object(item, "cycles"), *misses = view_object(item, "misses");
    view_number(cycles, "total", figures->total_latency);
    view_number(cycles, "issue", figures->issue_latency);
    view_number(cycles, "translation", figures->translation_latency);
    view_number(cycles, "execution", figures_split_latency(figures).execution);
    view_number(cycles, "loads", figures->load_latency);
    view_share(cycles, "share", figures->total_latency, total->total_latency);
    for (enum miss kind = 0; kind < MISS_KINDS; kind++)
        figures_describe_rate(figures_rate(figures, kind), figures_misses(total, kind), misses,
                              miss_kinds[kind].key);
    return item;
}

/* The innermost first. */
static void describe_inlining(struct report *report, const struct function_subject *function,
                              uint64_t address, cJSON *item) {
    struct inlining inlining = lookup_inlining(function->image->inlined, function->record, address);
    cJSON *chain = NULL;
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));) {
        chain = chain ? chain : view_array(item, "inlined");
        cJSON *step = view_object(chain, NULL);
        view_text(step, "name", copy->name);
        view_text(step, "call_file", copy->call_file);
        view_number(step, "call_line", copy->call_line);
        view_text(step, "link", site_link_to_line(report, copy->call_file, copy->call_line));
    }
}

const char *figures_link_to_code(struct report *report, const char *image, uint64_t address) {
    const struct function_subject *function =
        catalog_function_at(catalog_image(&report->catalog, image), address);
    if (!function)
        return NULL;
    return function->is.page ? site_link(function, address)
                             : site_link_to_function(report, function);
}

void figures_describe_code(struct report *report, const char *image, uint64_t address,
                           cJSON *item) {
    const struct image_subject *subject = catalog_image(&report->catalog, image);
    const struct function_subject *function = catalog_function_at(subject, address);
    view_text(item, "place", site_name(subject, address));
    view_text(item, "image", subject ? subject->is.name : NULL);
    view_address(item, "address", address);
    view_text(item, "link", figures_link_to_code(report, image, address));
    site_add_source(report, subject, address, item);
    if (function)
        describe_inlining(report, function, address, item);
}

const char *figures_name_code(struct report *report, const char *image, uint64_t address) {
    const struct image_subject *subject = catalog_image(&report->catalog, image);
    const struct row_record *row = catalog_row_at(subject, address);
    return row ? intern_format("%s:%" PRIu32, site_label(report, row->file), row->line)
               : site_name(subject, address);
}

struct table_entry *figures_entry_of_line(struct report *report, struct table *lines,
                                          const struct spe_instruction_record *instruction) {
    const struct row_record *row =
        catalog_row_at(catalog_image(&report->catalog, instruction->image), instruction->address);
    return row ? table_at(lines, table_key(row->file), row->line)
               : table_at(lines, table_key(instruction), 0);
}

void entries_add(struct entries *entries, const void *record, const struct spe_figures *figures) {
    vec_push(entries, (struct entry){record, *figures, entries->count});
}

static int compare_entries(const void *left, const void *right, void *offset) {
    const struct entry *a = left, *b = right;
    int order = compare_u64(figure_at(&b->figures, *(size_t *)offset),
                            figure_at(&a->figures, *(size_t *)offset));
    order = order ? order : compare_u64(b->figures.samples, a->figures.samples);
    return order ? order : compare_u64(a->order, b->order);
}

void entries_sort(struct entries *entries, size_t offset) {
    if (entries->count)
        qsort_r(entries->items, entries->count, sizeof *entries->items, compare_entries, &offset);
}

void entries_keep_notable(struct entries *entries, size_t most) {
    entries_sort(entries, AT(total_latency));
    size_t kept = min_u64(entries->count, most);
    for (enum miss kind = 0; kind < MISS_KINDS && kept < entries->count; kind++) {
        /* Only those with such a miss need sorting, and they are few. */
        struct entries rest = {entries->items + kept};
        for (struct entry *entry = rest.items; entry < entries->items + entries->count; entry++) {
            if (!figures_misses(&entry->figures, kind))
                continue;
            struct entry moved = rest.items[rest.count];
            rest.items[rest.count++] = *entry;
            *entry = moved;
        }
        entries_sort(&rest, miss_kinds[kind].offset);
        kept += min_u64(rest.count, most / MISS_KINDS);
    }
    entries->count = kept;
    entries_sort(entries, AT(total_latency));
}
