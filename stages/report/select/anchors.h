/* Narrows a site to the code of one host that every run which reaches the site must execute.
 *
 * An optimizer moves, merges and drops most instructions, so only a call or a store counts, of a
 * statement that lies on every way to the site. Any instruction that may stand in for it counts
 * too. Without optimization, all code counts. */
#ifndef TRACEMILL_REPORT_SELECT_ANCHORS_H
#define TRACEMILL_REPORT_SELECT_ANCHORS_H

#include "stages/report/select/sites.h"

/* False, with nothing added, if there is no such code. */
bool anchors_locate(const struct profile *profile, const struct presence *presence,
                    struct site site, struct address_set *code);

/* The address that a call or a tail call at `address` leads to; or 0 for any other instruction. */
uint64_t host_callee(const struct host *host, uint64_t address);

#endif
