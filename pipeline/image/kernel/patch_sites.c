#include "pipeline/image/kernel/patch_sites.h"

#include "pipeline/image/a64.h"

/* The arm64 kernel's `struct jump_entry` and `struct alt_instr`. Each starts with the distance to
 * the code that is patched. */
enum { JUMP_ENTRY_SIZE = 16, ALTERNATIVE_SIZE = 12 };
enum { ALT_OFFSET_AT = 4, ORIG_LEN_AT = 10, ALT_LEN_AT = 11 };

struct patch_table {
    uint64_t address;
    struct bytes entries;
};

/* A module has a section for each table; a whole kernel may have only symbols around it. */
static struct patch_table find_table(const struct image *image, const char *section_name,
                                     const char *first, const char *last) {
    const struct section *section = image_section(image, section_name);
    if (section)
        return (struct patch_table){section->address, section->content};
    uint64_t start = image_symbol_address(image, first), end = image_symbol_address(image, last);
    return (struct patch_table){start, bytes_slice(image_bytes_at(image, start), 0,
                                                   start && end > start ? end - start : 0)};
}

static uint64_t relative_at(const struct patch_table *table, size_t offset) {
    return table->address + offset +
           (uint64_t)(int64_t)(int32_t)load_u32(table->entries.data + offset);
}

static bool branches_at(const struct image *image, uint64_t address) {
    struct bytes word = image_bytes_at(image, address);
    return word.size >= A64_WIDTH && a64_classify(load_u32(word.data)).flow != A64_STRAIGHT;
}

static void add_alternative(const struct image *image, const struct patch_table *table, size_t at,
                            struct address_set *sites) {
    uint64_t original = relative_at(table, at),
             replacement = relative_at(table, at + ALT_OFFSET_AT);
    unsigned size = table->entries.data[at + ORIG_LEN_AT],
             replacement_size = table->entries.data[at + ALT_LEN_AT];
    /* With no replacement, a function writes the words. Those functions add no branch. */
    for (unsigned i = 0; i < size; i += A64_WIDTH)
        if (branches_at(image, original + i) ||
            (i < replacement_size && branches_at(image, replacement + i)))
            address_set_add(sites, original + i, original + i + A64_WIDTH);
}

void patch_sites_find(const struct image *image, struct address_set *sites) {
    struct patch_table table =
        find_table(image, "__jump_table", "__start___jump_table", "__stop___jump_table");
    for (size_t at = 0; at + JUMP_ENTRY_SIZE <= table.entries.size; at += JUMP_ENTRY_SIZE)
        address_set_add(sites, relative_at(&table, at), relative_at(&table, at) + A64_WIDTH);
    table = find_table(image, ".altinstructions", "__alt_instructions", "__alt_instructions_end");
    for (size_t at = 0; at + ALTERNATIVE_SIZE <= table.entries.size; at += ALTERNATIVE_SIZE)
        add_alternative(image, &table, at, sites);
    vec_each (span, &image->unlinked)
        address_set_add(sites, span->start, span->end);
    address_set_join(sites);
}
