/* A .dwp: the split units of a program in one file (DWARF 5, 7.3.5, and GNU's version 2). */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_FORMAT_PACKAGE_H
#define TRACEMILL_SYMBOLIZE_DWARF_FORMAT_PACKAGE_H

#include "stages/symbolize/dwarf/format/unit.h"

struct package {
    struct image *image;
    struct dwarf_file whole;
    struct debug_section index;
    uint16_t version;
    uint64_t column_count;
    struct bytes columns, offsets, sizes;
    struct table rows; /* a unit's ID → its row, from 1 */
};

/* False if there is no such file, or it is no package. */
bool package_open(struct package *package, const char *path, size_t jobs, struct reading *reading);
/* Lends `file` the unit's part of each section. */
bool package_find(const struct package *package, uint64_t dwo_id, struct dwarf_file *file);
void package_close(struct package *package);

#endif
