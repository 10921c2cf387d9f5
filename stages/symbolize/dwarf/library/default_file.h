/* A sequence of rows is in file 1 until it names a file. For DWARF 5, libdwarf 20210528 says file 0
 * instead, which a sequence may also name; only the opcodes tell the two apart. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_DEFAULT_FILE_H
#define TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_DEFAULT_FILE_H

#include "pipeline/base/bytes.h"

/* `table` starts at a DWARF 5 line table. Sets `is_default[i]` for each row i, of `count`, that
 * comes before its sequence has named a file. */
void find_default_file_rows(struct bytes table, bool *is_default, size_t count);

#endif
