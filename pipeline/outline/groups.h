/* Chooses among the groups of #if. */
#ifndef TRACEMILL_OUTLINE_GROUPS_H
#define TRACEMILL_OUTLINE_GROUPS_H

#include "pipeline/base/address_set.h"
#include "pipeline/outline/tokens.h"

/* Leaves only the tokens of the chosen groups, with no directives, and says which are macros. */
void groups_choose(struct tokens *tokens, const struct address_set *compiled);

#endif
