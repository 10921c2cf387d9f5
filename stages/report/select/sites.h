/* The statement that a run must reach before an edit inside a function can matter to it. */
#ifndef TRACEMILL_REPORT_SELECT_SITES_H
#define TRACEMILL_REPORT_SELECT_SITES_H

#include "stages/report/select/file_scope.h"
#include "stages/report/select/texts.h"

/* A run is the same until it reaches `node`; with NO_NODE, until it enters the routine. */
struct site {
    struct routine *routine;
    uint32_t node;
};

struct braces {
    int64_t net, least; /* of the depth, from 0 */
};

struct braces braces_of(struct token_range range);

/* The two ranges open equally many braces. It has no routine unless `old` is in a function's body.
 */
struct site site_of_edit(struct known_text *text, struct token_range old, struct token_range new);
/* That of the statement that holds a token. It has no routine outside functions. */
struct site site_of_token(struct known_text *text, const struct token *token);
/* Whether the graph may lack ways into the node. */
bool site_may_be_entered(const struct known_text *text, const struct outline_node *node);

#endif
