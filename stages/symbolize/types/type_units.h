/* The units of -fdebug-types-section. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_TYPE_UNITS_H
#define TRACEMILL_SYMBOLIZE_TYPES_TYPE_UNITS_H

#include "stages/symbolize/dwarf/format/unit.h"

/* Zero it to start. */
struct type_units {
    struct dwarf_file files[2]; /* over .debug_info and .debug_types */
    struct table signatures;
};

/* Lets references in `file`, which is loaded from `image`, lead to them. Damage is passed over. */
void type_units_open(struct type_units *types, struct dwarf_file *file, const struct image *image);
void type_units_close(struct type_units *types);

#endif
