/* What the parts that name loads and stores share. */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_READER_H
#define TRACEMILL_SYMBOLIZE_TYPES_READER_H

#include "pipeline/image/data_objects.h"
#include "pipeline/stream/profile.h"
#include "stages/symbolize/dwarf/fast/fast.h"
#include "stages/symbolize/elf/code.h"
#include "stages/symbolize/types/type_units.h"

#include <pthread.h>

/* For one image. While units are read, only what `lock` guards changes. */
struct typing {
    const char *identity;
    const struct address_set *accesses; /* the sampled loads and stores */
    const struct image *image;
    const struct code *code;
    const struct data_objects *objects;
    bool is_kernel;
    const struct symbols *symbols;
    const struct address_set *touched; /* all code that was seen to run */
    struct dwarf_file *file;           /* set once it is open */
    struct type_units type_units;
    struct table got;          /* an entry's address → the address that it holds */
    struct table helpers;      /* for atomics: the address of one → the word of an access in it */
    struct address_set wanted; /* `accesses`, and the calls to those helpers */

    pthread_mutex_t lock;
    struct die_index *whole; /* of all units; made on first need */
    struct profile found;
};

/* For one thread. Damage only leaves accesses without a name, so `reading` is never looked at. */
struct type_reader {
    struct typing *typing;
    struct table types; /* unit, offset → type; type, name → its alias */
    VEC(struct type *) owned;
    struct table indexes; /* by unit */
    struct table globals; /* unit, address → type */
    struct reading reading;
    struct profile found;
};

static inline bool reader_read_die(struct type_reader *reader, struct die_place place,
                                   struct die *die) {
    return place.unit && fast_engine.read_die(place, die, &reader->reading);
}

/* Follows DW_AT_abstract_origin and DW_AT_specification to a DIE with the attribute. */
static inline bool reader_seek(struct type_reader *reader, struct die *die, enum attribute name) {
    enum { MOST_LINKS = 8 };
    for (unsigned links = 0; !die_has(die, name); links++) {
        enum attribute link =
            die_has(die, AT_ABSTRACT_ORIGIN) ? AT_ABSTRACT_ORIGIN : AT_SPECIFICATION;
        if (links == MOST_LINKS ||
            !reader_read_die(reader, die_reference(die, link, &reader->reading), die))
            return false;
    }
    return true;
}

#endif
