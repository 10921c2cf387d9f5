#include "stages/report/catalog.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

/* These keep the work in proportion to what a reader can use. Bare code is code without source. */
enum {
    MOST_BARE_PAGES = 200,
    MOST_BARE_INSTRUCTIONS = 10000,
    LONGEST_BARE_LISTING = 500,
    LONGEST_LISTING = 6000,
    MOST_IDLE_FILE_PAGES = 300,
    LONGEST_SLUG = 40,
    LONGEST_LINE = 1000,
};

static const struct coverage_record *or_zeros(const struct coverage_record *coverage) {
    static const struct coverage_record zeros;
    return coverage ? coverage : &zeros;
}

static void add_functions(const struct profile *profile, struct image_subject *image) {
    const char *identity = image->record->image;
    image->records = profile_match(profile, function, 1, identity);
    image->functions = memory_zeroed(image->records.count + 1, sizeof *image->functions);
    for (size_t i = 0; i < image->records.count; i++) {
        const struct function_record *record = &image->records.items[i];
        image->functions[i] =
            (struct function_subject){{record->name, or_zeros(NULL)}, record, image};
        if (!*record->name)
            image->functions[i].is.name =
                intern_format("%s@0x%" PRIx64, path_basename(image->is.name), record->address);
    }
    struct coverage_slice coverages = profile_match(profile, coverage, 2, LEVEL_FUNCTION, identity);
    slice_each (coverage, coverages) {
        struct function_subject *function = catalog_function_at(image, coverage->address);
        if (function)
            function->is.coverage = coverage;
    }
}

void catalog_init(struct catalog *catalog, const struct profile *profile) {
    *catalog = (struct catalog){profile};
    profile_each (record, profile, image) {
        const struct coverage_record *coverage =
            profile_find(profile, coverage, 2, LEVEL_IMAGE, record->image);
        vec_push(&catalog->images,
                 (struct image_subject){{record->path, or_zeros(coverage)},
                                        record,
                                        .spans = spans_of_image(profile, record->image)});
    }
    vec_each (image, &catalog->images) {
        table_at(&catalog->images_by_identity, table_key(image->record->image), 0)->pointer = image;
        add_functions(profile, image);
    }
    struct coverage_slice files = profile_match(profile, coverage, 1, LEVEL_FILE);
    slice_each (coverage, files)
        catalog_file(catalog, coverage->file)->is.coverage = coverage;
}

struct image_subject *catalog_image(const struct catalog *catalog, const char *identity) {
    const struct table_entry *entry =
        table_find(&catalog->images_by_identity, table_key(identity), 0);
    return entry ? entry->pointer : NULL;
}

#define slice_rank(slice, key) vec_rank(&(slice), address, key)

struct function_subject *catalog_function_at(const struct image_subject *image, uint64_t address) {
    size_t rank = image ? slice_rank(image->records, address) : 0;
    struct function_subject *function = rank ? &image->functions[rank - 1] : NULL;
    return function && address - function->record->address < max_u64(function->record->size, 1)
               ? function
               : NULL;
}

struct file_subject *catalog_file(struct catalog *catalog, const char *path) {
    struct table_entry *entry = table_at(&catalog->files_by_path, table_key(path), 0);
    if (!entry->pointer) {
        const struct source_record *source = profile_find(catalog->profile, source, 1, path);
        struct file_subject file = {{path, or_zeros(NULL)},
                                    source ? source->text : (struct bytes){0}};
        entry->pointer = memory_copy(&file, sizeof file);
    }
    return entry->pointer;
}

const struct row_record *catalog_row_at(const struct catalog *catalog,
                                        const struct image_subject *image, uint64_t address) {
    struct row_slice rows = profile_match(catalog->profile, row, 1, image->record->image);
    size_t rank = slice_rank(rows, address);
    const struct row_record *row = rank ? &rows.items[rank - 1] : NULL;
    return row && row->line && address - row->address < row->size ? row : NULL;
}

void catalog_mark(struct image_subject *image, struct mark mark) {
    image->is.weight += mark.weight;
    for (size_t i = max_u64(slice_rank(image->records, mark.address), 1) - 1;
         i < image->records.count && image->records.items[i].address < mark.end; i++) {
        struct function_subject *function = &image->functions[i];
        struct mark part = {
            max_u64(mark.address, function->record->address),
            min_u64(mark.end, span_end(function->record->address, function->record->size))};
        if (part.address >= part.end)
            continue;
        part.weight =
            mark.weight * (double)(part.end - part.address) / (double)(mark.end - mark.address);
        function->is.weight += part.weight;
        vec_push(&function->marks, part);
    }
}

size_t catalog_line_count(struct file_subject *file) {
    if (!file->text.size)
        return 0;
    if (!file->line_starts.count) {
        const uint8_t *text = file->text.data;
        vec_push(&file->line_starts, bytes_start_with(file->text, "\xef\xbb\xbf", 3) ? 3 : 0);
        for (size_t at = 0; at < file->text.size; at++)
            if (text[at] == '\n' || at + 1 == file->text.size)
                vec_push(&file->line_starts, at + 1);
    }
    return file->line_starts.count - 1;
}

void catalog_add_line(struct file_subject *file, uint64_t line, cJSON *parent, const char *key) {
    if (!line || line > catalog_line_count(file))
        return;
    const size_t *starts = &file->line_starts.items[line - 1];
    const char *text = (const char *)file->text.data + starts[0];
    size_t size = starts[1] - starts[0];
    while (size && isspace((uint8_t)text[size - 1]))
        size--;
    view_format(parent, key, "%.*s%s", (int)min_u64(size, LONGEST_LINE), text,
                size > LONGEST_LINE ? "…" : "");
}

/* Only letters and digits of the name are used; the hash of `identity` makes it unique. */
static const char *page_name(const char *subfolder, const char *name, const char *identity) {
    char slug[LONGEST_SLUG + 1];
    size_t size = 0;
    for (; *name && size < LONGEST_SLUG; name++)
        if (isalnum((uint8_t)*name) || (size && slug[size - 1] != '_'))
            slug[size++] = (char)(isalnum((uint8_t)*name) ? *name : '_');
    slug[size] = '\0';
    return intern_format("%s/%s-%012" PRIx64 ".html", subfolder, size ? slug : "unnamed",
                         (uint64_t)XXH3_64bits(identity, strlen(identity)) >> 16);
}

/* Where nothing was seen, the largest comes first. */
static int compare_subjects(const void *left_item, const void *right_item) {
    const struct subject *left = *(struct subject *const *)left_item,
                         *right = *(struct subject *const *)right_item;
    if (left->weight != right->weight)
        return left->weight > right->weight ? -1 : 1;
    int order =
        compare_u64(right->coverage->instructions_total, left->coverage->instructions_total);
    return order ? order : strcmp(left->name, right->name);
}

static int compare_images(const void *left, const void *right) {
    int order = compare_subjects(left, right);
    return order ? order
                 : strcmp((*(struct image_subject *const *)left)->record->image,
                          (*(struct image_subject *const *)right)->record->image);
}

static int compare_functions(const void *left, const void *right) {
    int order = compare_subjects(left, right);
    return order ? order
                 : compare_u64((uintptr_t)(*(struct function_subject *const *)left)->record,
                               (uintptr_t)(*(struct function_subject *const *)right)->record);
}

static bool has_source(struct catalog *catalog, const struct function_subject *function) {
    return *function->record->file && catalog_file(catalog, function->record->file)->text.size;
}

size_t catalog_listing_limit(struct catalog *catalog, const struct function_subject *function) {
    return has_source(catalog, function) ? LONGEST_LISTING : LONGEST_BARE_LISTING;
}

static void settle_functions(struct catalog *catalog) {
    vec_each (image, &catalog->images)
        for (struct function_subject *function = image->functions; function->record; function++)
            if (function->is.weight > 0 ||
                (function->is.coverage->in_scope && function->record->role != ROLE_STUB))
                vec_push(&catalog->ranked_functions, &function->is);
    vec_sort(&catalog->ranked_functions, compare_functions);
    size_t bare_pages = 0, bare_instructions = 0;
    vec_each (item, &catalog->ranked_functions) {
        struct function_subject *function = (struct function_subject *)*item;
        const struct function_record *record = function->record;
        if (function->is.weight == 0 || !record->code.size)
            continue;
        if (!has_source(catalog, function)) {
            if (bare_pages++ >= MOST_BARE_PAGES || bare_instructions >= MOST_BARE_INSTRUCTIONS)
                continue;
            bare_instructions += min_u64(record->code.size / A64_WIDTH, LONGEST_BARE_LISTING);
        }
        function->is.page = page_name("functions", function->is.name,
                                      intern_format("%s %" PRIx64, record->image, record->address));
    }
}

static void settle_files(struct catalog *catalog) {
    for (struct table_entry *entry = NULL; (entry = table_next(&catalog->files_by_path, entry));) {
        struct subject *file = entry->pointer;
        if (file->weight > 0 || file->coverage->in_scope)
            vec_push(&catalog->ranked_files, file);
    }
    vec_sort(&catalog->ranked_files, compare_subjects);
    size_t idle_pages = 0;
    vec_each (item, &catalog->ranked_files) {
        struct subject *file = *item;
        bool has_content = file->coverage->in_scope || ((struct file_subject *)file)->text.size;
        if (has_content && (file->weight > 0 || idle_pages++ < MOST_IDLE_FILE_PAGES))
            file->page = page_name("files", path_basename(file->name), file->name);
    }
}

void catalog_settle(struct catalog *catalog) {
    vec_each (image, &catalog->images) {
        vec_push(&catalog->ranked_images, &image->is);
        if (image->is.weight > 0 || image->is.coverage->in_scope)
            image->is.page =
                page_name("images", path_basename(image->is.name), image->record->image);
    }
    vec_sort(&catalog->ranked_images, compare_images);
    settle_functions(catalog);
    settle_files(catalog);
}

void catalog_free(struct catalog *catalog) {
    vec_each (image, &catalog->images) {
        for (size_t i = 0; i < image->records.count; i++)
            vec_free(&image->functions[i].marks);
        free(image->functions);
        vec_free(&image->spans);
    }
    for (struct table_entry *entry = NULL; (entry = table_next(&catalog->files_by_path, entry));)
        vec_free(&((struct file_subject *)entry->pointer)->line_starts);
    table_free_pointers(&catalog->files_by_path);
    table_free(&catalog->images_by_identity);
    vec_free(&catalog->images);
    vec_free(&catalog->ranked_images);
    vec_free(&catalog->ranked_files);
    vec_free(&catalog->ranked_functions);
}
