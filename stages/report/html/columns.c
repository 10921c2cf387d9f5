#include "stages/report/html/columns.h"

cJSON *columns_add(struct report *report, const char *list, struct column column) {
    cJSON *lists = view_shared_object(report->view, "columns"), *columns = view_member(lists, list);
    cJSON *item = view_object(columns ? columns : view_array(lists, list), NULL);
    view_text(item, "title", column.title);
    view_text(item, "key", column.key);
    view_text(item, "hint", column.hint);
    return item;
}
