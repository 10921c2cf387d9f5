/* A DWARF section, plain or compressed. It is decompressed when it is first needed. */
#ifndef TRACEMILL_IMAGE_DEBUG_SECTION_H
#define TRACEMILL_IMAGE_DEBUG_SECTION_H

#include "pipeline/base/cache.h"
#include "pipeline/image/image.h"

enum section_storage { STORED_PLAIN, STORED_ZLIB, STORED_ZSTD, STORED_UNREADABLE };

struct debug_section {
    const char *name; /* .debug_*, even if it is stored as .zdebug_*; interned */
    uint64_t size;    /* decompressed; 0 if the image lacks it */
    enum section_storage storage;
    struct bytes stored; /* after any header; points into the image */
    bool is_mapped;      /* `stored` is in an unchanged map of a file */
    uint8_t *unpacked;   /* NULL until a compressed section is loaded */
    bool is_cached;      /* `unpacked` is a map of the cache's entry */
    /* Set if they are still to be applied: loading then relocates a copy. */
    const struct image *object;
    const struct section *relocations;
};

/* From now on, this process looks for large decompressed sections there; NULL for nowhere. */
void debug_sections_use_cache(struct cache *cache, bool may_add);

/* `name` starts with ".debug_". Nothing needs freeing until the section is loaded. */
struct debug_section debug_section_find(const struct image *image, const char *name);
/* The same for one of several sections with one name. */
struct debug_section debug_section_of(const struct image *image, const struct section *found);
/* Empty if it cannot be decompressed. Lasts until the section is freed. */
struct bytes debug_section_load(struct debug_section *section);
void debug_section_free(struct debug_section *section);

#endif
