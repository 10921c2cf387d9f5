/* The headers are the System V gABI's Elf32_Chdr and Elf64_Chdr, and GNU's older one for .zdebug_*.
 * libelf's elf_compress() cannot do this job: Debian 12's knows no zstd. */
#include "pipeline/image/debug_section.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <elf.h>
#include <libdeflate.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif
#define GNU_MAGIC "ZLIB"

enum { MAX_RATIO = 1000, LEAST_CACHED_SIZE = 128 << 10 };

static struct cache *section_cache;
static bool may_add_to_cache;

void debug_sections_use_cache(struct cache *cache, bool may_add) {
    may_add_to_cache = may_add;
    section_cache = cache;
}

static void read_elf_header(struct debug_section *section, struct bytes content, bool is_64_bit) {
    struct cursor header = cursor_over(content);
    uint32_t type = cursor_u32(&header);
    cursor_take(&header, is_64_bit ? sizeof(Elf64_Word) : 0); /* ch_reserved */
    uint64_t size = is_64_bit ? cursor_u64(&header) : cursor_u32(&header);
    cursor_take(&header, is_64_bit ? sizeof(Elf64_Xword) : sizeof(Elf32_Word)); /* ch_addralign */
    section->size = type ? size : 0;
    section->storage = type == ELFCOMPRESS_ZLIB   ? STORED_ZLIB
                       : type == ELFCOMPRESS_ZSTD ? STORED_ZSTD
                                                  : STORED_UNREADABLE;
    section->stored = cursor_take(&header, header.left);
}

static void read_gnu_header(struct debug_section *section, struct bytes content) {
    struct cursor header = cursor_over(content);
    struct bytes magic = cursor_take(&header, strlen(GNU_MAGIC));
    uint64_t size = __builtin_bswap64(cursor_u64(&header));
    if (header.left && bytes_start_with(magic, GNU_MAGIC, strlen(GNU_MAGIC)))
        *section = (struct debug_section){section->name, size, STORED_ZLIB,
                                          cursor_take(&header, header.left)};
}

static void find_relocations(struct debug_section *section, const struct image *image,
                             const struct section *found) {
    /* Linking a kernel module has relocated its plain sections. */
    if (image->segments.count && section->storage == STORED_PLAIN)
        return;
    /* Those of AArch32 leave their addends in place, which is all that DWARF needs. */
    if (image->type != ET_REL || image->machine != EM_AARCH64 || !image->is_64_bit)
        return;
    section->object = image;
    vec_each (each, &image->sections)
        if (each->type == SHT_RELA && each->info == found - image->sections.items &&
            each->link < image->sections.count)
            section->relocations = each;
}

static void relocate(const struct debug_section *section) {
    struct bytes entries = section->relocations->content;
    const struct section *symbols = &section->object->sections.items[section->relocations->link];
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= entries.size; at += sizeof(Elf64_Rela)) {
        Elf64_Rela entry;
        struct symbol symbol;
        memcpy(&entry, entries.data + at, sizeof entry);
        uint64_t type = ELF64_R_TYPE(entry.r_info);
        size_t size = type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
        if (span_end(entry.r_offset, size) > section->size ||
            !image_symbol_at(section->object, symbols, ELF64_R_SYM(entry.r_info), &symbol))
            continue;
        uint64_t value = htole64(symbol.address + (uint64_t)entry.r_addend);
        memcpy(section->unpacked + entry.r_offset, &value, size);
    }
}

struct debug_section debug_section_of(const struct image *image, const struct section *found) {
    struct debug_section section = {intern(found->name), found->content.size, STORED_PLAIN,
                                    found->content};
    if (string_starts_with(found->name, ".z")) {
        section = (struct debug_section){intern_format(".%s", found->name + 2)};
        read_gnu_header(&section, found->content);
    } else if (found->flags & SHF_COMPRESSED) {
        read_elf_header(&section, found->content, image->is_64_bit);
    }
    section.is_mapped = !image->borrows_content && image->type != ET_REL &&
                        !(found->flags & SHF_ALLOC) && !(found->flags & SHF_EXECINSTR);
    find_relocations(&section, image, found);
    return section;
}

struct debug_section debug_section_find(const struct image *image, const char *name) {
    const struct section *found = image_section(image, name);
    if (!found)
        found = image_section(image, intern_format(".z%s", name + 1));
    return found ? debug_section_of(image, found) : (struct debug_section){intern(name)};
}

/* libdeflate is more than twice as fast as zlib. */
static bool inflate_all(struct bytes stored, uint8_t *out, size_t size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = inflater && libdeflate_zlib_decompress(inflater, stored.data, stored.size, out,
                                                           size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

static uint8_t *unpack(const struct debug_section *section) {
    if (section->size / MAX_RATIO > section->stored.size)
        return NULL;
    uint8_t *out = memory_zeroed(section->size, 1);
    struct bytes stored = section->stored;
    if (section->storage == STORED_ZSTD
            ? ZSTD_decompress(out, section->size, stored.data, stored.size) == section->size
            : inflate_all(stored, out, section->size))
        return out;
    free(out);
    return NULL;
}

static uint8_t *unpack_or_map(struct debug_section *section) {
    if (!section_cache || section->size < LEAST_CACHED_SIZE || section->relocations)
        return unpack(section);
    struct cache_key key = {section->size, section->storage};
    struct bytes content;
    cache_key_add(&key, section->stored);
    section->is_cached = cache_map(section_cache, key, &content);
    if (section->is_cached && content.size == section->size)
        return (uint8_t *)content.data;
    if (section->is_cached)
        cache_unmap(content);
    section->is_cached = false;
    uint8_t *unpacked = unpack(section);
    if (unpacked && may_add_to_cache)
        cache_put(section_cache, key, &(struct bytes){unpacked, section->size}, 1);
    return unpacked;
}

struct bytes debug_section_load(struct debug_section *section) {
    if (section->storage == STORED_PLAIN && !section->relocations)
        return section->stored;
    if (!section->unpacked && section->storage != STORED_UNREADABLE && section->size) {
        section->unpacked = section->storage == STORED_PLAIN
                                ? memory_copy(section->stored.data, section->stored.size)
                                : unpack_or_map(section);
        if (section->unpacked && section->relocations)
            relocate(section);
        if (section->is_mapped)
            file_drop_pages(section->stored);
    }
    if (section->unpacked)
        return (struct bytes){section->unpacked, section->size};
    section->storage = STORED_UNREADABLE; /* so that it is not tried again */
    return (struct bytes){0};
}

void debug_section_free(struct debug_section *section) {
    if (section->is_cached)
        cache_unmap((struct bytes){section->unpacked, section->size});
    else
        free(section->unpacked);
    section->is_cached = false;
    section->unpacked = NULL;
}
