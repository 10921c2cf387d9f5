/* What the parts of the DWARF reader share. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_READER_H
#define TRACEMILL_SYMBOLIZE_DWARF_READER_H

#include "pipeline/base/table.h"
#include "stages/symbolize/dwarf/debug_tables.h"
#include "stages/symbolize/dwarf/library.h"
#include "stages/symbolize/dwarf/lto_paths.h"

struct dwarf_reader {
    struct dwarf_file file;
    const struct debug_request *request;
    struct debug_info *info;
    VEC(Dwarf_Die) units;
    struct table c_units; /* the offsets of those in C or assembly */
    struct lto_paths lto_paths;
    struct table files;        /* unit's offset, file number → source_file */
    struct table loaded_units; /* the offsets of those whose files are in `files` */
    struct table declarations; /* offset of an abstract origin → declaration */
    struct table defined;      /* file, line: where a definition of FATE_NO_CODE is known */
    struct address_set spans;  /* scratch */
    bool wants_lto_units;

    /* Of the unit being read. */
    uint64_t base;
    bool is_c;
    enum producer producer;
};

/* Each gives 0, "" or NULL if the DIE lacks the attribute. */
uint64_t die_number(Dwarf_Die die, Dwarf_Half name);
const char *die_string(Dwarf_Die die, Dwarf_Half name);
uint64_t die_reference(Dwarf_Die die, Dwarf_Half name);
bool die_has(Dwarf_Die die, Dwarf_Half name);
uint64_t die_offset(Dwarf_Die die);
uint64_t die_unit_offset(Dwarf_Die die);
Dwarf_Die die_at(struct dwarf_reader *reader, uint64_t offset);
/* DW_AT_entry_pc, or else `start`. */
uint64_t die_entry(Dwarf_Die die, uint64_t start);

bool unit_has_code(Dwarf_Die unit);
/* Whether gcc's link-time optimizer made it. */
bool unit_is_of_lto(Dwarf_Die unit);

/* Call once, when `units` is filled. */
void files_prepare(struct dwarf_reader *reader);
/* The unit's line table, whose files are then in `files`; NULL if it has none. */
Dwarf_Line_Context files_open_table(struct dwarf_reader *reader, Dwarf_Die unit);
/* The file that an attribute of `die` numbers; empty if it has none. */
const char *files_path_of(struct dwarf_reader *reader, Dwarf_Die die, Dwarf_Half name);

void lines_read(struct dwarf_reader *reader, Dwarf_Die unit);
void scopes_read(struct dwarf_reader *reader, Dwarf_Die unit);

#endif
