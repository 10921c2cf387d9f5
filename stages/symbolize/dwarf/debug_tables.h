/* What DWARF says about an image's code. Strings are interned, and never NULL. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_DEBUG_TABLES_H
#define TRACEMILL_SYMBOLIZE_DWARF_DEBUG_TABLES_H

#include "pipeline/base/address_set.h"
#include "pipeline/stream/record.h"
#include "stages/symbolize/elf/code.h"
#include "stages/symbolize/source/sources.h"

struct line_row {
    uint64_t address;
    struct source_file *file;
    uint32_t size, line, column, discriminator;
    uint32_t order; /* among the rows, as they were read */
    bool is_statement;
    uint8_t producer; /* enum producer */
};

/* A function as it was declared. Its name is not demangled. */
struct declaration {
    const char *name, *origin, *file;
    uint64_t line;
    bool is_unmangled; /* a local function of C++ whose linkage name the DIE does not give */
};

/* A function whose DIE has no code. */
struct definition {
    struct declaration declared;
    const char *symbol; /* what its code would be called */
    enum definition_fate fate;
    uint64_t address; /* of the code that a symbol shows it to have; else 0 */
    bool is_inline;   /* declared so */
};

struct source_line {
    struct source_file *file;
    uint64_t line;
};

/* One stretch of an out-of-line function. */
struct subprogram {
    uint64_t address, end;
    struct declaration declared;
    bool is_entry;
};

struct inlined_function {
    struct declaration declared;
    bool has_stretch;
    /* For the writer of the records. */
    bool is_shown;
    const char *shown_name;
};

/* One stretch of an inlined copy; the fields are those of its record. */
struct inlined_stretch {
    uint64_t address, entry;
    struct inlined_function *function;
    const char *call_file;
    uint32_t size, call_line, call_column, depth;
};

struct debug_info {
    VEC(struct line_row) rows; /* by address */
    VEC(struct subprogram) subprograms;
    VEC(struct inlined_stretch) inlined;              /* in the order of their records' keys */
    VEC(struct inlined_function *) inlined_functions; /* those of `inlined`; some may be equal */
    VEC(struct definition) definitions;
    VEC(struct source_line) removed_lines;
    struct words producers;     /* of the units with code that were read, each once */
    struct address_set skipped; /* the code of the units that were not read */
    bool skipped_units;
    const char *damage; /* NULL if all that was wanted could be read */
    /* A .dwo or a shared file that the image names, and that is not at hand; else NULL. */
    const char *missing_file;
};

struct debug_request {
    const struct code *code;
    struct sources *sources;
    /* If set, only the units that meet these addresses or match `unit_globs` are read. */
    const struct address_set *only;
    const struct words *unit_globs;
    bool wants_definitions; /* and removed lines */
    /* Where the code is, and where it was when it was recorded. Each may be NULL. */
    const char *location, *recorded_path;
    struct typing *typing; /* NULL unless there are sampled loads or stores to name */
};

/* Whether the lines and inlined copies of some code are needed, in a unit that is read. */
static inline bool debug_request_wants(const struct debug_request *request, uint64_t start,
                                       uint64_t end) {
    return request->wants_definitions || !request->only ||
           address_set_meets(request->only, start, end);
}

#endif
