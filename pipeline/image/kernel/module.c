/* Relocations are those of AAELF64, Arm's ELF ABI; instruction fields those of Arm DDI 0487. */
#include "pipeline/image/kernel/module.h"

#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"

#include <elf.h>

/* What the kernel does not keep with the module's code goes far from it. */
#define ELSEWHERE (1ULL << 32)

enum { MOST_PROBES = 8 };

static bool is_kept_code(const struct section *section) {
    return (section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == (SHF_ALLOC | SHF_EXECINSTR) &&
           !string_starts_with(section->name, ".init");
}

/* The kernel makes room for veneers between the sections, so only kallsyms knows for sure. */
static void place_by_symbols(struct image *image, const struct kallsyms *kallsyms,
                             const char *name) {
    uint64_t base, end;
    if (!kallsyms_bounds(kallsyms, name, &base, &end))
        return;
    struct symbols symbols = {0};
    image_add_symbols(image, &symbols);
    uint8_t *probes = memory_zeroed(image->sections.count, 1);
    vec_each (symbol, &symbols) {
        if (symbol->type != STT_FUNC || symbol->section >= image->sections.count ||
            probes[symbol->section] >= MOST_PROBES)
            continue;
        struct section *section = &image->sections.items[symbol->section];
        uint64_t address =
            is_kept_code(section) ? kallsyms_address_of(kallsyms, name, symbol->name) : 0;
        probes[symbol->section]++;
        if (address && address - base >= symbol->address) {
            section->address = address - base - symbol->address;
            probes[symbol->section] = MOST_PROBES;
        }
    }
    free(probes);
    vec_free(&symbols);
}

static void place_sections(struct image *image) {
    uint64_t next[2] = {ELSEWHERE, 0};
    vec_each (section, &image->sections) {
        if (!(section->flags & SHF_ALLOC))
            continue;
        uint64_t *at = &next[is_kept_code(section)], alignment = max_u64(section->alignment, 1);
        section->address = (*at + alignment - 1) / alignment * alignment;
        *at = section->address + section->size;
    }
}

static void move_symbols(struct image *image, const struct section *table) {
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= table->content.size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, table->content.data + at, sizeof symbol);
        if (symbol.st_shndx < image->sections.count)
            symbol.st_value += image->sections.items[symbol.st_shndx].address;
        memcpy((uint8_t *)table->content.data + at, &symbol, sizeof symbol);
    }
}

static void store(const struct section *section, uint64_t offset, uint64_t value, size_t size) {
    value = htole64(value);
    if (bytes_slice(section->content, offset, size).size == size)
        memcpy((uint8_t *)section->content.data + offset, &value, size);
}

static void store_branch(const struct section *section, uint64_t offset, uint64_t distance,
                         struct a64_field field) {
    struct bytes word = bytes_slice(section->content, offset, A64_WIDTH);
    if (word.size == A64_WIDTH)
        store(section, offset,
              a64_set(load_u32(word.data), field, (uint32_t)(distance / A64_WIDTH)), A64_WIDTH);
}

static void relocate(struct image *image, const struct section *section, Elf64_Rela entry,
                     const struct symbol *symbol) {
    uint64_t value = symbol->address + (uint64_t)entry.r_addend,
             place = section->address + entry.r_offset;
    unsigned type = (unsigned)ELF64_R_TYPE(entry.r_info);
    if (type == R_AARCH64_ABS64 || type == R_AARCH64_ABS32) {
        store(section, entry.r_offset, value, type == R_AARCH64_ABS64 ? 8 : 4);
    } else if (type == R_AARCH64_PREL32) {
        store(section, entry.r_offset, value - place, 4);
    } else if (type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26 || type == R_AARCH64_CONDBR19 ||
               type == R_AARCH64_TSTBR14) {
        bool is_long = type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;
        if (symbol->section == SHN_UNDEF || (value >= ELSEWHERE) != (place >= ELSEWHERE))
            address_set_add(&image->unlinked, place, place + A64_WIDTH);
        else
            store_branch(section, entry.r_offset, value - place,
                         is_long                      ? A64_IMM26
                         : type == R_AARCH64_CONDBR19 ? A64_IMM19
                                                      : A64_IMM14);
    }
}

static void relocate_section(struct image *image, const struct section *entries) {
    if (entries->link >= image->sections.count || entries->info >= image->sections.count)
        return;
    const struct section *section = &image->sections.items[entries->info];
    /* These are relocated when they are decompressed. */
    if (section->flags & SHF_COMPRESSED || string_starts_with(section->name, ".zdebug"))
        return;
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= entries->content.size;
         at += sizeof(Elf64_Rela)) {
        Elf64_Rela entry;
        struct symbol symbol;
        memcpy(&entry, entries->content.data + at, sizeof entry);
        if (image_symbol_at(image, &image->sections.items[entries->link], ELF64_R_SYM(entry.r_info),
                            &symbol))
            relocate(image, section, entry, &symbol);
    }
}

static struct image *link_placed(struct image *image) {
    vec_each (section, &image->sections)
        if (section->type == SHT_SYMTAB)
            move_symbols(image, section);
    vec_each (section, &image->sections) {
        if (section->type == SHT_RELA && image->machine == EM_AARCH64)
            relocate_section(image, section);
        /* DWARF that is not relocated would give wrong lines. */
        if (image->machine != EM_AARCH64 && (string_starts_with(section->name, ".debug") ||
                                             string_starts_with(section->name, ".zdebug")))
            section->content.size = 0;
        if (is_kept_code(section) && section->content.size)
            vec_push(&image->segments,
                     (struct segment){section->address,
                                      (uint64_t)(section->content.data - image->content.data),
                                      section->content.size, section->content.size, true});
    }
    address_set_join(&image->unlinked);
    return image;
}

struct image *kernel_module_link(const struct image *file, const struct kallsyms *kallsyms,
                                 const char *name) {
    struct image *image = file->is_64_bit ? image_writable_copy(file) : NULL;
    if (!image)
        return NULL;
    place_sections(image);
    place_by_symbols(image, kallsyms, name);
    return link_placed(image);
}

/* Stripping keeps the loaded sections, in their order. */
struct image *kernel_module_link_debug(const struct image *file, const struct image *linked) {
    struct image *image = file->is_64_bit ? image_writable_copy(file) : NULL;
    if (!image)
        return NULL;
    size_t next = 0;
    vec_each (section, &image->sections) {
        if (!(section->flags & SHF_ALLOC))
            continue;
        while (next < linked->sections.count && !(linked->sections.items[next].flags & SHF_ALLOC))
            next++;
        bool is_same = next < linked->sections.count &&
                       string_equals(linked->sections.items[next].name, section->name);
        section->address = is_same ? linked->sections.items[next++].address : ELSEWHERE;
    }
    return link_placed(image);
}
