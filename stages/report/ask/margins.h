/* Lines of text with an answer's figures in their margin. */
#ifndef TRACEMILL_REPORT_ASK_MARGINS_H
#define TRACEMILL_REPORT_ASK_MARGINS_H

#include "stages/report/ask/figure.h"
#include "stages/report/output/palette.h"
#include "stages/report/output/sink.h"

struct margin {
    const struct row *row; /* NULL if it has no figures */
    const char *mark;      /* stands for its runs, or NULL */
    size_t end;            /* of its text */
};

struct margined {
    struct answer answer;
    struct row total;
    enum sum runs; /* that says how often a line ran */
    struct text text;
    VEC(struct margin) lines;
};

/* Ends the line that was appended to `text`. */
void margined_end_line(struct margined *page, const struct row *row, const char *mark);
/* Writes the lines, with the columns in which they have something, and forgets them. */
void margined_write(struct margined *page, const struct palette *palette, struct sink *out);
void margined_free(struct margined *page);

#endif
