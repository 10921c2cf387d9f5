/* The engine that is libdwarf. Only one thread may use it, and not on split units. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_LIBRARY_H
#define TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_LIBRARY_H

#include "stages/symbolize/dwarf/format/engine.h"

extern const struct dwarf_engine library_engine;

void library_close(struct dwarf_file *file);

#endif
