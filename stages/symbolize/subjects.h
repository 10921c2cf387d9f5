/* What the input asks for: the images to describe, and how each recording saw them. */
#ifndef TRACEMILL_SYMBOLIZE_SUBJECTS_H
#define TRACEMILL_SYMBOLIZE_SUBJECTS_H

#include "pipeline/base/cache.h"
#include "pipeline/base/table.h"
#include "pipeline/image/find/finder.h"
#include "pipeline/image/objects.h"
#include "pipeline/stream/record.h"
#include "stages/symbolize/elf/filters.h"

/* A part of the input that has not been symbolized yet. */
struct input_part {
    const char *origin, *recording; /* its path and ID */
    size_t number;                  /* from 0 */
    struct finder *finder;          /* made on first need */
    bool has_trace;
    struct address_filters filters;
    struct words filter_texts;
    VEC(struct image_record) images;
};

/* One image, however many parts name it. */
struct subject {
    const char *identity;
    struct image_record record; /* as first met; `path` is NULL until then */
    struct address_set touched; /* the addresses that the report will have figures for */
    struct address_set touched_data;
    VEC(struct input_part *) parts;
    struct image *owned;     /* from --cover */
    struct objects *objects; /* or these */
};

/* Zero all but the first two to start. */
struct subjects {
    const struct options *options;
    struct cache *cache;     /* may be NULL */
    struct table *used_maps; /* see struct sources */
    VEC(struct input_part *) parts;
    VEC(struct subject *) all;
    struct table by_identity;
    bool is_for_listing;        /* records in order follow, and no coverage will be worked out */
    struct input_part *current; /* NULL inside a part that needs no work */
};

void subjects_take(struct subjects *subjects, const struct record *record);
/* Call once, after the last record. Adds the files of --cover. */
bool subjects_finish(struct subjects *subjects, struct error *error);
void subjects_free(struct subjects *subjects);

/* Code comes from what ran; names and lines from whichever file has them. Each may be NULL. */
struct subject_files {
    const struct image *code, *debug;
};

/* Reports the files that were there and could not be used. */
struct subject_files subjects_find_files(const struct subjects *subjects,
                                         const struct subject *subject, struct writer *out);
struct finder *subjects_finder(const struct subjects *subjects, struct input_part *part);
/* Closes the part's files, unless it is one of the first few. A finder for each of thousands of
 * recordings would hold as many maps of one library. */
void subjects_release_finder(struct input_part *part);

#endif
