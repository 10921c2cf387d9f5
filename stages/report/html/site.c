#include "stages/report/html/site.h"

#include "pipeline/base/intern.h"
#include "stages/report/html/pages.h"
#include "stages/report/model/excerpt.h"

#include <inttypes.h>

const char *site_name(const struct image_subject *image, uint64_t address) {
    const struct function_subject *function = catalog_function_at(image, address);
    if (!function || !*function->record->name)
        return lookup_bare_name(image ? image->is.name : "", address);
    uint64_t offset = address - function->record->address;
    return offset ? intern_format("%s+0x%" PRIx64, function->is.name, offset) : function->is.name;
}

cJSON *site_add_place(const struct image_subject *image, uint64_t address, cJSON *parent,
                      const char *key) {
    const struct function_subject *function = catalog_function_at(image, address);
    cJSON *place = view_object(parent, key);
    view_text(place, "name", site_name(image, address));
    if (function && function->is.page)
        view_verbatim(place, "link", function->is.page);
    return place;
}

const char *site_link(const struct function_subject *function, uint64_t address) {
    return excerpt_shows(function, address)
               ? intern_format("%s#0x%" PRIx64, function->is.page, address)
               : function->is.page;
}

void site_add_source(struct report *report, const struct image_subject *image, uint64_t address,
                     cJSON *row) {
    const struct row_record *source = catalog_row_at(image, address);
    if (!source)
        return;
    view_text(row, "file", source->file);
    view_number(row, "line", source->line);
    view_text(row, "line_link", pages_link_to_line(report, source->file, source->line));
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
    view_text(row, "link", site_link(function, address));
    site_add_source(report, image, address, row);
}

void site_show_table(const cJSON *table, cJSON *view) {
    cJSON *rows = view_array(view, "rows");
    size_t total = 0;
    for (const cJSON *row = table->child; row; row = row->next)
        if (total++ < SITES_SHOWN)
            view_alias(rows, NULL, row);
    view_number(view, "total", total);
    view_number(view, "left_out", total - min_u64(total, SITES_SHOWN));
}
