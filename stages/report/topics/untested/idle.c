/* The functions that coverage counts as not run. */
#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/html/lists.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/topics/untested/parts.h"

#define PAGE "not-run.html"

enum { ROW_BYTES = 80 }; /* about those of its markup */

struct idle {
    uint64_t instructions; /* 0 if it has no code of its own */
    size_t order;
    const char *name, *file;
    uint64_t line;
    const struct image_subject *image; /* if it has no file */
};

struct idles {
    struct idle *items;
    size_t count, capacity;
};

static int compare_sizes(const void *left_item, const void *right_item) {
    const struct idle *left = left_item, *right = right_item;
    int order = compare_u64(right->instructions, left->instructions);
    return order ? order : compare_u64(left->order, right->order);
}

/* The largest first. */
static struct idles gather(const struct report *report) {
    struct idles idles = {0};
    struct table sizes = {0};
    vec_each (item, &report->catalog.ranked_functions) {
        const struct function_record *record = ((struct function_subject *)*item)->record;
        const struct coverage_record *coverage = (*item)->coverage;
        if (*record->file)
            table_at(&sizes, table_key(record->file), table_key(record->origin))->number +=
                coverage->instructions_total;
        else if (coverage->in_scope && coverage->functions_total > coverage->functions_hit)
            vec_push(&idles, (struct idle){coverage->instructions_total, idles.count, (*item)->name,
                                           "", 0, ((struct function_subject *)*item)->image});
    }
    profile_each (function, report->profile, source_function)
        if (function->in_scope && !function->ran && !function->unsure) {
            const struct table_entry *size =
                table_find(&sizes, table_key(function->file), table_key(function->origin));
            vec_push(&idles, (struct idle){size ? size->number : 0, idles.count, function->name,
                                           function->file, function->line});
        }
    table_free(&sizes);
    vec_sort(&idles, compare_sizes);
    return idles;
}

static cJSON *describe_rows(struct report *report, const struct idles *idles) {
    cJSON *rows = view_array(NULL, NULL);
    uint64_t size = 0, room = lists_room(report);
    for (size_t i = 0; i < idles->count && size < room; i++) {
        const struct idle *idle = &idles->items[i];
        cJSON *row = view_object(rows, NULL);
        const char *link = site_link_to_text(report, idle->file, idle->line);
        view_text(row, "name", idle->name);
        view_text(row, "in", site_label(report, idle->image ? idle->image->is.name : idle->file));
        if (idle->line)
            view_number(row, "line", idle->line);
        if (idle->instructions)
            view_number(row, "size", idle->instructions);
        view_text(row, "link", link);
        size += ROW_BYTES + strlen(idle->name) + (link ? strlen(link) : 0);
    }
    return rows;
}

void idle_describe(struct report *report) {
    struct idles idles = gather(report);
    if (!idles.count)
        return;
    bool may_have_gaps = facts_may_have_gaps(report->profile);
    lists_add(
        report, describe_rows(report, &idles),
        (struct list){"idle_table",
                      may_have_gaps ? "Functions that were not seen" : "Functions that never ran",
                      PAGE, "untested/idle.html", .total = idles.count});
    const struct idle *largest = idles.items;
    const char *verb = !may_have_gaps     ? "never ran"
                       : idles.count == 1 ? "was not seen"
                                          : "were not seen";
    site_insist(report, site_link_to_text(report, largest->file, largest->line));
    vec_push(
        &report->findings,
        (struct finding){0.5, "functions-not-run",
                         intern_format("%s %s", wording_count(idles.count, "function"), verb),
                         largest->instructions
                             ? intern_format("The largest is %s, with %s.", largest->name,
                                             wording_count(largest->instructions, "instruction"))
                             : "The compiler or the linker left no separate code for any.",
                         PAGE});
    vec_free(&idles);
}
