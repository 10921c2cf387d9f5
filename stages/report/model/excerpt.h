/* The parts of a function that its page lists. */
#ifndef TRACEMILL_REPORT_MODEL_EXCERPT_H
#define TRACEMILL_REPORT_MODEL_EXCERPT_H

#include "stages/report/model/catalog.h"

enum { LONGEST_LISTING = 6000 }; /* in instructions */

/* Sets the function's windows: all of it if it has at most `most_whole` instructions, or else
 * `most` of those that matter most, more if they are hot, and the surroundings of each of its
 * points. */
void excerpt_choose(struct function_subject *function, uint64_t most_whole, uint64_t most);
bool excerpt_shows(const struct function_subject *function, uint64_t address);

#endif
