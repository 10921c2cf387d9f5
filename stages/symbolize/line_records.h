/* Writes the rows and the inlined copies of an image. */
#ifndef TRACEMILL_SYMBOLIZE_LINE_RECORDS_H
#define TRACEMILL_SYMBOLIZE_LINE_RECORDS_H

#include "stages/symbolize/dwarf/debug_tables.h"
#include "stages/symbolize/elf/demangler.h"

struct line_records {
    const char *identity;
    struct debug_info *debug;
    const struct sources *sources;
    struct demangler *demangler;
    const struct address_set *touched_functions;
    bool wants_untouched;
};

void line_records_write_rows(const struct line_records *lines, struct writer *out);
void line_records_write_inlined(const struct line_records *lines, struct writer *out);

#endif
