#include "stages/report/html/tables.h"

#include "stages/report/html/lists.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/render/namesakes.h"

enum { INDEX_FUNCTIONS = 300, INDEX_FILES = 1000, INDEX_IMAGES = 1000 };

static void describe_image(const struct image_subject *image, cJSON *row) {
    static const struct {
        const char *name, *meaning;
    } details[] = {
        [DETAIL_NONE] = {"nothing", "addresses only"},
        [DETAIL_ADDRESSES] = {"addresses", "code, but no names"},
        [DETAIL_SYMBOLS] = {"symbols", "names, but no lines"},
        [DETAIL_SOME_LINES] = {"some lines", "lines of what ran"},
        [DETAIL_LINES] = {"lines", "all lines"},
    };
    const struct image_record *record = image->record;
    view_text(row, "path", record->path);
    view_text(row, "build_id", record->build_id);
    view_verbatim(row, "status", facts_status_name(record));
    view_flag(row, "unusable", record->status < IMAGE_NAMES_ONLY);
    if (record->detail < COUNT_OF(details)) {
        view_verbatim(row, "detail", details[record->detail].name);
        view_verbatim(row, "detail_meaning", details[record->detail].meaning);
    }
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
                                             : site_link_to_text(report, function->record->file,
                                                                 function->record->line));
    if (!function->copies.count)
        return;
    if (function->copies.count > 1)
        view_number(function->is.row, "copy_count", function->copies.count);
    cJSON *copies = view_array(function->is.row, "copies");
    vec_each (copy, &function->copies)
        add_function(report, (struct function_subject *)*copy, copies);
}

static void note_namesakes(struct report *report, const struct ranking *ranking) {
    struct words paths = {0};
    vec_each (item, ranking)
        vec_push(&paths, (*item)->name);
    namesakes_add(&report->templates.namesakes, &paths);
}

/* Those that coverage counts as not run have a list of their own. */
static void list_functions(struct report *report) {
    const struct ranking *all = &report->catalog.ranked_functions;
    cJSON *rows = view_array(NULL, NULL);
    for (size_t i = 0; i < all->count; i++)
        if (i < INDEX_FUNCTIONS || all->items[i]->weight > 0)
            view_alias(rows, NULL, all->items[i]->row);
    size_t seen = (size_t)cJSON_GetArraySize(rows);
    cJSON *table = lists_add(report, rows,
                             (struct list){"function_table", "Functions", "functions.html",
                                           "parts/function_list.html", INDEX_FUNCTIONS});
    view_number(table, "others", all->count - seen);
}

void tables_describe(struct report *report, cJSON *parent) {
    const struct catalog *catalog = &report->catalog;
    cJSON *images = view_array(parent, "images"), *files = view_array(parent, "files"),
          *functions = view_array(parent, "functions");
    note_namesakes(report, &catalog->ranked_images);
    note_namesakes(report, &catalog->ranked_files);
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
    lists_add(report, images,
              (struct list){"image_table", "Images", "images.html", "parts/image_list.html",
                            INDEX_IMAGES});
    lists_add(
        report, files,
        (struct list){"file_table", "Files", "files.html", "parts/file_list.html", INDEX_FILES});
    list_functions(report);
}
