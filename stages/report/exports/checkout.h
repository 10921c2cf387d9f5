/* The folder to which readers of coverage expect paths to be relative. */
#ifndef TRACEMILL_REPORT_EXPORTS_CHECKOUT_H
#define TRACEMILL_REPORT_EXPORTS_CHECKOUT_H

#include "pipeline/base/words.h"

/* The git checkout that holds the most of these interned paths. Without one, the deepest folder
 * that holds all those of the fullest tree below "/". It ends in a slash, or is empty. */
const char *checkout_find(const struct words *paths);

#endif
