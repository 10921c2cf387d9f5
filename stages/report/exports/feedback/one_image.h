/* For the formats that describe a single image. */
#ifndef TRACEMILL_REPORT_EXPORTS_FEEDBACK_ONE_IMAGE_H
#define TRACEMILL_REPORT_EXPORTS_FEEDBACK_ONE_IMAGE_H

#include "pipeline/base/table.h"
#include "stages/report/exports/exports.h"

/* Of the keys of `identities`: the image of --image, or else the only one in scope.
 * On failure the error lists them. */
const struct image_record *one_image_choose(const struct exporting *exporting,
                                            const struct table *identities, struct error *error);

#endif
