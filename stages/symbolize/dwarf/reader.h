/* What the parts of the DWARF reader share. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_READER_H
#define TRACEMILL_SYMBOLIZE_DWARF_READER_H

#include "stages/symbolize/dwarf/companions.h"
#include "stages/symbolize/dwarf/debug_tables.h"
#include "stages/symbolize/dwarf/format/engine.h"
#include "stages/symbolize/dwarf/lto_paths.h"
#include "stages/symbolize/types/typing.h"

#include <pthread.h>

/* For one image. While units are read, only what `lock` guards changes. */
struct dwarf_reader {
    const struct debug_request *request;
    struct dwarf_file file;
    struct companions companions;
    struct lto_paths lto_paths;
    VEC(struct unit_files *) file_lists;

    pthread_mutex_t lock; /* for `paths`, the content of the file lists, and the sources */
    struct table paths;   /* folder, name → the two joined */
};

/* A unit to read, and what was found in it. */
struct unit_job {
    struct unit *unit;
    bool is_c; /* or assembly */
    bool reads_rows;
    enum producer producer;
    const char *producer_text; /* NULL if the unit has no code */
    struct debug_info found;
    VEC(struct unit *) imports;
    VEC(uint64_t) sampled_functions; /* the offsets of those with loads or stores to name */
    struct reading reading;
};

/* For one thread. */
struct unit_reader {
    struct dwarf_reader *image;
    bool uses_library;
    struct table functions;    /* the inlined ones, by their names and place */
    struct address_set spans;  /* scratch */
    struct table_rows rows;    /* scratch */
    struct type_reader *types; /* made on first need */

    /* Of the unit being read. */
    struct unit_job *job;
    struct reading reading;
    struct table origins; /* unit, offset of an abstract origin → inlined_function */
    struct table defined; /* file, line: where a definition of FATE_NO_CODE is known */
};

/* A source file as a unit numbers it. */
struct unit_file {
    struct source_file *source; /* NULL if there is no such file */
    bool is_own;
};

const struct dwarf_engine *units_engine(const struct unit_reader *reader, const struct unit *unit);
/* Lists the units of a file whose sections are loaded, and reads the first DIE of each. */
void units_open(struct unit_reader *reader, struct dwarf_file *file, size_t jobs);
/* Gives each partial unit the language and the folder of the first unit that imports it. */
void units_inherit(struct unit_reader *reader, struct dwarf_file *file);
/* Frees the locations, and .debug_info until the file is loaded again. */
void units_unload_dies(struct dwarf_file *file);
void units_close(struct dwarf_file *file);
/* Sets up the units of a split file, and returns the skeleton's own; NULL if it is not there. */
struct unit *units_open_split(struct unit_reader *reader, struct dwarf_file *file,
                              const struct unit *skeleton);
/* Replaces `reader->spans` with the addresses of a DIE, in the order given; some may be empty. */
void units_read_spans(struct unit_reader *reader, const struct die *die);
/* The same for a whole unit. */
void units_read_own_spans(struct unit_reader *reader, struct unit *unit);

/* Call once, when the units are open. */
void files_prepare(struct unit_reader *reader);
struct unit_file files_at(struct unit_reader *reader, const struct unit *unit, uint64_t number);
/* The unit's main source; NULL if it names none. */
const char *files_main_path(struct unit_reader *reader, const struct unit *unit);
/* Call once, when all units are read. */
void files_finish(struct dwarf_reader *reader);

void lines_read(struct unit_reader *reader, const struct unit *unit);
void scopes_read(struct unit_reader *reader, struct unit *unit);

/* Appends what the jobs found, in their order, and frees it. */
void gather_jobs(struct debug_info *info, struct unit_job *jobs, size_t count, size_t threads);

#endif
