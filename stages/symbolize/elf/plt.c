#include "stages/symbolize/elf/plt.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/image/a64.h"
#include "pipeline/image/a64_encoding.h"
#include "pipeline/image/names.h"

#include <elf.h>
#include <inttypes.h>

/* How a PLT entry starts, in the System V ABI for AArch64; encodings from Arm DDI 0487. */
static const struct a64_encoding ADRP_X16 = {0x9f00001f, 0x90000010};
static const struct a64_encoding LDR_X17_FROM_X16 = {0xffc003ff, 0xf9400211};

/* Maps each slot of the global offset table to the name of the function that it will hold. */
static void name_slots(const struct image *image, const char *section_name, struct table *slots) {
    const struct section *section = image_section(image, section_name);
    if (!section || section->link >= image->sections.count)
        return;
    for (struct cursor next = cursor_over(section->content); next.left >= sizeof(Elf64_Rela);) {
        uint64_t slot = cursor_u64(&next), info = cursor_u64(&next), addend = cursor_u64(&next);
        struct symbol symbol;
        const char *name = NULL;
        if (ELF64_R_TYPE(info) == R_AARCH64_IRELATIVE)
            name = intern_format("*ABS*+0x%" PRIx64 "@plt", addend);
        else if (ELF64_R_TYPE(info) == R_AARCH64_JUMP_SLOT &&
                 image_symbol_at(image, &image->sections.items[section->link], ELF64_R_SYM(info),
                                 &symbol))
            name = intern_format("%s@plt", name_demangle(symbol.name));
        if (name)
            table_at(slots, slot, 0)->pointer = (void *)name;
    }
}

/* The slot that `adrp x16, PAGE; ldr x17, [x16, OFFSET]` reads; 0 for other instructions. */
static uint64_t slot_read_by(const uint8_t *words, uint64_t address) {
    uint32_t adrp = load_u32(words), load = load_u32(words + A64_WIDTH);
    if (!a64_is(adrp, ADRP_X16) || !a64_is(load, LDR_X17_FROM_X16))
        return 0;
    return a64_pc_relative_address(adrp, address) + a64_get(load, A64_IMM12) * sizeof(Elf64_Addr);
}

static void read_entries(const struct section *section, const struct table *slots,
                         struct plt_entries *entries) {
    for (size_t at = 0; section && at + 2 * A64_WIDTH <= section->content.size; at += A64_WIDTH) {
        const uint8_t *words = section->content.data + at;
        uint64_t address = section->address + at, slot = slot_read_by(words, address);
        const struct table_entry *named = slot ? table_find(slots, slot, 0) : NULL;
        if (!named)
            continue;
        if (at && load_u32(words - A64_WIDTH) == A64_BTI_C)
            address -= A64_WIDTH;
        vec_push(entries, (struct plt_entry){address, named->pointer});
    }
}

void plt_read(const struct image *image, struct plt_entries *entries) {
    if (image->machine != EM_AARCH64 || !image->is_64_bit)
        return;
    struct table slots = {0};
    name_slots(image, ".rela.plt", &slots);
    name_slots(image, ".rela.dyn", &slots);
    read_entries(image_section(image, ".plt"), &slots, entries);
    read_entries(image_section(image, ".iplt"), &slots, entries);
    table_free(&slots);
}
