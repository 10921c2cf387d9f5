/* A parsed template: a flat list of steps, with its partials already in place. */
#ifndef TRACEMILL_REPORT_RENDER_SYNTAX_H
#define TRACEMILL_REPORT_RENDER_SYNTAX_H

#include "stages/report/render/template_files.h"

enum step_kind { STEP_TEXT, STEP_VALUE, STEP_MARKUP, STEP_EACH, STEP_IF, STEP_UNLESS };

enum filter {
    FILTER_NONE,
    FILTER_GROUPED,
    FILTER_PERCENT,
    FILTER_HUNDREDTHS,
    FILTER_BASENAME,
    FILTER_SHORT,
    FILTER_NAME,
    FILTER_PROSE,
    FILTER_PLURAL
};

/* Where a name starts: at the current item, at the roots ($), or at a column's cell (@). */
enum origin { ORIGIN_ITEM, ORIGIN_ROOT, ORIGIN_CELL };

enum { MOST_KEYS = 4 };

struct step {
    enum step_kind kind;
    const char *text; /* literal text, or the name in a tag */
    size_t size;
    const char *keys[MOST_KEYS]; /* the name, split at its dots; none for "." */
    size_t key_count;
    enum origin origin;
    enum filter filter;
    long number; /* a value's width, negative to align it left; the most items of a loop */
    size_t end;  /* of a section: the first step after it */
};

struct steps {
    struct step *items;
    size_t count, capacity;
};

bool syntax_parse(struct templates *templates, const char *name, struct steps *steps,
                  struct error *error);

#endif
