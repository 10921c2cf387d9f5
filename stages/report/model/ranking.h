/* The order of a ranking. */
#ifndef TRACEMILL_REPORT_MODEL_RANKING_H
#define TRACEMILL_REPORT_MODEL_RANKING_H

/* The heaviest first; and where nothing was seen, the largest. */
int ranking_compare(const void *left_item, const void *right_item);

#endif
