/* libdwarf over an image in memory. Every call that differs between its versions is here. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_H
#define TRACEMILL_SYMBOLIZE_DWARF_LIBRARY_H

#include "pipeline/base/address_set.h"
#include "pipeline/image/image.h"

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

struct dwarf_file {
    Dwarf_Debug debug;
    const char *damage; /* the first thing that went wrong, or NULL */
    struct dwarf_access *access;
};

/* Calls a function of libdwarf, and says whether it gave a result; a failure sets `damage`. This
 * adds the last argument, for the error: libdwarf allows NULL there, but then may crash. */
#define DWARF_TRY(function, ...) dwarf_file_check(function(__VA_ARGS__, &dwarf_file_failure))
extern Dwarf_Error dwarf_file_failure;
bool dwarf_file_check(int status);

/* One file is open at a time, and its struct must not move. Close it even if this fails. */
bool dwarf_file_open(struct dwarf_file *file, const struct image *image);
void dwarf_file_close(struct dwarf_file *file);

/* These return NULL at the end. Free each result with dwarf_dealloc_die(). */
Dwarf_Die dwarf_file_next_unit(struct dwarf_file *file);
Dwarf_Die dwarf_file_next_sibling(struct dwarf_file *file, Dwarf_Die die);

/* Replaces `spans` with the addresses of a DIE, in the order given; some may be empty.
 * `base` is the unit's DW_AT_low_pc. */
void dwarf_file_ranges(struct dwarf_file *file, Dwarf_Die die, uint64_t base,
                       struct address_set *spans);
/* .debug_line from the start of a unit's table on; empty if it has none. */
struct bytes dwarf_file_line_table(struct dwarf_file *file, Dwarf_Die unit);
/* The folder of that index in a line table's header; NULL if there is none. */
const char *dwarf_line_folder(Dwarf_Line_Context table, uint64_t version, uint64_t index);

#endif
