/* Finds an outline's nodes by their place in the text. */
#ifndef TRACEMILL_OUTLINE_PLACES_H
#define TRACEMILL_OUTLINE_PLACES_H

#include "pipeline/outline/outline.h"

/* Puts the lines and uses in order, and makes the stretches. */
void places_index(struct outline *outline);

#endif
