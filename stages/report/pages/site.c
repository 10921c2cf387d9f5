#include "stages/report/pages/site.h"

#include "pipeline/image/a64.h"
#include "stages/report/pages/pages.h"

#include <inttypes.h>

enum { MOST_SHOWN = 200 };

/* The page of a long function shows only parts, so the address may not be on it. */
static void add_link(struct report *report, const struct function_subject *function,
                     uint64_t address, cJSON *row) {
    const struct function_record *record = function->record;
    uint64_t offset = address - record->address;
    bool is_listed =
        record->code.size <= catalog_listing_limit(&report->catalog, function) * A64_WIDTH &&
        offset < record->code.size && (record->instruction_set == SET_T32 || !(offset % A64_WIDTH));
    if (function->is.page && is_listed)
        view_format(row, "link", "%s#0x%" PRIx64, function->is.page, address);
    else
        view_text(row, "link", function->is.page);
}

const char *site_name(const struct image_subject *image, uint64_t address) {
    return view_member(pages_add_place(image, address, NULL, NULL), "name")->valuestring;
}

void site_describe(struct report *report, const char *identity, uint64_t address, cJSON *row) {
    const struct image_subject *image = catalog_image(&report->catalog, identity);
    const struct function_subject *function = catalog_function_at(image, address);
    view_text(row, "image", image ? image->is.name : NULL);
    view_address(row, "address", address);
    view_text(row, "place", site_name(image, address));
    if (!function)
        return;
    view_text(row, "function", function->record->name);
    add_link(report, function, address, row);
    const struct row_record *source = catalog_row_at(&report->catalog, image, address);
    if (!source)
        return;
    view_text(row, "file", source->file);
    view_number(row, "line", source->line);
    view_text(row, "line_link", pages_link_to_line(report, source->file, source->line));
}

void site_show_table(const cJSON *table, cJSON *view) {
    cJSON *rows = view_array(view, "rows");
    size_t total = 0;
    for (const cJSON *row = table->child; row; row = row->next)
        if (total++ < MOST_SHOWN)
            view_alias(rows, NULL, row);
    view_number(view, "total", total);
    view_number(view, "left_out", total - min_u64(total, MOST_SHOWN));
}
