/* The files that searches have opened, each once, and why the others could not be used. */
#ifndef TRACEMILL_IMAGE_FIND_SHELF_H
#define TRACEMILL_IMAGE_FIND_SHELF_H

#include "pipeline/base/table.h"
#include "pipeline/image/image.h"

/* All is empty if there is no file at the path. */
struct shelved {
    struct bytes content; /* unpacked, if it was compressed */
    struct image *image;  /* NULL if it is no whole ELF file */
    const char *failure;  /* why it could not be read, in words that follow its name */
};

/* A zeroed shelf is empty. */
struct shelf {
    struct table files;       /* path → shelved */
    VEC(struct image *) made; /* in memory: bare code, and unpacked or linked debug files */
};

/* `path` is interned. */
const struct shelved *shelf_open(struct shelf *shelf, const char *path);
/* Why a file that is there gave no image, in words that follow its name; NULL if it is not there.
 */
const char *shelved_flaw(const struct shelved *file);
/* Takes the image over, and returns it. Accepts NULL. */
const struct image *shelf_keep(struct shelf *shelf, struct image *image);
void shelf_free(struct shelf *shelf);

#endif
