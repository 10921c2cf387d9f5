/* For the formats that describe the flow through a single image. */
#ifndef TRACEMILL_REPORT_EXPORTS_ONE_IMAGE_H
#define TRACEMILL_REPORT_EXPORTS_ONE_IMAGE_H

#include "stages/report/exports/exports.h"

/* The image of --image, or else the only one in scope that ran. On failure the error lists them. */
const struct image_record *one_image_choose(const struct exporting *exporting, struct error *error);

enum branch_form {
    BRANCH_DIRECT,
    BRANCH_INDIRECT,
    BRANCH_NONE, /* a barrier or a wait, which trace shows as a branch to the next word */
};

/* By the code, where the profile has it as A64. Elsewhere only returns are known to be indirect. */
enum branch_form one_image_branch_form(const struct profile *profile,
                                       const struct edge_record *edge);

static inline uint64_t range_last(const struct range_record *range) {
    return range->address + (range->instructions - 1) * range->width;
}

#endif
