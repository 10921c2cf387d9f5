/* Where the traced instructions went. */
#include "pipeline/analysis/cycles.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "pipeline/image/a64.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/topics/hottest.h"

#include <inttypes.h>

enum { MOST_TARGETS = 3 };

/* Where the trace counts cycles they rank the code, and instructions only break ties. */
static const double WEIGHT_BESIDE_CYCLES = 1e-9;

static uint64_t total_executed(const struct report *report) {
    return profile_counter(report->profile, "trace.instructions");
}

static double share_of(const struct report *report, double executed) {
    return executed / (double)max_u64(total_executed(report), 1);
}

static void weigh(struct report *report) {
    double unit = share_of(report, cycles_are_placed(report->profile) ? WEIGHT_BESIDE_CYCLES : 1);
    vec_each (image, &report->catalog.images) {
        vec_each (span, &image->spans) {
            uint64_t instructions = (span->end - span->address) / span->width;
            catalog_mark(image, (struct mark){span->address, span->end,
                                              unit * (double)span->count * (double)instructions});
        }
    }
    struct coverage_slice files = profile_match(report->profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files)
        catalog_file(&report->catalog, file->file)->is.weight += unit * (double)file->executed;
}

static void describe_rows(const struct ranking *ranking, uint64_t total) {
    vec_each (item, ranking) {
        uint64_t executed = (*item)->coverage->executed;
        view_number((*item)->row, "executed", executed);
        if (executed)
            view_share((*item)->row, "share", executed, total);
    }
}

static void find_hot_function(struct report *report, const struct function_subject *function) {
    const struct coverage_record *coverage = function->is.coverage;
    double share = share_of(report, (double)coverage->executed);
    const char *evidence = wording_count(coverage->executed, "instruction");
    if (coverage->entries > 1 && *function->record->name)
        evidence = intern_format(
            "%s in %s (about %s each)", evidence, wording_count(coverage->entries, "call"),
            wording_count(coverage->executed / coverage->entries, "instruction"));
    if (share >= NOTABLE_SHARE)
        vec_push(&report->findings,
                 (struct finding){0.5 + share / 4, "hot-function",
                                  intern_format("%s runs %s of all instructions", function->is.name,
                                                wording_percent(share)),
                                  intern_format("It ran %s, apart from its callees.", evidence),
                                  site_link_to_function(report, function)});
}

static void find_hot_line(struct report *report) {
    const struct line_record *hottest = NULL;
    profile_each (line, report->profile, line)
        if ((!hottest || line->executed > hottest->executed) &&
            catalog_file(&report->catalog, line->file)->is.page)
            hottest = line;
    double share = hottest ? share_of(report, (double)hottest->executed) : 0;
    if (!hottest || share < NOTABLE_SHARE)
        return;
    vec_push(
        &report->findings,
        (struct finding){
            0.4 + share / 4, "hot-line",
            intern_format("%s:%" PRIu64 " is the busiest line, with %s of all instructions",
                          site_label(report, hottest->file), hottest->line, wording_percent(share)),
            intern_format("It accounts for %s.", wording_count(hottest->executed, "instruction")),
            site_link_to_line(report, hottest->file, hottest->line)});
}

static bool describe(struct report *report) {
    if (!facts_have_trace(report->profile))
        return true;
    const struct catalog *catalog = &report->catalog;
    describe_rows(&catalog->ranked_images, total_executed(report));
    describe_rows(&catalog->ranked_files, total_executed(report));
    describe_rows(&catalog->function_rows, total_executed(report));
    vec_each (function, &catalog->function_rows)
        view_number((*function)->row, "entries", (*function)->coverage->entries);
    if (cycles_are_placed(report->profile))
        return true;
    struct hot_functions hottest = {0};
    vec_each (function, &catalog->ranked_functions)
        if ((*function)->coverage->executed)
            vec_push(&hottest, (struct hot_function){(struct function_subject *)*function,
                                                     (*function)->coverage->executed});
    if (hottest.count) {
        hottest_show(report, &hottest, total_executed(report), "hottest");
        find_hot_function(report, hottest.items->is);
    }
    find_hot_line(report);
    vec_free(&hottest);
    return true;
}

static void describe_function(struct report *report, const struct function_subject *function,
                              cJSON *page) {
    (void)report;
    double most = 0;
    const struct spans *spans = &function->image->spans;
    uint64_t start = function->record->address, end = span_end(start, function->record->size);
    for (size_t i = max_u64(vec_rank(spans, address, start), 1) - 1;
         i < spans->count && spans->items[i].address < end; i++)
        if (spans->items[i].end > start && (double)spans->items[i].count > most)
            most = (double)spans->items[i].count;
    view_real(page, "most_runs", most);
}

static int compare_edges(const void *left_item, const void *right_item) {
    const struct edge_record *left = *(struct edge_record *const *)left_item,
                             *right = *(struct edge_record *const *)right_item;
    return left->count != right->count ? compare_u64(right->count, left->count)
                                       : compare_u64((uintptr_t)left, (uintptr_t)right);
}

/* Where an indirect jump or call went, which the code alone does not say. */
static void add_destinations(struct report *report, const struct function_subject *function,
                             uint64_t address, cJSON *row) {
    VEC(const struct edge_record *) edges = {0};
    struct edge_slice all =
        profile_match(report->profile, edge, 2, function->record->image, address);
    slice_each (edge, all)
        if (edge->kind != EDGE_RETURN && *edge->target_image)
            vec_push(&edges, edge);
    vec_sort(&edges, compare_edges);
    cJSON *destinations = edges.count ? view_array(row, "destinations") : NULL;
    for (size_t i = 0; i < min_u64(edges.count, MOST_TARGETS); i++) {
        const struct edge_record *edge = edges.items[i];
        view_number(site_add_place(catalog_image(&report->catalog, edge->target_image),
                                   edge->target, destinations, NULL),
                    "count", edge->count);
    }
    if (edges.count > MOST_TARGETS)
        view_number(row, "other_destinations", edges.count - MOST_TARGETS);
    vec_free(&edges);
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    uint64_t count = spans_count_at(&function->image->spans, listed.address);
    if (!count)
        return;
    view_number(row, "count", count);
    const struct function_record *record = function->record;
    struct bytes code = bytes_slice(record->code, listed.address - record->address, A64_WIDTH);
    bool may_branch = record->instruction_set != SET_A64 ||
                      (code.size == A64_WIDTH && a64_may_branch(load_u32(code.data)));
    if (may_branch && !listed.has_target)
        add_destinations(report, function, listed.address, row);
}

static void describe_file(struct report *report, const struct file_subject *file, cJSON *page) {
    uint64_t most = 0;
    struct line_slice lines = profile_match(report->profile, line, 1, file->is.name);
    slice_each (line, lines)
        most = max_u64(most, line->count);
    view_number(page, "most_runs", most);
}

static void describe_line(struct report *report, const struct file_subject *file, uint64_t number,
                          cJSON *row) {
    const struct line_record *line = catalog_line_at(file, number);
    if (line && line->count)
        view_number(row, "count", line->count);
    if (line && line->executed)
        view_share(row, "share", line->executed, total_executed(report));
}

const struct topic execution_topic = {
    "execution",          weigh,         describe,      describe_function,
    describe_instruction, describe_file, describe_line,
};
