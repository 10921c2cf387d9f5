/* A Profile message of pprof's profile.proto, with locations from a merged profile. */
#ifndef TRACEMILL_REPORT_EXPORTS_PPROF_WRITER_H
#define TRACEMILL_REPORT_EXPORTS_PPROF_WRITER_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/stream/profile.h"

struct pprof_mapping {
    const struct image_record *image;
    const struct segment_record *segment; /* NULL for addresses that are in none */
    uint64_t id;
};

/* Set the first two, and leave the rest zero. All strings are interned. */
struct pprof {
    const struct profile *profile;
    bool no_inline;

    struct text message;
    struct text stack, labels; /* of the next sample */
    struct text values, item, part;
    size_t sample_types, location_count;
    struct table strings, functions, mapping_ids;
    struct table locations[FRAME_MARK + 1][2]; /* by kind, and whether traced */
    VEC(struct pprof_mapping) mappings;
};

/* All of them come before the first sample, and the first is the default. Returns its index. */
size_t pprof_add_sample_type(struct pprof *pprof, const char *type, const char *unit);
void pprof_add_comment(struct pprof *pprof, const char *comment);

/* The ID of a frame's location. A traced frame stands for its whole function. */
uint64_t pprof_location(struct pprof *pprof, const struct frame_record *frame, bool is_traced);
/* These add to the next sample. Its innermost location comes first. */
void pprof_push_location(struct pprof *pprof, uint64_t id);
void pprof_push_label(struct pprof *pprof, const char *key, const char *value);
/* `values` are those of the sample types from `first` on, and the others are 0. */
void pprof_add_sample(struct pprof *pprof, size_t first, const uint64_t *values, size_t count);

/* Appends the message in gzip's format, and frees all else. */
void pprof_finish(struct pprof *pprof, struct text *out);

#endif
