/* The fast engine, for DWARF 2 to 5. It declines DW_FORM_indirect, the forms of other vendors than
 * GNU, DW_LNE_define_file and the line tables of VLIW machines. What is plainly damaged it does not
 * decline, since libdwarf could make no more of it. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_FAST_FAST_H
#define TRACEMILL_SYMBOLIZE_DWARF_FAST_FAST_H

#include "stages/symbolize/dwarf/format/engine.h"

extern const struct dwarf_engine fast_engine;

/* Call once the file's units are listed. */
void fast_open(struct dwarf_file *file, size_t jobs);
/* False if it declines all DIEs of the unit. */
bool fast_reads(const struct unit *unit);
void fast_close(struct dwarf_file *file);

/* Steps through all the DIEs below one, in order. It ends quietly at damage. */
struct descent {
    struct unit *unit;
    uint64_t offset;
    uint64_t open;        /* the lists of children that have not ended */
    uint64_t depth;       /* of the last DIE; 1 for a child */
    uint64_t unread_tags; /* a bit for each whose attributes are of no use, and may be left out */
};

static inline struct descent fast_descend(const struct die *die) {
    return (struct descent){die->unit, die->end, die->has_children};
}

bool fast_next(struct descent *descent, struct die *die);
/* Leaves out what is below the last DIE. */
void fast_pass_children(struct descent *descent, const struct die *die);

#endif
