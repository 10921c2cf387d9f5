#include "pipeline/stream/section.h"

#include "pipeline/stream/framing.h"

#include <xxhash.h>

enum {
    ZSTD_LEVEL = 6,
    LEAST_COMPRESSED_CONTENT = 64,
    LEAST_BLOCK = 1024, /* a shorter one does not pay for entropy tables of its own */
};

void section_name_add(struct text *text, struct section_name name) {
    const uint64_t words[] = {htole64(name.low), htole64(name.high)};
    text_add_bytes(text, words, sizeof words);
}

struct section_name section_name_take(struct cursor *cursor) {
    uint64_t low = cursor_u64(cursor);
    return (struct section_name){low, cursor_u64(cursor)};
}

static struct section_name name_of(uint64_t type, uint64_t flags, struct bytes content) {
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(content.data, content.size, type * 2 + (flags & SECTION_STRINGS));
    return (struct section_name){hash.low64, hash.high64};
}

/* False if that would save nothing. */
static bool compress(struct section_packer *packer, struct bytes content, const size_t *breaks,
                     size_t break_count) {
    if (!packer->zstd && !(packer->zstd = ZSTD_createCCtx()))
        return false;
    ZSTD_CCtx_reset(packer->zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(packer->zstd, content.size);
    packer->compressed.size = 0;
    ZSTD_outBuffer out = {text_reserve(&packer->compressed, content.size), content.size - 1, 0};
    ZSTD_inBuffer in = {content.data, 0, 0};
    for (size_t i = 0; i < break_count; i++) {
        in.size = breaks[i];
        if (in.size - in.pos >= LEAST_BLOCK &&
            ZSTD_compressStream2(packer->zstd, &out, &in, ZSTD_e_flush) != 0)
            return false;
    }
    in.size = content.size;
    if (ZSTD_compressStream2(packer->zstd, &out, &in, ZSTD_e_end) != 0)
        return false;
    packer->compressed.size = out.pos;
    return true;
}

struct stream_section section_pack(struct section_packer *packer, uint64_t type, uint64_t flags,
                                   struct bytes content, const size_t *breaks, size_t break_count) {
    struct stream_section section = {name_of(type, flags, content), type, flags, content.size,
                                     content};
    if (packer->compresses && content.size >= LEAST_COMPRESSED_CONTENT &&
        content.size <= MOST_COMPRESSED_CONTENT && compress(packer, content, breaks, break_count)) {
        section.flags |= SECTION_COMPRESSED;
        section.stored = text_bytes(&packer->compressed);
    }
    packer->body.size = 0;
    section_name_add(&packer->body, section.name);
    add_varint(&packer->body, section.type);
    add_varint(&packer->body, section.flags);
    add_varint(&packer->body, section.content_size);
    text_add_bytes(&packer->body, section.stored.data, section.stored.size);
    section.body = text_bytes(&packer->body);
    return section;
}

void section_packer_free(struct section_packer *packer) {
    ZSTD_freeCCtx(packer->zstd);
    text_free(&packer->body);
    text_free(&packer->compressed);
}

bool section_parse(struct stream_section *section, struct bytes body) {
    struct cursor cursor = cursor_over(body);
    section->body = body;
    section->name = section_name_take(&cursor);
    section->type = take_varint(&cursor);
    section->flags = take_varint(&cursor);
    section->content_size = take_varint(&cursor);
    section->stored = cursor_take(&cursor, cursor.left);
    return !cursor.overrun && section->flags <= (SECTION_STRINGS | SECTION_COMPRESSED) &&
           (section->flags & SECTION_COMPRESSED ? section->content_size <= MOST_COMPRESSED_CONTENT
                                                : section->content_size == section->stored.size);
}

bool section_open(struct section_opener *opener, const struct stream_section *section,
                  struct bytes *content) {
    *content = section->stored;
    if (section->flags & SECTION_COMPRESSED) {
        if (!opener->zstd && !(opener->zstd = ZSTD_createDCtx()))
            return false;
        char *room = text_reserve(&opener->content, section->content_size);
        if (ZSTD_decompressDCtx(opener->zstd, room, section->content_size, section->stored.data,
                                section->stored.size) != section->content_size)
            return false;
        *content = (struct bytes){(const uint8_t *)room, section->content_size};
    }
    struct section_name name = name_of(section->type, section->flags, *content);
    return name.low == section->name.low && name.high == section->name.high;
}

void section_opener_free(struct section_opener *opener) {
    ZSTD_freeDCtx(opener->zstd);
    text_free(&opener->content);
}
