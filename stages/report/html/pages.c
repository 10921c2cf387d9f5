#include "stages/report/html/pages.h"

#include "stages/report/html/heat.h"
#include "stages/report/html/listing.h"
#include "stages/report/html/site.h"
#include "stages/report/model/excerpt.h"
#include "stages/report/model/facts.h"
#include "stages/report/model/ranking.h"
#include "stages/report/render/short_name.h"

#include <inttypes.h>

/* The search has the rest. Names are counted in bytes, since one can take thousands. */
enum { MOST_IMAGE_FUNCTIONS = 3000, MOST_IMAGE_FILES = 3000, MOST_NAME_BYTES = 300000 };

static cJSON *start_page(const struct subject *subject, const char *title) {
    cJSON *page = view_object(NULL, NULL);
    view_text(page, "title", title);
    view_alias(page, "subject", subject->row);
    return page;
}

static bool write_function(struct report *report, struct function_subject *function) {
    const struct function_record *record = function->record;
    cJSON *page = start_page(&function->is, function->is.name);
    struct text room = {0};
    view_flag(page, "is_shortened", short_name(function->is.name, &room) != function->is.name);
    text_free(&room);
    view_text(page, "image_page", function->image->is.page);
    view_text(page, "file_page", site_link_to_line(report, record->file, record->line));
    if (function->whole && function->whole->copies.count > 1)
        view_alias(page, "whole", function->whole->is.row);
    topics_call(function_page, report, function, page);
    listing_describe(report, function, page);
    return report_write_page(report, "function.html", function->is.page, page);
}

static void add_line(struct report *report, struct file_subject *file, uint64_t line, cJSON *lines,
                     const struct pages *pages) {
    cJSON *row = view_object(NULL, NULL);
    const cJSON *number = view_number(row, "line", line);
    site_add_text(file, line, row, "text");
    topics_call(line_row, report, file, line, row);
    if (!file->text.size && !number->next) {
        view_release(row);
        return;
    }
    cJSON_AddItemToArray(lines, row);
    const struct table_entry *code = table_find(&pages->to_code, table_key(file->is.name), line);
    if (code) {
        const struct listed_code *listed = &pages->code.items[code->number - 1];
        view_format(row, "code", "%s#0x%" PRIx64, listed->function->is.page, listed->address);
    }
}

enum gone { GONE_NO_CODE, GONE_FOLDED, GONE_REMOVED, GONE_INLINED };

static void note_gone(struct pages *pages, const char *file, const char *origin, enum gone gone) {
    struct table_entry *entry = table_find(&pages->codeless, table_key(file), table_key(origin));
    if (entry)
        entry->number = gone;
}

/* Only of the functions that a file's page will ask about, since inlined copies run to millions. */
static void note_codeless(struct pages *pages) {
    const struct profile *profile = pages->report->profile;
    profile_each (function, profile, source_function)
        if (!function->out_of_line_copies &&
            catalog_file(&pages->report->catalog, function->file)->is.page)
            table_at(&pages->codeless, table_key(function->file), table_key(function->origin))
                ->number = function->ran ? GONE_INLINED : GONE_NO_CODE;
    profile_each (gone, profile, definition)
        if (gone->fate != FATE_NO_CODE)
            note_gone(pages, gone->file, gone->origin,
                      gone->fate == FATE_FOLDED ? GONE_FOLDED : GONE_REMOVED);
    profile_each (copy, profile, inlined)
        note_gone(pages, copy->file, copy->origin, GONE_INLINED);
}

static void add_fate(const struct source_function_record *function, const struct table *codeless,
                     cJSON *row) {
    static const char *const fates[] = {[GONE_NO_CODE] = "no code",
                                        [GONE_FOLDED] = "folded",
                                        [GONE_REMOVED] = "removed by the linker"};
    uint64_t gone =
        table_find(codeless, table_key(function->file), table_key(function->origin))->number;
    if (gone == GONE_INLINED)
        view_flag(row, "is_inlined", true);
    else
        view_verbatim(row, "fate", fates[gone]);
}

static void add_source_function(struct report *report,
                                const struct source_function_record *function, cJSON *row,
                                const struct pages *pages) {
    view_text(row, "name", function->name);
    view_number(row, "line", function->line);
    view_text(row, "source", site_link_to_line(report, function->file, function->line));
    view_flag(row, "ran", function->ran);
    if (function->unsure)
        view_verbatim(row, "unsure", verdict_reason_meaning(function->unsure));
    if (!function->out_of_line_copies)
        add_fate(function, &pages->codeless, row);
    view_number(row, "entries", function->entries);
    view_number(row, "executed", function->executed);
    const struct table_entry *copy =
        table_find(&pages->to_function, table_key(function->file), table_key(function->origin));
    if (copy)
        view_verbatim(row, "page", ((struct subject *)copy->pointer)->page);
}

/* A header of templates has thousands. Those that ran come first, then. */
static void add_source_functions(struct report *report, const char *path, cJSON *page,
                                 const struct pages *pages) {
    cJSON *rows = view_array(page, "source_functions");
    struct source_function_slice functions =
        profile_match(report->profile, source_function, 1, path);
    size_t used[2] = {0}, left_out = 0, of_run = 0;
    slice_each (function, functions)
        of_run += function->ran ? strlen(function->name) : 0;
    used[false] = of_run;
    slice_each (function, functions) {
        size_t *bytes = &used[function->ran != 0];
        if (*bytes > MOST_NAME_BYTES) {
            left_out++;
            continue;
        }
        *bytes += strlen(function->name);
        add_source_function(report, function, view_object(rows, NULL), pages);
    }
    view_number(page, "source_functions_left_out", left_out);
}

static bool write_file(struct report *report, struct file_subject *file,
                       const struct pages *pages) {
    cJSON *page = start_page(&file->is, site_label(report, file->is.name)),
          *lines = view_array(page, "lines");
    add_source_functions(report, file->is.name, page, pages);
    topics_call(file_page, report, file, page);
    size_t count = catalog_line_count(file);
    for (size_t line = 1; line <= count; line++)
        add_line(report, file, line, lines, pages);
    /* Lines whose text is not at hand still have their figures. */
    struct line_slice records = file->lines;
    slice_each (record, records)
        if (record->line > count)
            add_line(report, file, record->line, lines, pages);
    view_flag(page, "is_too_short",
              count && records.count && records.items[records.count - 1].line > count);
    /* Without text, a line that has no figures has no row. */
    drafts_announce(&report->drafts, file->is.page)->may_lack_anchors = !file->text.size;
    return report_write_page(report, "file.html", file->is.page, page);
}

static void count_rows(cJSON *table, size_t shown, size_t total) {
    view_number(table, "shown", shown);
    view_number(table, "total", total);
    view_number(table, "left_out", total - shown);
}

static void add_image_functions(const struct ranking *all, cJSON *table) {
    cJSON *rows = view_array(table, "rows");
    size_t shown = 0;
    for (size_t name_bytes = 0;
         shown < min_u64(all->count, MOST_IMAGE_FUNCTIONS) && name_bytes <= MOST_NAME_BYTES;
         shown++) {
        view_alias(rows, NULL, all->items[shown]->row);
        name_bytes += strlen(all->items[shown]->name);
    }
    count_rows(table, shown, all->count);
}

/* Each that has code in the image, be it only inlined. */
static void add_image_files(struct catalog *catalog, const struct image_subject *image,
                            cJSON *table) {
    struct ranking files = {0};
    struct table seen = {0};
    const char *latest = NULL;
    slice_each (row, image->rows) {
        if (row->file == latest || table_at(&seen, table_key(latest = row->file), 0)->number++)
            continue;
        struct subject *file = &catalog_file(catalog, row->file)->is;
        if (file->row)
            vec_push(&files, file);
    }
    vec_sort(&files, ranking_compare);
    cJSON *rows = view_array(table, "rows");
    size_t shown = min_u64(files.count, MOST_IMAGE_FILES);
    for (size_t i = 0; i < shown; i++)
        view_alias(rows, NULL, files.items[i]->row);
    count_rows(table, shown, files.count);
    table_free(&seen);
    vec_free(&files);
}

static bool write_image(struct report *report, const struct image_subject *image,
                        const struct pages *pages) {
    cJSON *page = start_page(&image->is, site_label(report, image->is.name));
    view_verbatim(page, "status_meaning", facts_status_meaning(image->record));
    add_image_functions(&pages->functions_of_image[image - report->catalog.images.items],
                        view_object(page, "function_table"));
    add_image_files(&report->catalog, image, view_object(page, "file_table"));
    topics_call(image_page, report, image, page);
    return report_write_page(report, "image.html", image->is.page, page);
}

bool pages_draft(struct pages *pages, struct subject *subject) {
    struct report *report = pages->report;
    return subject->level == LEVEL_FUNCTION
               ? write_function(report, (struct function_subject *)subject)
           : subject->level == LEVEL_FILE
               ? write_file(report, (struct file_subject *)subject, pages)
               : write_image(report, (struct image_subject *)subject, pages);
}

static void note_in_image(struct pages *pages, const struct image_subject *image,
                          struct subject *function) {
    struct ranking *all = &pages->functions_of_image[image - pages->report->catalog.images.items];
    if (!all->count || *vec_last(all) != function)
        vec_push(all, function);
}

static void offer_code(struct pages *pages, const struct row_record *row, struct listed_code code) {
    struct table_entry *entry = table_at(&pages->to_code, table_key(row->file), row->line);
    if (!entry->number) {
        vec_push(&pages->code, code);
        entry->number = pages->code.count;
    } else if (code.peak > pages->code.items[entry->number - 1].peak) {
        pages->code.items[entry->number - 1] = code;
    }
}

/* A line links to its hottest instruction, or else to its first in the heaviest function. */
static void note_code(struct pages *pages, struct function_subject *function) {
    struct table_entry *entry = table_at(&pages->to_function, table_key(function->record->file),
                                         table_key(function->record->origin));
    if (!entry->pointer)
        entry->pointer = function;
    const struct row_slice *rows = &function->image->rows;
    vec_each (window, &function->windows)
        for (size_t i = max_u64(vec_rank(rows, address, window->address), 1) - 1;
             i < rows->count && rows->items[i].address < window->end; i++) {
            const struct row_record *row = &rows->items[i];
            uint64_t address = max_u64(row->address, window->address);
            if (address - row->address < row->size && excerpt_shows(function, address))
                offer_code(pages, row, (struct listed_code){function, address});
        }
    struct hot_lines lines = heat_of_lines(function);
    vec_each (line, &lines)
        if (line->peak > 0)
            offer_code(pages, line->row, (struct listed_code){function, line->address, line->peak});
    vec_free(&lines);
}

static void announce(struct report *report, struct subject *subject) {
    if (subject->page)
        drafts_announce(&report->drafts, subject->page)->subject = subject;
}

bool pages_start(struct pages *pages, struct report *report) {
    const struct catalog *catalog = &report->catalog;
    *pages = (struct pages){report, .functions_of_image = memory_zeroed(catalog->images.count + 1,
                                                                        sizeof(struct ranking))};
    vec_each (item, &catalog->function_rows) {
        struct function_subject *function = (struct function_subject *)*item;
        if (function->is.page && !function->copies.count) {
            announce(report, *item);
            note_code(pages, function);
        }
    }
    vec_each (item, &catalog->ranked_functions) {
        const struct function_subject *function = (struct function_subject *)*item;
        note_in_image(pages, function->image, *item);
        vec_each (copy, &function->copies)
            note_in_image(pages, ((struct function_subject *)*copy)->image, *item);
    }
    vec_each (file, &catalog->ranked_files)
        announce(report, *file);
    vec_each (image, &catalog->ranked_images)
        announce(report, *image);
    note_codeless(pages);
    return report_write_page(report, "style.css", "assets/style.css", view_object(NULL, NULL)) &&
           report_write_page(report, "tables.js", "assets/tables.js", view_object(NULL, NULL));
}

void pages_free(struct pages *pages) {
    for (size_t i = 0; i < pages->report->catalog.images.count; i++)
        vec_free(&pages->functions_of_image[i]);
    free(pages->functions_of_image);
    vec_free(&pages->code);
    table_free(&pages->to_code);
    table_free(&pages->to_function);
    table_free(&pages->codeless);
}
