/* Relocations are those of AAELF64, Arm's ELF ABI; instruction fields those of Arm DDI 0487. */
#include "pipeline/image/kernel/module.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"
#include "pipeline/image/kernel/release.h"

#include <elf.h>

/* What the kernel does not keep with the module's code goes far from it. */
#define ELSEWHERE (1ULL << 32)

enum { MOST_PROBES = 8, PAGE_SIZE = 4096 };
/* Linux's struct plt_entry, and its L1_CACHE_BYTES. */
enum { VENEER_SIZE = 12, PLT_ALIGNMENT = 64 };

static bool is_kept_code(const struct section *section) {
    return (section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == (SHF_ALLOC | SHF_EXECINSTR) &&
           !string_starts_with(section->name, ".init");
}

bool kernel_module_holds_veneers(const struct section *section) {
    return section->flags & SHF_ALLOC && (string_equals(section->name, ".plt") ||
                                          string_equals(section->name, ".text.ftrace_trampoline"));
}

/* The loader keeps a veneer ready for each call that leaves its section. Calls to the very start of
 * one symbol share theirs. */
static uint64_t count_far_calls(const struct image *file, const struct section *entries) {
    struct table shared = {0};
    uint64_t count = 0;
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= entries->content.size;
         at += sizeof(Elf64_Rela)) {
        Elf64_Rela entry;
        struct symbol symbol;
        memcpy(&entry, entries->content.data + at, sizeof entry);
        uint64_t type = ELF64_R_TYPE(entry.r_info);
        if ((type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26) &&
            image_symbol_at(file, &file->sections.items[entries->link], ELF64_R_SYM(entry.r_info),
                            &symbol) &&
            symbol.section != entries->info)
            count += entry.r_addend || !table_at(&shared, entry.r_info, 0)->number++;
    }
    table_free(&shared);
    return count;
}

static uint64_t plt_size(const struct image *file) {
    uint64_t count = 1;
    vec_each (entries, &file->sections)
        if (entries->type == SHT_RELA && entries->link < file->sections.count &&
            entries->info < file->sections.count &&
            is_kept_code(&file->sections.items[entries->info]))
            count += count_far_calls(file, entries);
    return min_u64(count, file->content.size) * VENEER_SIZE;
}

static uint64_t ftrace_trampoline_size(const struct image *file) {
    static const char key[] = "vermagic=";
    const struct section *info = image_section(file, ".modinfo");
    const uint8_t *at = info && info->content.size
                            ? memmem(info->content.data, info->content.size, key, strlen(key))
                            : NULL;
    uint64_t release =
        at ? linux_release(intern_bytes(bytes_slice(
                 info->content, (size_t)(at - info->content.data) + strlen(key), UINT64_MAX)))
           : 0;
    return release >= LINUX_RELEASE(5, 5) && release < LINUX_RELEASE(6, 2) ? 2 * VENEER_SIZE
                                                                           : VENEER_SIZE;
}

static void move_to_room(struct image *image, const char *name, struct bytes room,
                         uint64_t alignment) {
    vec_each (section, &image->sections)
        if (kernel_module_holds_veneers(section) && string_equals(section->name, name))
            *section = (struct section){section->name,
                                        0,
                                        room.size,
                                        SHF_ALLOC | SHF_EXECINSTR,
                                        SHT_PROGBITS,
                                        .content = room,
                                        .alignment = alignment};
}

/* The file has only a byte for each section of veneers, which LLD puts before all other code. The
 * copy has their true size, for a kcore to fill. */
static struct image *copy_with_veneers(const struct image *file) {
    if (file->machine != EM_AARCH64)
        return image_writable_copy(file);
    uint64_t plt = plt_size(file), ftrace = ftrace_trampoline_size(file);
    struct image larger = *file;
    larger.content.size += plt + ftrace;
    struct image *image = image_writable_copy(&larger);
    if (image) {
        move_to_room(image, ".plt", bytes_slice(image->content, file->content.size, plt),
                     PLT_ALIGNMENT);
        move_to_room(image, ".text.ftrace_trampoline",
                     bytes_slice(image->content, file->content.size + plt, ftrace), A64_WIDTH);
    }
    return image;
}

/* `listed` has the run-time address of each section, or 0. The others follow their neighbours. */
static void place_sections(struct image *image, const uint64_t *listed, uint64_t base) {
    uint64_t next[2] = {ELSEWHERE, 0};
    struct section *previous = NULL;
    vec_each (section, &image->sections) {
        if (!(section->flags & SHF_ALLOC))
            continue;
        uint64_t *at = &next[is_kept_code(section)], alignment = max_u64(section->alignment, 1),
                 address = listed ? listed[section - image->sections.items] : 0;
        section->address = address && address >= base
                               ? address - base
                               : (*at + alignment - 1) / alignment * alignment;
        *at = section->address + section->size;
        if (!is_kept_code(section))
            continue;
        if (previous && kernel_module_holds_veneers(previous) &&
            section->address >= previous->address)
            previous->size = previous->content.size =
                min_u64(previous->content.size, section->address - previous->address);
        previous = section;
    }
}

/* Errata and the kernel's configuration change the layout, so only kallsyms knows for sure. */
static void place_by_symbols(struct image *image, const struct kallsyms *kallsyms,
                             const char *name) {
    uint64_t base, end, first = UINT64_MAX;
    if (!kallsyms_bounds(kallsyms, name, &base, &end))
        return;
    struct symbols symbols = {0};
    image_add_symbols(image, &symbols);
    uint8_t *probes = memory_zeroed(image->sections.count, 1);
    uint64_t *listed = memory_zeroed(image->sections.count, sizeof *listed);
    vec_each (symbol, &symbols) {
        if (symbol->type != STT_FUNC || symbol->section >= image->sections.count ||
            !is_kept_code(&image->sections.items[symbol->section]))
            continue;
        first = min_u64(first, image->sections.items[symbol->section].address + symbol->address);
        if (listed[symbol->section] || probes[symbol->section] >= MOST_PROBES)
            continue;
        probes[symbol->section]++;
        uint64_t address = kallsyms_address_of(kallsyms, name, symbol->name);
        listed[symbol->section] = address > symbol->address ? address - symbol->address : 0;
    }
    /* Veneers have no symbols, and may fill whole pages before the first. */
    if (!kallsyms_module_base(kallsyms, name) && first != UINT64_MAX)
        base -= first / PAGE_SIZE * PAGE_SIZE;
    place_sections(image, listed, base);
    free(listed);
    free(probes);
    vec_free(&symbols);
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
    struct image *image = file->is_64_bit ? copy_with_veneers(file) : NULL;
    if (!image)
        return NULL;
    place_sections(image, NULL, 0);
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
