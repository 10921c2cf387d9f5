/* Estimates the flow through an image from its SPE samples. */
#ifndef TRACEMILL_REPORT_EXPORTS_FEEDBACK_SPE_FLOW_H
#define TRACEMILL_REPORT_EXPORTS_FEEDBACK_SPE_FLOW_H

#include "stages/report/exports/feedback/image_flow.h"

/* `flow` has its profile and image. Fails, adding nothing, if the samples cannot tell. */
bool spe_flow_estimate(struct image_flow *flow, struct error *error);

#endif
