/* A place in the code, as tables and findings name it and link to it. */
#ifndef TRACEMILL_REPORT_HTML_SITE_H
#define TRACEMILL_REPORT_HTML_SITE_H

#include "stages/report/html/report.h"
#include "stages/report/model/figures.h"

/* The rows of a table of sites that a page shows. */
enum { SITES_SHOWN = 200 };

/* The links below lead to pages that the budget may yet leave out; links.h says what follows. These
 * two ask for the page of a link, which may be NULL, and return it. The first goes before all
 * others, and the second takes turns with the hot code. */
const char *site_insist(struct report *report, const char *link);
const char *site_want(struct report *report, const char *link);

/* The link to a source line, or NULL if its file has no page. */
const char *site_link_to_line(struct report *report, const char *file, uint64_t line);
/* The same, but NULL if the page would have only bare line numbers. */
const char *site_link_to_text(struct report *report, const char *file, uint64_t line);
/* The function's own page, or else the best that shows something of it. Never NULL. */
const char *site_link_to_function(struct report *report, const struct function_subject *function);
/* The page that shows one of this run's targets, or NULL. It is wanted. */
const char *site_link_to_target(struct report *report, const struct target *target);
/* Adds level, name, image and file. */
void site_describe_target(const struct target *target, cJSON *item);
/* Adds the text of a line, counted from 1, if it is known and not empty. */
void site_add_text(struct file_subject *file, uint64_t line, cJSON *parent, const char *key);

/* A file's or an image's name, with as many folders as tell it from its namesakes. */
const char *site_label(const struct report *report, const char *path);
/* "main+0x10". The string is interned, and `image` may be NULL. */
const char *site_name(const struct image_subject *image, uint64_t address);
/* Adds {name, link}, with the link to the function's page if there is one. */
cJSON *site_add_place(const struct image_subject *image, uint64_t address, cJSON *parent,
                      const char *key);
/* The instruction on its function's page, or else that page, or else NULL. */
const char *site_link(const struct function_subject *function, uint64_t address);
/* Adds file, line and line_link, where they are known. */
void site_add_source(struct report *report, const struct image_subject *image, uint64_t address,
                     cJSON *row);

/* Adds image, address, place ("main+0x10") and, where they are known, function, file, line, link
 * and line_link. `identity` is interned. */
void site_describe(struct report *report, const char *identity, uint64_t address, cJSON *row);

#endif
