/* Ranks the catalog's subjects, and names the pages that they may get. */
#include "stages/report/model/ranking.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"
#include "stages/report/model/excerpt.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

/* These keep the work in proportion to what a reader can use. Bare code is code without source. */
enum {
    LONGEST_BARE_LISTING = 500,
    MOST_BARE_INSTRUCTIONS = 20000, /* past these, bare code is cold */
    BRIEF_LISTING = 64,             /* a longer cold one shows only the parts that were seen */
    LONGEST_COLD_LISTING = 250,
    LONGEST_SLUG = 40,
};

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

int ranking_compare(const void *left_item, const void *right_item) {
    const struct subject *left = *(struct subject *const *)left_item,
                         *right = *(struct subject *const *)right_item;
    if (left->weight != right->weight)
        return left->weight > right->weight ? -1 : 1;
    int order =
        compare_u64(right->coverage->instructions_total, left->coverage->instructions_total);
    return order ? order : strcmp(left->name, right->name);
}

static int compare_images(const void *left, const void *right) {
    int order = ranking_compare(left, right);
    return order ? order
                 : strcmp((*(struct image_subject *const *)left)->record->image,
                          (*(struct image_subject *const *)right)->record->image);
}

static int compare_functions(const void *left, const void *right) {
    int order = ranking_compare(left, right);
    return order ? order
                 : compare_u64((uintptr_t)(*(struct function_subject *const *)left)->record,
                               (uintptr_t)(*(struct function_subject *const *)right)->record);
}

bool catalog_has_source(struct catalog *catalog, const struct function_subject *function) {
    return *function->record->file && catalog_file(catalog, function->record->file)->text.size;
}

static bool is_of_interest(const struct function_subject *function) {
    return function->is.weight > 0 || function->points.count || function->is_asked_for;
}

static bool is_listed(const struct function_subject *function) {
    vec_each (copy, &function->copies)
        if (is_listed((struct function_subject *)*copy))
            return true;
    return is_of_interest(function) ||
           (function->is.coverage->in_scope && function->record->role != ROLE_STUB);
}

/* Its heaviest copy lends it a place and a page. */
static void settle_whole(struct catalog *catalog, struct function_subject *whole) {
    vec_sort(&whole->copies, compare_functions);
    const struct function_subject *first = (struct function_subject *)whole->copies.items[0];
    whole->record = first->record;
    whole->image = first->image;
    vec_each (copy, &whole->copies) {
        whole->is.weight += (*copy)->weight;
        whole->is.page = whole->is.page ? whole->is.page : (*copy)->page;
    }
    vec_push(&catalog->ranked_functions, &whole->is);
    vec_push(&catalog->function_rows, &whole->is);
}

static void name_function_pages(struct catalog *catalog) {
    size_t bare_instructions = 0;
    vec_each (item, &catalog->function_rows) {
        struct function_subject *function = (struct function_subject *)*item;
        const struct function_record *record = function->record;
        if (!record->code.size || !is_of_interest(function))
            continue;
        if (function->is_asked_for) {
            excerpt_choose(function, record->code.size, 0);
        } else if (catalog_has_source(catalog, function)) {
            excerpt_choose(function, LONGEST_LISTING, LONGEST_LISTING);
        } else if (bare_instructions < MOST_BARE_INSTRUCTIONS) {
            bare_instructions += min_u64(record->code.size / A64_WIDTH, LONGEST_BARE_LISTING);
            excerpt_choose(function, LONGEST_BARE_LISTING, LONGEST_BARE_LISTING);
        } else {
            excerpt_choose(function, BRIEF_LISTING, LONGEST_COLD_LISTING);
        }
        function->is.page = page_name("functions", function->is.name,
                                      intern_format("%s %" PRIx64, record->image, record->address));
    }
}

static bool matches(const char *glob, const struct function_subject *function) {
    return lookup_name_matches(glob, function->is.name) ||
           (function->whole && matches(glob, function->whole));
}

bool catalog_ask_for(struct catalog *catalog, const char *glob) {
    bool has_matched = false;
    vec_each (image, &catalog->images)
        for (struct function_subject *function = image->functions; function->record; function++)
            if (matches(glob, function))
                has_matched = function->is_asked_for = true;
    return has_matched;
}

static void settle_functions(struct catalog *catalog) {
    vec_each (image, &catalog->images)
        for (struct function_subject *function = image->functions; function->record; function++) {
            if (!is_listed(function->whole ? function->whole : function))
                continue;
            vec_push(&catalog->function_rows, &function->is);
            if (!function->whole)
                vec_push(&catalog->ranked_functions, &function->is);
        }
    vec_sort(&catalog->function_rows, compare_functions);
    name_function_pages(catalog);
    vec_each (joined, &catalog->joined)
        if (is_listed(&(*joined)->function))
            settle_whole(catalog, &(*joined)->function);
    vec_sort(&catalog->ranked_functions, compare_functions);
}

static void settle_files(struct catalog *catalog) {
    for (struct table_entry *entry = NULL; (entry = table_next(&catalog->files_by_path, entry));) {
        struct subject *file = entry->pointer;
        if (file->weight > 0 || file->coverage->in_scope)
            vec_push(&catalog->ranked_files, file);
    }
    vec_sort(&catalog->ranked_files, ranking_compare);
    vec_each (item, &catalog->ranked_files) {
        struct subject *file = *item;
        if (file->coverage->in_scope || ((struct file_subject *)file)->text.size)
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
