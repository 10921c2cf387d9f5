/* The pages of a report, held in memory until it is known which of them the budget allows. Each is
 * rendered as if all the others existed whole; its links are put right as it is written. */
#ifndef TRACEMILL_REPORT_HTML_DRAFTS_H
#define TRACEMILL_REPORT_HTML_DRAFTS_H

#include "pipeline/base/table.h"
#include "stages/report/render/template.h"

/* In bytes. */
enum { LONGEST_PAGE = 2000000 };

/* Stands where a page that is split lists its parts. */
#define PAGER_MARK "<!--parts-->"

struct draft_part {
    const char *path;
    struct bytes text; /* owned */
    bool is_dropped;
};

struct draft {
    const char *path;
    struct subject *subject;      /* may be NULL */
    VEC(struct draft_part) parts; /* none until it is rendered */
    struct table part_of_anchor;  /* only if it is split, or may lack some */
    bool may_lack_anchors;        /* some links may name an id that it does not have */
    bool is_tried;                /* the budget has been asked */
};

/* A zeroed one is empty. */
struct drafts {
    struct table by_path;
    VEC(struct draft *) rendered;
};

/* Says that links may lead to `path`, which must outlive the drafts. */
struct draft *drafts_announce(struct drafts *drafts, const char *path);
/* The page that a link from the top of the folder leads to; NULL if none was announced. */
struct draft *drafts_find(const struct drafts *drafts, struct bytes link);
/* Copies the text. If it is too long, each part has some of the items, and all the rest. */
void drafts_fill(struct drafts *drafts, struct draft *draft, struct bytes text,
                 const struct list_items *items);
void drafts_free(struct drafts *drafts);

/* Whether some part will be written. */
bool draft_is_kept(const struct draft *draft);
bool draft_lacks(const struct draft *draft, struct bytes anchor);
/* The only part that has this id, or NULL. */
struct draft_part *draft_part_with(const struct draft *draft, struct bytes anchor);

#endif
