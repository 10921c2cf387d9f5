/* libdwarf over sections in memory. Every call that differs between its versions is here. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_ACCESS_H
#define TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_ACCESS_H

#include "stages/symbolize/dwarf/format/die.h"

#include <libdwarf/libdwarf.h>

/* Calls a function of libdwarf, and says whether it gave a result; a failure is damage. This adds
 * the last argument, for the error: libdwarf allows NULL there, but then may crash. */
#define DWARF_TRY(function, ...) access_check(function(__VA_ARGS__, &access_failure))
extern Dwarf_Error access_failure;
bool access_check(int status);

/* Opens the file on first use; NULL if that fails. Until the next call, damage goes to `reading`.
 */
Dwarf_Debug access_enter(struct dwarf_file *file, struct reading *reading);
void access_close(struct dwarf_file *file);

/* False for a form whose value this version gets wrong. */
bool access_reads_form(unsigned form);
/* Appends the list of that offset in .debug_ranges. */
void access_old_ranges(Dwarf_Die die, uint64_t offset, uint64_t base, struct address_set *spans);
/* The folder of that index in a line table's header; NULL if there is none. */
const char *access_line_folder(Dwarf_Line_Context table, uint64_t version, uint64_t index);

#endif
