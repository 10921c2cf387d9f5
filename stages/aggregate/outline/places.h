/* Finds an outline's nodes by their place in the text. */
#ifndef TRACEMILL_AGGREGATE_OUTLINE_PLACES_H
#define TRACEMILL_AGGREGATE_OUTLINE_PLACES_H

#include "stages/aggregate/outline/outline.h"

/* Puts the lines and uses in order, and makes the stretches. */
void places_index(struct outline *outline);

#endif
