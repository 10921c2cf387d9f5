/* The other files that an image's DWARF is partly in: the shared file of dwz, and the .dwo files or
 * the .dwp of -gsplit-dwarf. Each is used only if its ID is the one that the image names. */
#ifndef TRACEMILL_SYMBOLIZE_DWARF_COMPANIONS_H
#define TRACEMILL_SYMBOLIZE_DWARF_COMPANIONS_H

#include "stages/symbolize/dwarf/debug_tables.h"
#include "stages/symbolize/dwarf/format/package.h"

struct companions {
    const struct debug_request *request;
    const struct image *image;
    struct image *supplement_image; /* NULL if there is none */
    struct dwarf_file supplement;   /* for the caller to open and close */
    VEC(struct package) packages;
};

/* One place after another where a split unit may be. Zero it to start. */
struct split_file {
    struct dwarf_file file; /* its sections are loaded; the caller frees it */
    size_t next_package, next_path, next_section;
    struct words paths;
    struct image *image;
};

/* Returns the name of a shared file that is missing, or NULL. */
const char *companions_open(struct companions *companions, const struct image *image,
                            const struct debug_request *request);
void companions_open_package(struct companions *companions, size_t jobs, struct reading *reading);
void companions_close(struct companions *companions);

/* Any thread may call these. False when no place is left. */
bool companions_next_split(const struct companions *companions, const struct unit *skeleton,
                           struct split_file *split, struct reading *reading);
void companions_close_split(struct split_file *split);

#endif
