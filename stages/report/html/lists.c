#include "stages/report/html/lists.h"

enum { BUDGET_FRACTION = 6 };

uint64_t lists_room(const struct report *report) {
    return report_most_bytes(report) / BUDGET_FRACTION;
}

static void select_rows(cJSON *table, const struct list *list, size_t count) {
    cJSON *rows = view_array(table, "rows");
    size_t shown = 0;
    for (const cJSON *row = list->rows->child; row && shown < count; row = row->next, shown++)
        view_alias(rows, NULL, row);
    view_number(table, "shown", shown);
    view_number(table, "total", list->total);
    view_number(table, "left_out", list->total - shown);
}

cJSON *lists_add(struct report *report, const cJSON *rows, struct list list) {
    list.rows = rows;
    list.total = max_u64(list.total, (size_t)cJSON_GetArraySize(rows));
    cJSON *table = view_object(report->view, list.key);
    select_rows(table, &list, list.shown);
    if (list.total > list.shown) {
        view_verbatim(table, "list_page", list.path);
        drafts_announce(&report->drafts, list.path);
        vec_push(&report->lists, list);
    }
    return table;
}

bool lists_draft(struct report *report, const struct list *list) {
    cJSON *page = view_object(NULL, NULL), *table = view_object(page, list->key);
    view_verbatim(page, "title", list->title);
    view_flag(page, "is_list", true);
    size_t count = 0;
    uint64_t size = 0;
    for (const cJSON *row = list->rows->child; row && size < lists_room(report); row = row->next) {
        size += view_printed_size(row);
        count++;
    }
    select_rows(table, list, count);
    for (const cJSON *member = view_member(report->view, list->key)->child; member;
         member = member->next)
        if (!view_member(table, member->string) && !string_equals(member->string, "list_page"))
            view_alias(table, member->string, member);
    return report_write_page(report, list->template_name, list->path, page);
}
