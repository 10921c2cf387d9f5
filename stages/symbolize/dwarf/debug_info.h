/* Reads an image's DWARF, unit by unit. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_DEBUG_INFO_H
#define TRACEMILL_SYMBOLIZE_DWARF_DEBUG_INFO_H

#include "stages/symbolize/dwarf/debug_tables.h"

void debug_info_read(struct debug_info *info, const struct image *image,
                     const struct debug_request *request);
void debug_info_free(struct debug_info *info);
/* The first row that starts in [start, end), or NULL. */
const struct line_row *debug_info_first_row(const struct debug_info *info, uint64_t start,
                                            uint64_t end);

#endif
