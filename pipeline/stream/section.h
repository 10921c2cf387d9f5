/* A section is a table of records, or strings for tables. It is named by a hash of its content, so
 * a reader can skip it or pass it on unopened. */
#ifndef TRACEMILL_STREAM_SECTION_H
#define TRACEMILL_STREAM_SECTION_H

#include "pipeline/base/text.h"

#include <zstd.h>

enum section_flag { SECTION_STRINGS = 1, SECTION_COMPRESSED = 2 };

enum {
    SECTION_NAME_SIZE = 16,
    /* Larger content is stored as it is, so a reader need never take a size on trust. */
    MOST_COMPRESSED_CONTENT = 32 << 20,
};

struct section_name {
    uint64_t low, high;
};

struct stream_section {
    struct section_name name;
    uint64_t type; /* of the table's records, or of the table that the strings were written for */
    uint64_t flags, content_size;
    struct bytes stored;
    struct bytes body; /* all of the above, as the stream has it */
};

void section_name_add(struct text *text, struct section_name name);
struct section_name section_name_take(struct cursor *cursor);

/* A zeroed one is ready, and does not compress. */
struct section_packer {
    bool compresses;
    ZSTD_CCtx *zstd;
    struct text body, compressed;
};

/* `breaks` are the offsets at which the content changes its nature, in order. The result lasts
 * until the next call. */
struct stream_section section_pack(struct section_packer *packer, uint64_t type, uint64_t flags,
                                   struct bytes content, const size_t *breaks, size_t break_count);
void section_packer_free(struct section_packer *packer);

/* Reads only the heading. False if it is damaged. */
bool section_parse(struct stream_section *section, struct bytes body);

/* A zeroed one is ready. */
struct section_opener {
    ZSTD_DCtx *zstd;
    struct text content;
};

/* The content lasts until the next call. False if it is not what the heading says. */
bool section_open(struct section_opener *opener, const struct stream_section *section,
                  struct bytes *content);
void section_opener_free(struct section_opener *opener);

#endif
