#include "pipeline/image/image.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"

#include <gelf.h>
#include <inttypes.h>
#include <pthread.h>
#include <xxhash.h>

enum { MAX_BUILD_ID_SIZE = 64 };

/* The string at `offset` in a string table; empty if it does not end inside the table. */
static const char *string_at(struct bytes table, uint64_t offset) {
    struct bytes rest = bytes_slice(table, offset, UINT64_MAX);
    if (!rest.size || (rest.data[rest.size - 1] && !memchr(rest.data, 0, rest.size)))
        return "";
    return (const char *)rest.data;
}

const char *image_build_id_in(struct bytes notes, uint64_t alignment) {
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + 12 <= notes.size;) {
        uint64_t name_size = load_u32(notes.data + at), size = load_u32(notes.data + at + 4);
        uint64_t start = (at + 12 + name_size + mask) & ~mask;
        struct bytes id = bytes_slice(notes, start, size);
        if (load_u32(notes.data + at + 8) == NT_GNU_BUILD_ID && name_size == 4 &&
            bytes_start_with(bytes_slice(notes, at + 12, 4), "GNU", 4) && id.size == size &&
            size <= MAX_BUILD_ID_SIZE)
            return intern_hex(id);
        at = (start + size + mask) & ~mask;
    }
    return intern("");
}

static void find_build_id(struct image *image, struct bytes notes, uint64_t alignment) {
    if (!*image->build_id)
        image->build_id = image_build_id_in(notes, alignment);
}

static void read_sections(struct image *image, Elf *elf) {
    size_t count = 0, names_index = 0;
    GElf_Shdr header;
    struct bytes names = {0};
    if (elf_getshdrnum(elf, &count) != 0)
        return;
    if (elf_getshdrstrndx(elf, &names_index) == 0 &&
        gelf_getshdr(elf_getscn(elf, names_index), &header))
        names = bytes_slice(image->content, header.sh_offset, header.sh_size);
    for (size_t i = 0; i < count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        struct section section = {string_at(names, header.sh_name),
                                  header.sh_addr,
                                  header.sh_size,
                                  header.sh_flags,
                                  header.sh_type,
                                  header.sh_link,
                                  header.sh_info,
                                  .alignment = header.sh_addralign};
        if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL)
            section.content = bytes_slice(image->content, header.sh_offset, header.sh_size);
        if (header.sh_type == SHT_NOTE)
            find_build_id(image, section.content, header.sh_addralign);
        vec_push(&image->sections, section);
    }
}

static void read_segments(struct image *image, Elf *elf) {
    size_t count = 0;
    GElf_Phdr header;
    if (elf_getphdrnum(elf, &count) != 0)
        return;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++) {
        struct bytes content = bytes_slice(image->content, header.p_offset, header.p_filesz);
        uint64_t room = UINT64_MAX - header.p_vaddr;
        if (header.p_type == PT_NOTE)
            find_build_id(image, content, header.p_align);
        if (header.p_type == PT_LOAD)
            vec_push(&image->segments,
                     (struct segment){header.p_vaddr, header.p_offset, min_u64(content.size, room),
                                      min_u64(max_u64(header.p_memsz, content.size), room),
                                      header.p_flags & PF_X, header.p_flags & PF_W});
    }
}

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

struct image *image_borrow(struct bytes content, const char *location) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    bool plausible = content.size >= sizeof(Elf32_Ehdr) &&
                     bytes_start_with(content, ELFMAG, SELFMAG) &&
                     content.data[EI_DATA] == ELFDATA2LSB;
    Elf *elf = plausible ? elf_memory((char *)content.data, content.size) : NULL;
    GElf_Ehdr header;
    struct image *image = NULL;
    if (elf && gelf_getehdr(elf, &header)) {
        image = memory_zeroed(1, sizeof *image);
        *image =
            (struct image){intern(location), intern(""),    content,
                           header.e_machine, header.e_type, header.e_ident[EI_CLASS] == ELFCLASS64,
                           header.e_entry};
        read_sections(image, elf);
        read_segments(image, elf);
        image->is_cut =
            header.e_shoff &&
            span_end(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize) > content.size;
        image->borrows_content = true;
    }
    elf_end(elf);
    return image;
}

struct image *image_adopt(struct bytes content, const char *location) {
    struct image *image = image_borrow(content, location);
    if (image)
        image->borrows_content = false;
    else
        file_unmap(content);
    return image;
}

struct image *image_open(const char *path) {
    struct bytes content;
    return file_map(path, &content) ? image_adopt(content, path) : NULL;
}

void image_close(struct image *image) {
    if (!image)
        return;
    if (!image->borrows_content)
        file_unmap(image->content);
    vec_free(&image->given_symbols);
    vec_free(&image->unlinked);
    vec_free(&image->segments);
    vec_free(&image->sections);
    free(image);
}

const struct section *image_section(const struct image *image, const char *name) {
    /* An object has a .debug_info for each type unit, each in a group, before the real one. */
    vec_each (section, &image->sections)
        if (strcmp(section->name, name) == 0 && !(section->flags & SHF_GROUP))
            return section;
    return NULL;
}

const struct segment *image_segment_at(const struct image *image, uint64_t address) {
    vec_each (segment, &image->segments)
        if (address >= segment->address && address - segment->address < segment->memory_size)
            return segment;
    return NULL;
}

struct bytes image_bytes_at(const struct image *image, uint64_t address) {
    const struct segment *segment = image_segment_at(image, address);
    if (!segment)
        return (struct bytes){0};
    return bytes_slice(bytes_slice(image->content, segment->offset, segment->size),
                       address - segment->address, UINT64_MAX);
}

bool image_has_code(const struct image *image) {
    bool has_hollow_code = false;
    vec_each (section, &image->sections) {
        if (section->flags & SHF_EXECINSTR && section->content.size)
            return true;
        has_hollow_code |= section->flags & SHF_EXECINSTR && section->size;
    }
    vec_each (segment, &image->segments)
        if (segment->executable && segment->size)
            return !has_hollow_code;
    return false;
}

bool image_has_dwarf(const struct image *image) {
    const struct section *info = image_section(image, ".debug_info");
    if (!info)
        info = image_section(image, ".zdebug_info");
    return info && info->content.size;
}

const char *image_identity(const struct image *image) {
    if (*image->build_id)
        return image->build_id;
    XXH128_hash_t hash = XXH3_128bits_withSeed(image->content.data, image->content.size,
                                               image->is_raw ? image->entry : 0);
    return intern_format(CONTENT_IDENTITY "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

/* Never that of the file itself, because an absent image has run-time addresses. */
const char *image_identity_of_absent(const char *path, const char *build_id) {
    return intern_format("absent-%s-%s", build_id, path);
}

static struct symbol take_symbol(struct cursor *entry, bool is_64_bit, struct bytes names) {
    struct symbol symbol = {.name = string_at(names, cursor_u32(entry))};
    if (!is_64_bit) {
        symbol.address = cursor_u32(entry);
        symbol.size = cursor_u32(entry);
    }
    uint8_t info = cursor_u8(entry);
    symbol.type = GELF_ST_TYPE(info);
    symbol.binding = GELF_ST_BIND(info);
    cursor_u8(entry);
    symbol.section = cursor_u16(entry);
    if (is_64_bit) {
        symbol.address = cursor_u64(entry);
        symbol.size = cursor_u64(entry);
    }
    return symbol;
}

bool image_symbol_at(const struct image *image, const struct section *table, uint64_t index,
                     struct symbol *symbol) {
    size_t size = image->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    if (table->link >= image->sections.count || index >= table->content.size / size)
        return false;
    struct cursor entry = cursor_over(bytes_slice(table->content, index * size, size));
    *symbol = take_symbol(&entry, image->is_64_bit, image->sections.items[table->link].content);
    return true;
}

/* Only the first table of each type: a file has one, and many could share the same bytes. */
static void add_table(const struct image *image, uint32_t type, struct symbols *symbols) {
    vec_each (table, &image->sections) {
        if (table->type != type)
            continue;
        struct symbol symbol;
        for (uint64_t i = 1; image_symbol_at(image, table, i, &symbol); i++)
            if (symbol.section != SHN_UNDEF && *symbol.name)
                vec_push(symbols, symbol);
        return;
    }
}

void image_add_symbols(const struct image *image, struct symbols *symbols) {
    add_table(image, SHT_SYMTAB, symbols);
    add_table(image, SHT_DYNSYM, symbols);
    vec_each (symbol, &image->given_symbols)
        vec_push(symbols, *symbol);
}

uint64_t image_symbol_address(const struct image *image, const char *name) {
    struct symbol symbol;
    vec_each (table, &image->sections) {
        if (table->type != SHT_SYMTAB)
            continue;
        for (uint64_t i = 1; image_symbol_at(image, table, i, &symbol); i++)
            if (symbol.section != SHN_UNDEF && strcmp(symbol.name, name) == 0)
                return symbol.address;
        break;
    }
    return 0;
}
