#include "stages/report/html/site.h"

#include "pipeline/base/intern.h"
#include "stages/report/model/excerpt.h"
#include "stages/report/render/namesakes.h"

#include <inttypes.h>

#include <ctype.h>

enum { LONGEST_LINE = 1000 };

const char *site_insist(struct report *report, const char *link) {
    if (link)
        vec_push(&report->urgent_links, link);
    return link;
}

const char *site_want(struct report *report, const char *link) {
    if (link)
        vec_push(&report->wanted_links, link);
    return link;
}

const char *site_link_to_line(struct report *report, const char *file, uint64_t line) {
    struct file_subject *subject = *file ? catalog_file(&report->catalog, file) : NULL;
    if (!subject || !subject->is.page)
        return NULL;
    bool is_shown = line && (line <= catalog_line_count(subject) || catalog_line_at(subject, line));
    return is_shown ? intern_format("%s#L%" PRIu64, subject->is.page, line) : subject->is.page;
}

const char *site_link_to_text(struct report *report, const char *file, uint64_t line) {
    return catalog_file(&report->catalog, file)->text.size ? site_link_to_line(report, file, line)
                                                           : NULL;
}

const char *site_link_to_function(struct report *report, const struct function_subject *function) {
    const char *link = function->is.page ? function->is.page
                                         : site_link_to_text(report, function->record->file,
                                                             function->record->line);
    return link ? link : function->image->is.page ? function->image->is.page : "#functions";
}

const char *site_link_to_target(struct report *report, const struct target *target) {
    if (target->subject && target->subject->page)
        return site_want(report, target->subject->page);
    return target->level == LEVEL_FUNCTION && *target->file
               ? site_want(report, site_link_to_line(report, target->file, target->line))
               : NULL;
}

void site_describe_target(const struct target *target, cJSON *item) {
    view_verbatim(item, "level", target_level_name(target->level));
    view_text(item, "name", target->level == LEVEL_TOTAL ? NULL : target_title(target));
    view_text(item, "image", target->image);
    view_text(item, "file", target->file);
}

void site_add_text(struct file_subject *file, uint64_t line, cJSON *parent, const char *key) {
    struct bytes text = catalog_line_text(file, line);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    if (text.size)
        view_format(parent, key, "%.*s%s", (int)min_u64(text.size, LONGEST_LINE),
                    (const char *)text.data, text.size > LONGEST_LINE ? "…" : "");
}

const char *site_label(const struct report *report, const char *path) {
    return namesakes_label(&report->templates.namesakes, path);
}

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
    view_text(row, "line_link", site_link_to_line(report, source->file, source->line));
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
    view_text(row, "link", site_want(report, site_link(function, address)));
    site_add_source(report, image, address, row);
}
