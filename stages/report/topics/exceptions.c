/* Where the flow was broken: by exceptions, and where the trace and the code disagree. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/html/lists.h"
#include "stages/report/html/site.h"

struct sites {
    const struct site_record **items;
    size_t count, capacity;
};

static const struct {
    const char *name, *reason;
} disagreements[] = {
    [SITE_CONTRADICTION] = {"contradiction", "the trace does not fit the code"},
    [SITE_UNREADABLE] = {"unreadable", "the flow went where no code is at hand"},
    [SITE_PATCHABLE] = {"patchable", "the kernel may have changed this word, and only a recording "
                                     "made with --kcore says how"},
};

static bool is_exception(const struct site_record *site) {
    return site->kind == SITE_EXCEPTION;
}

static bool is_disagreement(const struct site_record *site) {
    return site->kind != SITE_EXCEPTION && site->kind < COUNT_OF(disagreements);
}

static const char *reason_of(const struct site_record *site) {
    return *site->detail ? site->detail : disagreements[site->kind].reason;
}

static int compare_counts(const void *left_item, const void *right_item) {
    const struct site_record *left = *(const struct site_record *const *)left_item,
                             *right = *(const struct site_record *const *)right_item;
    int order = compare_u64(right->count, left->count);
    return order ? order : compare_u64((uintptr_t)left, (uintptr_t)right);
}

/* The most frequent first. */
static struct sites gather(const struct profile *profile,
                           bool (*is_wanted)(const struct site_record *)) {
    struct sites sites = {0};
    profile_each (site, profile, site)
        if (is_wanted(site))
            vec_push(&sites, site);
    vec_sort(&sites, compare_counts);
    return sites;
}

static cJSON *describe_sites(struct report *report, struct sites *sites, const char *key,
                             struct list list) {
    cJSON *table = view_array(report->summary, key);
    uint64_t sum = 0;
    vec_each (item, sites) {
        const struct site_record *site = *item;
        cJSON *row = view_object(table, NULL);
        view_text(row, "kind",
                  is_disagreement(site) ? disagreements[site->kind].name : site->detail);
        view_number(row, "count", site->count);
        site_describe(report, site->image, site->address, row);
        if (is_disagreement(site))
            view_text(row, "reason", reason_of(site));
        sum += site->count;
    }
    cJSON *view = lists_add(report, table, list);
    view_number(view, "times", sum);
    return view;
}

static void describe_kinds(const struct sites *sites, cJSON *view) {
    struct table counts = {0};
    vec_each (site, sites)
        table_at(&counts, table_key((*site)->detail), 0)->number += (*site)->count;
    cJSON *kinds = view_array(view, "kinds");
    vec_each (site, sites) {
        struct table_entry *count = table_at(&counts, table_key((*site)->detail), 0);
        if (!count->number)
            continue;
        cJSON *kind = view_object(kinds, NULL);
        view_text(kind, "kind", (*site)->detail);
        view_number(kind, "count", count->number);
        count->number = 0;
    }
    table_free(&counts);
}

static void describe_disagreements(struct report *report, struct sites *sites) {
    describe_sites(report, sites, "disagreements",
                   (struct list){"disagreement_table", "Where trace and code disagree",
                                 "disagreements.html", "exceptions/disagreement_list.html",
                                 SITES_SHOWN});
    uint64_t dropped = profile_counter(report->profile, "trace.doubtful_instructions");
    view_number(report->summary, "doubtful_instructions", dropped);
    size_t contradictions = profile_match(report->profile, site, 1, SITE_CONTRADICTION).count;
    if (contradictions)
        vec_push(&report->findings,
                 (struct finding){0.95, "contradiction",
                                  intern_format("The trace contradicts the code at %s",
                                                wording_count(contradictions, "place")),
                                  intern_format("The code at hand is not what ran there. The "
                                                "counts leave out %s in doubt.",
                                                wording_count(dropped, "instruction")),
                                  "#disagreements"});
}

static void weigh(struct report *report) {
    struct sites sites = gather(report->profile, is_disagreement);
    for (size_t i = 0; i < min_u64(sites.count, SITES_SHOWN); i++)
        catalog_point_at(catalog_image(&report->catalog, sites.items[i]->image),
                         sites.items[i]->address);
    vec_free(&sites);
    struct site_slice exceptions = profile_match(report->profile, site, 1, SITE_EXCEPTION);
    slice_each (site, exceptions) {
        const struct image_subject *image = catalog_image(&report->catalog, site->image);
        const struct function_subject *function = catalog_function_at(image, site->address);
        if (function && (function->is.weight > 0 || exceptions.count <= SITES_SHOWN))
            catalog_point_at(image, site->address);
    }
}

static bool describe(struct report *report) {
    struct sites exceptions = gather(report->profile, is_exception),
                 others = gather(report->profile, is_disagreement);
    if (exceptions.count) {
        cJSON *view =
            describe_sites(report, &exceptions, "exception_sites",
                           (struct list){"exception_table", "Exceptions", "exceptions.html",
                                         "exceptions/exception_list.html", SITES_SHOWN});
        describe_kinds(&exceptions, view);
    }
    if (others.count)
        describe_disagreements(report, &others);
    vec_free(&exceptions);
    vec_free(&others);
    return true;
}

static void describe_function(struct report *report, const struct function_subject *function,
                              cJSON *page) {
    const struct function_record *record = function->record;
    struct site_slice sites =
        profile_match(report->profile, site, 2, SITE_EXCEPTION, record->image);
    size_t rank = vec_rank(&sites, address, span_end(record->address, record->size) - 1);
    view_flag(page, "has_exceptions", rank && sites.items[rank - 1].address >= record->address);
}

static void describe_instruction(struct report *report, const struct function_subject *function,
                                 struct listed_instruction listed, cJSON *row) {
    cJSON *notes = NULL;
    for (uint64_t kind = 0; kind < COUNT_OF(disagreements); kind++) {
        struct site_slice sites =
            profile_match(report->profile, site, 3, kind, function->record->image, listed.address);
        slice_each (site, sites) {
            notes = notes ? notes : view_array(row, "sites");
            cJSON *note = view_object(notes, NULL);
            view_number(note, "count", site->count);
            view_text(note, "kind",
                      is_disagreement(site) ? disagreements[kind].name : site->detail);
            if (is_disagreement(site))
                view_text(note, "reason", reason_of(site));
        }
    }
}

const struct topic exceptions_topic = {"exceptions", .weigh = weigh, .describe = describe,
                                       .function_page = describe_function,
                                       .instruction_row = describe_instruction};
