#include "stages/report/html/tables.h"

#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"

/* The rest are on the images' pages and in summary.json. */
enum { INDEX_FUNCTIONS = 300, INDEX_FILES = 1000, INDEX_IMAGES = 1000 };

static void describe_image(const struct image_subject *image, cJSON *row) {
    static const char *const details[] = {
        [DETAIL_NONE] = "nothing",    [DETAIL_ADDRESSES] = "addresses",
        [DETAIL_SYMBOLS] = "symbols", [DETAIL_SOME_LINES] = "some lines",
        [DETAIL_LINES] = "lines",
    };
    const struct image_record *record = image->record;
    view_text(row, "path", record->path);
    view_text(row, "build_id", record->build_id);
    view_verbatim(row, "status", facts_status_name(record));
    view_flag(row, "unusable", record->status < IMAGE_NAMES_ONLY);
    if (record->detail < COUNT_OF(details))
        view_verbatim(row, "detail", details[record->detail]);
}

static void describe_function(const struct function_subject *function, cJSON *row) {
    const struct function_record *record = function->record;
    view_text(row, "name", function->is.name);
    view_text(row, "image", function->image->is.name);
    view_address(row, "address", record->address);
    view_number(row, "size", record->size);
    if (view_text(row, "file", record->file))
        view_number(row, "line", record->line);
}

static cJSON *start_row(cJSON *table, struct subject *subject) {
    return subject->row = view_object(table, NULL);
}

static void end_row(const struct subject *subject, const char *page) {
    view_flag(subject->row, "in_scope", subject->coverage->in_scope);
    view_text(subject->row, "page", page);
}

static void add_function(struct report *report, struct function_subject *function, cJSON *table) {
    describe_function(function, start_row(table, &function->is));
    end_row(&function->is, function->is.page ? function->is.page
                                             : site_link_to_line(report, function->record->file,
                                                                 function->record->line));
    if (!function->copies.count)
        return;
    if (function->copies.count > 1)
        view_number(function->is.row, "copy_count", function->copies.count);
    cJSON *copies = view_array(function->is.row, "copies");
    vec_each (copy, &function->copies)
        add_function(report, (struct function_subject *)*copy, copies);
}

/* Names the first rows of a table for the index, with a count of those left out. */
static void excerpt(cJSON *view, const char *key, const struct ranking *ranking, size_t most) {
    cJSON *table = view_object(view, key), *rows = view_array(table, "rows");
    for (size_t i = 0; i < min_u64(ranking->count, most); i++)
        view_alias(rows, NULL, ranking->items[i]->row);
    view_number(table, "left_out", ranking->count - min_u64(ranking->count, most));
}

void tables_describe(struct report *report, cJSON *parent) {
    const struct catalog *catalog = &report->catalog;
    cJSON *images = view_array(parent, "images"), *files = view_array(parent, "files"),
          *functions = view_array(parent, "functions");
    vec_each (item, &catalog->ranked_images) {
        describe_image((struct image_subject *)*item, start_row(images, *item));
        end_row(*item, (*item)->page);
    }
    vec_each (item, &catalog->ranked_files) {
        view_text(start_row(files, *item), "path", (*item)->name);
        view_flag((*item)->row, "has_source", ((struct file_subject *)*item)->text.size);
        end_row(*item, (*item)->page);
    }
    vec_each (item, &catalog->ranked_functions)
        add_function(report, (struct function_subject *)*item, functions);
    excerpt(report->view, "image_table", &catalog->ranked_images, INDEX_IMAGES);
    excerpt(report->view, "file_table", &catalog->ranked_files, INDEX_FILES);
    excerpt(report->view, "function_table", &catalog->ranked_functions, INDEX_FUNCTIONS);
}
