/* The words of a kernel or module that may not be what ran, by the kernel's own tables. */
#ifndef TRACEMILL_IMAGE_KERNEL_PATCH_SITES_H
#define TRACEMILL_IMAGE_KERNEL_PATCH_SITES_H

#include "pipeline/image/image.h"

/* Adds those whose patching can add, remove or move a branch: static keys, alternatives, and a
 * module's calls into the kernel. */
void patch_sites_find(const struct image *image, struct address_set *sites);

#endif
