/* The names that every page's search knows. search.js says how they are written. */
#include "pipeline/base/intern.h"
#include "stages/report/html/links.h"
#include "stages/report/html/site.h"
#include "stages/report/model/facts.h"
#include "stages/report/render/short_name.h"

#include <xxhash.h>

enum { LINK_BYTES = 60 }; /* a guess, for the budget */

/* A line of the list, whose link is known only once the pages are chosen. */
struct entry {
    size_t end; /* in `lines` */
    const char *link;
    struct file_subject *file; /* if the link is to a line of it */
    uint64_t line;
};

struct search {
    struct text lines, scratch;
    VEC(struct entry) entries;
    struct table places; /* by subject: 1 + the number of its entry */
    struct table known;  /* the idle functions so far, since many instances look alike */
};

/* The list is one template literal. */
static void add_field(struct search *search, const char *string) {
    search->scratch.size = 0;
    text_add_printable(&search->scratch, string);
    for (const char *at = text_string(&search->scratch); *at;) {
        size_t size = strcspn(at, "\\`$<");
        text_add_bytes(&search->lines, at, size);
        at += size;
        if (*at) {
            text_add_char(&search->lines, '\\');
            text_add_char(&search->lines, *at++);
        }
    }
    text_add_char(&search->lines, '\t');
}

static void add_number(struct search *search, uint64_t number) {
    if (number)
        text_add_decimal(&search->lines, number);
    text_add_char(&search->lines, '\t');
}

static void add_entry(struct search *search, const char *kind, const char *name, const char *whole,
                      const struct subject *place, struct entry entry) {
    const struct table_entry *number = table_find(&search->places, table_key(place), 0);
    add_field(search, kind);
    add_field(search, name);
    add_field(search, whole == name ? "" : whole);
    add_number(search, number ? number->number : 0);
    add_number(search, entry.line);
    entry.end = search->lines.size;
    vec_push(&search->entries, entry);
}

static void add_places(struct search *search, const char *kind, const struct ranking *ranking) {
    vec_each (place, ranking) {
        add_entry(search, kind, (*place)->name, "", NULL, (struct entry){.link = (*place)->page});
        table_at(&search->places, table_key(*place), 0)->number = search->entries.count;
    }
}

/* Where nothing was seen, the short name must do: the whole ones can take tens of megabytes. */
static void add_function(struct search *search, const char *kind, const char *whole, bool is_seen,
                         const struct subject *image, struct entry entry) {
    struct text room = {0};
    const char *name = short_name(whole, &room);
    const struct subject *place = entry.file->is.row ? &entry.file->is : image;
    entry.line = entry.file->is.row ? entry.line : 0;
    if (is_seen || name == whole ||
        !table_at(&search->known, XXH3_64bits(name, strlen(name)), table_key(place))->number++)
        add_entry(search, kind, name, is_seen ? whole : "", place, entry);
    text_free(&room);
}

static void add_functions(struct report *report, struct search *search) {
    struct catalog *catalog = &report->catalog;
    vec_each (item, &catalog->ranked_functions) {
        const struct function_subject *function = (struct function_subject *)*item;
        bool is_seen = function->is.weight > 0;
        add_function(search, is_seen ? "F" : "f", function->is.name, is_seen, &function->image->is,
                     (struct entry){.link = function->is.page,
                                    catalog_file(catalog, function->record->file),
                                    function->record->line});
    }
    profile_each (function, report->profile, source_function) {
        struct file_subject *file = catalog_file(catalog, function->file);
        if (!function->out_of_line_copies && *function->name && file->is.row &&
            (function->ran || function->in_scope))
            add_function(search, "i", function->name, false, NULL,
                         (struct entry){.file = file, function->line});
    }
}

static bool gather(struct report *report) {
    struct search *search = report->state;
    add_places(search, "image", &report->catalog.ranked_images);
    add_places(search, "file", &report->catalog.ranked_files);
    vec_each (item, &report->sought) {
        struct text room = {0};
        add_entry(search, item->kind, short_name(item->name, &room), item->name, NULL,
                  (struct entry){.link = item->link});
        text_free(&room);
    }
    add_functions(report, search);
    report->bytes_to_come += search->lines.size + 2 * search->entries.count;
    vec_each (entry, &search->entries)
        report->bytes_to_come += entry->link ? LINK_BYTES : 0;
    return true;
}

/* Most functions are found at their line, which "#" stands for if it is on the file's first page.
 */
static void add_link(struct report *report, const struct entry *entry, struct text *out) {
    const char *link = links_follow(report, entry->link);
    if (!link && entry->file && entry->file->text.size && entry->file->is.page &&
        draft_is_kept(drafts_announce(&report->drafts, entry->file->is.page))) {
        const char *source = site_link_to_line(report, entry->file->is.name, entry->line);
        link = links_follow(report, source);
        link = link == source && source != entry->file->is.page ? "#" : link;
    }
    text_add(out, link ? link : "");
}

static bool write_names(struct report *report) {
    struct search *search = report->state;
    struct text out = {0};
    size_t start = 0;
    text_add(&out, "tracemill.takeNames(`");
    vec_each (entry, &search->entries) {
        text_add_bytes(&out, search->lines.data + start, entry->end - start);
        add_link(report, entry, &out);
        text_add_char(&out, '\n');
        start = entry->end;
    }
    text_add(&out, "`);\n");
    bool ok = folder_write(report->folder, "assets/names.js", text_bytes(&out), report->error);
    text_free(&out);
    return ok;
}

static void release(void *state) {
    struct search *search = state;
    text_free(&search->lines);
    text_free(&search->scratch);
    vec_free(&search->entries);
    table_free(&search->places);
    table_free(&search->known);
}

const struct topic search_topic = {"search", .write = gather, .write_last = write_names,
                                   .state_size = sizeof(struct search), .release = release};
