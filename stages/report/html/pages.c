#include "stages/report/html/pages.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/html/listing.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"

#include <inttypes.h>

enum { MOST_IMAGE_FUNCTIONS = 3000 };

/* What the function pages show, for the file pages to link to. */
struct links {
    struct table to_code;     /* by file and line */
    struct table to_function; /* by file and origin */
    struct table codeless;    /* the same: what became of a function with no copy of its own */
};

static cJSON *start_page(const struct subject *subject, const char *title) {
    cJSON *page = view_object(NULL, NULL);
    view_text(page, "title", title);
    view_alias(page, "subject", subject->row);
    return page;
}

static bool write_function(struct report *report, struct function_subject *function,
                           struct links *links) {
    const struct function_record *record = function->record;
    struct table_entry *entry =
        table_at(&links->to_function, table_key(record->file), table_key(record->origin));
    if (!entry->pointer)
        entry->pointer = function;
    cJSON *page = start_page(&function->is, function->is.name);
    view_text(page, "image_page", function->image->is.page);
    view_text(page, "file_page", site_link_to_line(report, record->file, record->line));
    if (function->whole && function->whole->copies.count > 1)
        view_alias(page, "whole", function->whole->is.row);
    topics_call(function_page, report, function, page);
    listing_describe(report, function, page, &links->to_code);
    return report_write_page(report, "function.html", function->is.page, page);
}

static void add_line(struct report *report, struct file_subject *file, uint64_t line, cJSON *lines,
                     const struct links *links) {
    cJSON *row = view_object(lines, NULL);
    view_number(row, "line", line);
    site_add_text(file, line, row, "text");
    const struct table_entry *code = table_find(&links->to_code, table_key(file->is.name), line);
    if (code)
        view_verbatim(row, "code", code->pointer);
    topics_call(line_row, report, file, line, row);
}

static void note_codeless(const struct profile *profile, struct table *codeless) {
    profile_each (gone, profile, definition)
        if (gone->fate != FATE_NO_CODE)
            table_at(codeless, table_key(gone->file), table_key(gone->origin))->pointer =
                gone->fate == FATE_FOLDED ? "folded" : "removed by the linker";
    profile_each (copy, profile, inlined)
        table_at(codeless, table_key(copy->file), table_key(copy->origin))->pointer = NULL;
}

/* One that is noted without a fate was inlined. */
static void add_fate(const struct source_function_record *function, const struct table *codeless,
                     cJSON *row) {
    const struct table_entry *noted =
        table_find(codeless, table_key(function->file), table_key(function->origin));
    if (noted ? !noted->pointer : function->ran)
        view_flag(row, "is_inlined", true);
    else
        view_verbatim(row, "fate", noted ? noted->pointer : "no code");
}

static void add_source_functions(struct report *report, const char *path, cJSON *page,
                                 const struct links *links) {
    cJSON *rows = view_array(page, "source_functions");
    struct source_function_slice functions =
        profile_match(report->profile, source_function, 1, path);
    slice_each (function, functions) {
        cJSON *row = view_object(rows, NULL);
        view_text(row, "name", function->name);
        view_number(row, "line", function->line);
        view_text(row, "source", site_link_to_line(report, path, function->line));
        view_flag(row, "ran", function->ran);
        if (function->unsure)
            view_verbatim(row, "unsure", verdict_reason_meaning(function->unsure));
        if (!function->out_of_line_copies)
            add_fate(function, &links->codeless, row);
        view_number(row, "entries", function->entries);
        view_number(row, "executed", function->executed);
        const struct table_entry *copy =
            table_find(&links->to_function, table_key(path), table_key(function->origin));
        if (copy)
            view_verbatim(row, "page", ((struct subject *)copy->pointer)->page);
    }
}

static bool write_file(struct report *report, struct file_subject *file,
                       const struct links *links) {
    cJSON *page = start_page(&file->is, path_basename(file->is.name)),
          *lines = view_array(page, "lines");
    add_source_functions(report, file->is.name, page, links);
    topics_call(file_page, report, file, page);
    size_t count = catalog_line_count(file);
    for (size_t line = 1; line <= count; line++)
        add_line(report, file, line, lines, links);
    /* Lines whose text is not at hand still have their figures. */
    struct line_slice records = file->lines;
    slice_each (record, records)
        if (record->line > count)
            add_line(report, file, record->line, lines, links);
    view_flag(page, "is_too_short",
              count && records.count && records.items[records.count - 1].line > count);
    return report_write_page(report, "file.html", file->is.page, page);
}

static bool is_in_image(const struct function_subject *function,
                        const struct image_subject *image) {
    vec_each (copy, &function->copies)
        if (((struct function_subject *)*copy)->image == image)
            return true;
    return function->image == image;
}

static bool write_image(struct report *report, const struct image_subject *image) {
    cJSON *page = start_page(&image->is, path_basename(image->is.name));
    view_verbatim(page, "status_meaning", facts_status_meaning(image->record));
    cJSON *functions = view_object(page, "function_table"),
          *function_rows = view_array(functions, "rows");
    cJSON *file_rows = view_array(view_object(page, "file_table"), "rows");
    struct table files_listed = {0};
    size_t count = 0;
    vec_each (item, &report->catalog.ranked_functions) {
        const struct function_subject *function = (struct function_subject *)*item;
        if (!is_in_image(function, image))
            continue;
        if (count++ < MOST_IMAGE_FUNCTIONS)
            view_alias(function_rows, NULL, function->is.row);
        const struct file_subject *file = catalog_file(&report->catalog, function->record->file);
        if (file->is.row && !table_at(&files_listed, table_key(file), 0)->number++)
            view_alias(file_rows, NULL, file->is.row);
    }
    table_free(&files_listed);
    view_number(functions, "left_out", count - min_u64(count, MOST_IMAGE_FUNCTIONS));
    topics_call(image_page, report, image, page);
    return report_write_page(report, "image.html", image->is.page, page);
}

bool pages_write(struct report *report) {
    const struct catalog *catalog = &report->catalog;
    struct links links = {0};
    bool ok = report_write_page(report, "style.css", "assets/style.css", view_object(NULL, NULL)) &&
              report_write_page(report, "tables.js", "assets/tables.js", view_object(NULL, NULL));
    vec_each (item, &catalog->function_rows) {
        struct function_subject *function = (struct function_subject *)*item;
        if (function->is.page && !function->copies.count)
            ok = ok && write_function(report, function, &links);
    }
    note_codeless(report->profile, &links.codeless);
    vec_each (item, &catalog->ranked_files)
        ok = ok && (!(*item)->page || write_file(report, (struct file_subject *)*item, &links));
    vec_each (item, &catalog->ranked_images)
        ok = ok && (!(*item)->page || write_image(report, (struct image_subject *)*item));
    table_free(&links.to_code);
    table_free(&links.to_function);
    table_free(&links.codeless);
    return ok;
}
