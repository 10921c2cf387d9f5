/* The source files that one image names, and their text. */
#ifndef TRACEMILL_SYMBOLIZE_SOURCE_SOURCES_H
#define TRACEMILL_SYMBOLIZE_SOURCE_SOURCES_H

#include "pipeline/base/table.h"
#include "pipeline/cli/options.h"
#include "pipeline/stream/writer.h"
#include "stages/symbolize/source/links.h"

enum { MD5_SIZE = 16 };

struct source_file {
    const char *path;     /* after --source-map and --source-root */
    const char *built_as; /* before them; the least, if it has several names */
    uint64_t last_line;   /* the highest that a record names; 0 if none does */
    enum { OWNER_UNKNOWN, OWNER_USER, OWNER_SYSTEM } owner;
    /* Set by sources_find(). */
    bool has_text, differs;
    const char *location;
    bool has_md5;
    uint8_t md5[MD5_SIZE];
};

/* The start of a path, and what takes its place. Each is empty or ends in a slash. */
struct path_move {
    const char *from, *to; /* NULL if nothing moves */
};

/* `path` itself if the move does not apply. */
const char *path_moved(struct path_move move, const char *path);

/* Zero all but the first three to start. */
struct sources {
    const struct options *options;
    bool is_of_system;       /* the image is a system library or the kernel */
    const char *build_id;    /* for debuginfod; may be NULL */
    struct table *used_maps; /* gets each --source-map that applied to a file; may be NULL */
    struct table by_name, by_path;
    struct links links;
    struct path_move unmapping; /* undoes -ffile-prefix-map, where the image shows how */
    VEC(struct source_file *) files;
    struct table debug_files; /* path → stamp */
    bool awaits_debug_file;   /* a server lacked one, and may have it next time */
};

/* `name` is as DWARF has it, with the unit's `build_folder` before it. `md5` may be NULL. The
 * result lasts until sources_free(). */
struct source_file *sources_name(struct sources *sources, const char *name,
                                 const char *build_folder, const uint8_t *md5);
/* By the interned `path` of a file; NULL if it is no file's. */
struct source_file *sources_at(const struct sources *sources, const char *path);
/* False for a system header that --include does not name, and for NULL. */
bool sources_is_own(const struct sources *sources, struct source_file *file);
/* Asks for the text of a file if it is the user's own, and returns whether it is. */
bool sources_need(struct sources *sources, const char *path, uint64_t line);
/* Notes that a .dwo, a .dwp or a shared file was looked for at the interned `path`. Returns a stamp
 * that changes when the file comes, goes or changes. Any thread may call it. */
uint64_t sources_note_debug_file(struct sources *sources, const char *path);
/* Looks for the text of each file that is named. */
void sources_find(struct sources *sources);
/* Writes the text that was found, and a note on those that are missing or differ. */
void sources_write(const struct sources *sources, const char *image_path, struct writer *out);
/* Leaves it empty, and ready for use. */
void sources_free(struct sources *sources);

#endif
