/* The words that the kernel had changed in its own code, and which of them ran. */
#include "pipeline/image/a64.h"
#include "stages/report/disassembly/disassembler.h"
#include "stages/report/html/lists.h"
#include "stages/report/html/site.h"

#include <inttypes.h>

struct patched_site {
    const struct patch_record *patch;
    uint64_t count;
    uint32_t word;
    bool changes_flow;
};

struct patched_sites {
    struct patched_site *items;
    size_t count, capacity;
};

static bool is_branch(uint32_t word) {
    enum a64_flow flow = a64_classify(word).flow;
    return flow == A64_DIRECT || flow == A64_INDIRECT;
}

/* Those that change the flow come first: they are few, and they are what misleads a decoder. */
static int compare_sites(const void *left_item, const void *right_item) {
    const struct patched_site *left = left_item, *right = right_item;
    int order = left->changes_flow != right->changes_flow ? right->changes_flow - left->changes_flow
                                                          : compare_u64(right->count, left->count);
    return order ? order : compare_u64((uintptr_t)left->patch, (uintptr_t)right->patch);
}

static void add_operation(cJSON *parent, const char *key, uint32_t word, uint64_t address) {
    struct disassembly operation = disassemble_word(word, address);
    view_format(parent, key, "%s%s%s", operation.mnemonic, *operation.operands ? " " : "",
                operation.operands);
}

static void add_target(const struct report *report, const struct patch_record *patch, uint32_t word,
                       cJSON *row, const char *key) {
    struct disassembly operation = disassemble_word(word, patch->address);
    const struct image_subject *image = catalog_image(&report->catalog, patch->image);
    if (operation.has_target && catalog_function_at(image, operation.target))
        view_text(row, key, site_name(image, operation.target));
}

static void describe_site(struct report *report, const struct patched_site *site, cJSON *row) {
    const struct patch_record *patch = site->patch;
    view_number(row, "count", site->count);
    site_describe(report, patch->image, patch->address, row);
    add_operation(row, "was", (uint32_t)patch->original, patch->address);
    add_operation(row, "is", site->word, patch->address);
    add_target(report, patch, (uint32_t)patch->original, row, "was_target");
    add_target(report, patch, site->word, row, "is_target");
    view_format(row, "was_word", "0x%08" PRIx32, (uint32_t)patch->original);
    view_format(row, "is_word", "0x%08" PRIx32, site->word);
    view_flag(row, "changes_flow", site->changes_flow);
}

static struct patched_sites gather(const struct report *report) {
    struct patched_sites sites = {0};
    profile_each (patch, report->profile, patch) {
        const struct image_subject *image = catalog_image(&report->catalog, patch->image);
        const struct function_subject *function = catalog_function_at(image, patch->address);
        if (!function)
            continue;
        struct bytes code = bytes_slice(function->record->code,
                                        patch->address - function->record->address, A64_WIDTH);
        uint64_t count = spans_count_at(&image->spans, patch->address);
        if (!count || code.size < A64_WIDTH)
            continue;
        uint32_t word = load_u32(code.data);
        bool changes_flow = is_branch(word) || is_branch((uint32_t)patch->original);
        vec_push(&sites, (struct patched_site){patch, count, word, changes_flow});
    }
    vec_sort(&sites, compare_sites);
    return sites;
}

static void weigh(struct report *report) {
    struct patched_sites sites = gather(report);
    vec_each (site, &sites)
        catalog_point_at(catalog_image(&report->catalog, site->patch->image), site->patch->address);
    vec_free(&sites);
}

static bool describe(struct report *report) {
    struct patched_sites sites = gather(report);
    if (sites.count) {
        cJSON *table = view_array(report->summary, "patched_sites");
        uint64_t flow_changes = 0;
        vec_each (site, &sites) {
            describe_site(report, site, view_object(table, NULL));
            flow_changes += site->changes_flow;
        }
        cJSON *view = lists_add(report, table,
                                (struct list){"patch_table", "Patched kernel code", "patches.html",
                                              "patches/list.html", SITES_SHOWN});
        view_number(view, "flow_changes", flow_changes);
    }
    vec_free(&sites);
    return true;
}

static void describe_function(struct report *report, const struct function_subject *function,
                              cJSON *page) {
    const struct function_record *record = function->record;
    struct patch_slice patches = profile_match(report->profile, patch, 1, record->image);
    size_t rank = vec_rank(&patches, address, span_end(record->address, record->size) - 1);
    if (rank && patches.items[rank - 1].address >= record->address)
        view_flag(page, "has_patches", true);
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    const struct patch_record *patch =
        profile_find(report->profile, patch, 2, function->record->image, listed.address);
    if (patch)
        add_operation(row, "was", (uint32_t)patch->original, listed.address);
}

const struct topic patches_topic = {"patches", .weigh = weigh, .describe = describe,
                                    .function_page = describe_function,
                                    .instruction_row = describe_instruction};
