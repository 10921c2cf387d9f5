/* The decisions that were reached, and always went the same way. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/topics/untested/parts.h"

#include <inttypes.h>

struct one_way {
    uint64_t runs;
    struct outcome_slice ways;        /* none without source */
    const struct branch_record *bare; /* only without source */
    size_t order;
};

struct one_ways {
    struct one_way *items;
    size_t count, capacity;
};

static int compare_one_way(const void *left_item, const void *right_item) {
    const struct one_way *left = left_item, *right = right_item;
    int order = compare_u64(right->runs, left->runs);
    return order ? order : compare_u64(left->order, right->order);
}

static const struct outcome_record *first_way(struct outcome_slice ways, bool is_hit) {
    slice_each (way, ways)
        if ((way->count > 0) == is_hit)
            return way;
    return NULL;
}

static void add_decisions(const struct file_subject *file, struct one_ways *found) {
    struct outcome_slice rest = verdict_outcomes_in(&file->outcomes, 0, UINT64_MAX);
    for (struct outcome_slice ways; (ways = verdict_next_decision(&rest)).count;) {
        struct verdict_counts counts = verdict_count_outcomes(ways);
        if (counts.hit == 1 && counts.total > 1 && !counts.unsure)
            vec_push(found,
                     (struct one_way){first_way(ways, true)->count, ways, .order = found->count});
    }
}

static bool is_bare_and_in_scope(const struct catalog *catalog,
                                 const struct branch_record *branch) {
    const struct function_subject *function =
        catalog_function_at(catalog_image(catalog, branch->image), branch->address);
    return function && !*function->record->file && function->is.coverage->in_scope;
}

/* The machine's copy that is most like it: the busiest of its line that went one way, and no more
 * often. A jump table has none, and is always taken. */
static struct branch_record copy_of(struct report *report, const struct one_way *item) {
    if (item->bare)
        return *item->bare;
    struct branch_record best = {0};
    struct line_branch_slice copies = catalog_branches_at(
        catalog_file(&report->catalog, item->ways.items->file), item->ways.items->line);
    slice_each (copy, copies) {
        uint64_t runs = copy->taken + copy->not_taken;
        if (!copy->taken != !copy->not_taken && runs <= item->runs &&
            runs > best.taken + best.not_taken)
            best = (struct branch_record){copy->image, copy->address, copy->taken, copy->not_taken};
    }
    return best.image ? best : (struct branch_record){.taken = item->runs};
}

static const char *missed_phrase(const struct one_way *item, bool has_gaps) {
    if (item->bare && has_gaps)
        return item->bare->taken ? "not seen falling through" : "not seen taken";
    if (item->bare)
        return item->bare->taken ? "never fell through" : "never taken";
    const char *first = verdict_way_missed(first_way(item->ways, false), has_gaps);
    return item->ways.count > 2
               ? intern_format("%s or %s", first, wording_count(item->ways.count - 2, "other case"))
               : first;
}

static void describe_ways(struct outcome_slice ways, cJSON *row) {
    cJSON *list = view_array(row, "outcomes");
    slice_each (way, ways) {
        cJSON *item = view_object(list, NULL);
        view_verbatim(item, "kind", verdict_way_name(way));
        if (way->target_line)
            view_number(item, "target_line", way->target_line);
        view_number(item, "count", way->count);
    }
}

static void describe_one_way(struct report *report, const struct one_way *item, cJSON *row) {
    struct branch_record copy = copy_of(report, item);
    view_number(row, "runs", item->runs);
    view_verbatim(row, "missed", missed_phrase(item, facts_may_have_gaps(report->profile)));
    view_number(row, "taken", copy.taken);
    view_number(row, "not_taken", copy.not_taken);
    if (copy.image) {
        const struct image_subject *image = catalog_image(&report->catalog, copy.image);
        view_text(row, "image", image ? image->is.name : NULL);
        view_address(row, "address", copy.address);
        site_add_place(image, copy.address, row, "place");
    }
    if (item->bare)
        return;
    const struct outcome_record *at = item->ways.items;
    view_text(row, "file", at->file);
    view_number(row, "line", at->line);
    view_text(row, "link", site_link_to_line(report, at->file, at->line));
    site_add_text(catalog_file(&report->catalog, at->file), at->line, row, "text");
    describe_ways(item->ways, row);
}

static void find_one_way(struct report *report, const struct one_way *busiest, uint64_t count) {
    const struct outcome_record *at = busiest->ways.items;
    const char *place = busiest->bare
                            ? site_name(catalog_image(&report->catalog, busiest->bare->image),
                                        busiest->bare->address)
                            : intern_format("%s:%" PRIu64, site_label(report, at->file), at->line);
    bool has_gaps = facts_may_have_gaps(report->profile);
    const char *verb = !has_gaps ? "went" : count == 1 ? "was seen going" : "were seen going";
    vec_push(
        &report->findings,
        (struct finding){0.3, "one-way-branches",
                         intern_format("%s %s only one way", wording_count(count, "branch"), verb),
                         intern_format("The busiest, at %s, ran %s: %s.", place,
                                       wording_count(busiest->runs, "time"),
                                       missed_phrase(busiest, has_gaps)),
                         "#one-way"});
}

void one_way_describe(struct report *report, cJSON *untested) {
    struct one_ways found = {0};
    struct coverage_slice files = profile_match(report->profile, coverage, 1, LEVEL_FILE);
    slice_each (file, files)
        if (file->in_scope)
            add_decisions(catalog_file(&report->catalog, file->file), &found);
    profile_each (branch, report->profile, branch)
        if (!branch->taken != !branch->not_taken && is_bare_and_in_scope(&report->catalog, branch))
            vec_push(&found, (struct one_way){branch->taken + branch->not_taken, .bare = branch,
                                              found.count});
    vec_sort(&found, compare_one_way);
    view_number(untested, "one_way_branch_count", found.count);
    view_flag(report->view, "has_more_one_way", found.count > UNTESTED_LISTED);
    cJSON *rows = view_array(untested, "one_way_branches");
    for (size_t i = 0; i < min_u64(found.count, UNTESTED_LISTED); i++)
        describe_one_way(report, &found.items[i], view_object(rows, NULL));
    if (found.count)
        find_one_way(report, found.items, found.count);
    vec_free(&found);
}
