/* An image's flow from the best that the input has: trace, branch records or SPE. */
#ifndef TRACEMILL_REPORT_EXPORTS_FEEDBACK_RECORDED_FLOW_H
#define TRACEMILL_REPORT_EXPORTS_FEEDBACK_RECORDED_FLOW_H

#include "stages/report/exports/exports.h"
#include "stages/report/exports/feedback/image_flow.h"

/* Of the image of --image, or else of the only one in scope that ran. Free it only on success. */
bool recorded_flow_read(struct image_flow *flow, const struct exporting *exporting,
                        struct error *error);

#endif
