/* Code that was compiled but not linked: an object file, or an `ar` archive of them. */
#ifndef TRACEMILL_IMAGE_OBJECTS_H
#define TRACEMILL_IMAGE_OBJECTS_H

#include "pipeline/image/image.h"

/* Why an object cannot be described. */
enum object_fault {
    OBJECT_SOUND,
    OBJECT_NO_DWARF,
    OBJECT_LTO,
    OBJECT_NOT_ARM,
    OBJECT_THIN,
    OBJECT_DAMAGED
};

struct objects {
    struct bytes content;
    VEC(struct image *) images; /* those with DWARF */
    size_t faulty_count;        /* of those that may hold code, and are not in `images` */
    enum object_fault fault;    /* of the first of them */
    const char *faulty_member;  /* its name in the archive; else empty */
};

/* NULL if the file is neither an object nor an archive. */
struct objects *objects_open(const char *path);
/* Accepts NULL. */
void objects_close(struct objects *objects);
/* As image_identity(). Never a build ID, which the image of a kernel module would share. */
const char *objects_identity(const struct objects *objects);

#endif
