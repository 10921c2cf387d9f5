#include "stages/symbolize/dwarf/sections.h"

#include "pipeline/base/intern.h"

#include <elf.h>
#include <zlib.h>
#include <zstd.h>

enum { COMPRESSION_ZLIB = 1, COMPRESSION_ZSTD = 2, MAX_RATIO = 1000 };

static void read_compression_header(struct debug_section *section, bool is_64_bit) {
    struct cursor header = cursor_over(section->stored);
    section->compression = cursor_u32(&header);
    cursor_take(&header, is_64_bit ? 4 : 0);
    section->size = is_64_bit ? cursor_u64(&header) : cursor_u32(&header);
    cursor_take(&header, is_64_bit ? 8 : 4);
    section->stored = (struct bytes){header.next, header.left};
    if (!section->compression)
        section->size = 0;
}

static void add_section(struct debug_sections *sections, const struct image *image,
                        const char *suffix) {
    const char *name = intern_format(".debug_%s", suffix);
    const struct section *plain = image_section(image, name),
                         *old = image_section(image, intern_format(".zdebug_%s", suffix));
    struct debug_section section = {name};
    if (plain) {
        section.stored = plain->content;
        section.size = plain->content.size;
        if (plain->flags & SHF_COMPRESSED)
            read_compression_header(&section, image->is_64_bit);
    } else if (old && old->content.size > 12 && bytes_start_with(old->content, "ZLIB", 4)) {
        section.compression = COMPRESSION_ZLIB;
        section.size = __builtin_bswap64(load_u64(old->content.data + 4));
        section.stored = bytes_slice(old->content, 12, UINT64_MAX);
    }
    if (section.size)
        vec_push(sections, section);
}

void debug_sections_find(struct debug_sections *sections, const struct image *image) {
    static const char *const suffixes[] = {"info",        "abbrev", "line",   "line_str", "str",
                                           "str_offsets", "addr",   "ranges", "rnglists"};
    vec_push(sections, (struct debug_section){""});
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        add_section(sections, image, suffixes[i]);
}

void debug_sections_free(struct debug_sections *sections) {
    vec_each (section, sections)
        free(section->unpacked);
    vec_free(sections);
}

const uint8_t *debug_section_load(struct debug_section *section) {
    if (!section->compression)
        return section->stored.data;
    if (section->unpacked || section->size / MAX_RATIO > section->stored.size)
        return section->unpacked;
    uint8_t *out = memory_zeroed(section->size, 1);
    uLongf size = section->size;
    if (section->compression == COMPRESSION_ZSTD)
        size = ZSTD_decompress(out, size, section->stored.data, section->stored.size);
    else if (section->compression != COMPRESSION_ZLIB ||
             uncompress(out, &size, section->stored.data, section->stored.size) != Z_OK)
        size = 0;
    if (size == section->size) {
        section->unpacked = out;
    } else {
        free(out);
        section->stored.size = 0; /* so that it is not tried again */
        section->compression = UINT32_MAX;
    }
    return section->unpacked;
}
