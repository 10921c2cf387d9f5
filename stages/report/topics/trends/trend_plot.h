/* The plot of one trend. */
#ifndef TRACEMILL_REPORT_TOPICS_TRENDS_TREND_PLOT_H
#define TRACEMILL_REPORT_TOPICS_TRENDS_TREND_PLOT_H

#include "stages/report/compare/trend.h"
#include "stages/report/html/report.h"

/* Asks for the plot, and returns its name. */
const char *trend_plot(struct report *report, const struct trend *trend);

#endif
