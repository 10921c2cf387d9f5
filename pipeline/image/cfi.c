/* .debug_frame is in DWARF 5, section 6.4.1; .eh_frame, its augmentations and its pointer encodings
 * are in the Linux Standard Base, "Exception Frames". */
#include "pipeline/image/cfi.h"

#include "pipeline/base/table.h"

#include <libdwarf/dwarf.h>

enum {
    /* The parts of a DW_EH_PE_ encoding. */
    POINTER_FORMAT = 0x0f,
    POINTER_APPLICATION = 0x70,
};

enum {
    LONGEST_CIE_PROGRAM = 256,
    LONGEST_AUGMENTATION = 16,
};

struct table_reader {
    struct cfi *cfi;
    struct bytes content;
    uint64_t address;
    bool is_eh_frame;
    struct table cies; /* offset → 1 + index, or 0 if it is of no use */
};

/* A CIE or an FDE. */
struct item {
    struct cursor body; /* after the ID */
    uint64_t id;        /* CIE_id, or in an FDE the CIE_pointer */
    uint64_t id_offset; /* in the section */
    bool is_cie;
};

static uint64_t take_pointer(struct cursor *cursor, unsigned encoding) {
    switch (encoding & POINTER_FORMAT) {
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sleb128:
        return cursor_signed_varint(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    default: /* DW_EH_PE_absptr, DW_EH_PE_udata8 and DW_EH_PE_sdata8 */
        return cursor_u64(cursor);
    }
}

static bool take_item(const struct table_reader *reader, struct cursor *cursor, struct item *item) {
    uint64_t size = cursor_u32(cursor);
    bool is_dwarf64 = size == UINT32_MAX;
    struct bytes body = cursor_take(cursor, is_dwarf64 ? cursor_u64(cursor) : size);
    *item = (struct item){cursor_over(body)};
    if (!body.size)
        return !cursor->overrun;
    item->id_offset = (uint64_t)(body.data - reader->content.data);
    is_dwarf64 &= !reader->is_eh_frame;
    item->id = is_dwarf64 ? cursor_u64(&item->body) : cursor_u32(&item->body);
    item->is_cie = item->id == (reader->is_eh_frame ? 0 : is_dwarf64 ? UINT64_MAX : UINT32_MAX);
    return true;
}

static void read_augmentation(const char *letters, struct cursor *body, struct cfi_cie *cie) {
    cie->has_augmentation = true;
    struct cursor data = cursor_over(cursor_take(body, cursor_varint(body)));
    for (; *letters; letters++) {
        if (*letters == 'R') /* the encoding of addresses in FDEs */
            cie->pointer_encoding = cursor_u8(&data);
        else if (*letters == 'P') /* the personality routine */
            take_pointer(&data, cursor_u8(&data));
        else if (*letters == 'L') /* the encoding of the LSDA pointer */
            cursor_u8(&data);
    }
}

static bool read_cie(struct cursor body, struct cfi_cie *cie) {
    unsigned version = cursor_u8(&body);
    char letters[LONGEST_AUGMENTATION] = "";
    for (size_t i = 0; (letters[i] = (char)cursor_u8(&body)); i++)
        if (i + 1 == sizeof letters)
            return false;
    if (version >= 4)
        cursor_take(&body, 2); /* address_size and segment_selector_size */
    cie->code_alignment_factor = cursor_varint(&body);
    cie->data_alignment_factor = cursor_signed_varint(&body);
    cie->return_register = version == 1 ? cursor_u8(&body) : cursor_varint(&body);
    if (*letters == 'z')
        read_augmentation(letters + 1, &body, cie);
    cie->program = cursor_take(&body, body.left);
    return !body.overrun && (!*letters || *letters == 'z') &&
           cie->program.size <= LONGEST_CIE_PROGRAM &&
           (cie->pointer_encoding & POINTER_APPLICATION) <= DW_EH_PE_pcrel;
}

/* One more than the index of the CIE at `offset`; 0 if there is none to use. */
static size_t cie_at(struct table_reader *reader, uint64_t offset) {
    const struct table_entry *known = table_find(&reader->cies, offset, 0);
    if (known)
        return known->number;
    struct cursor cursor = cursor_over(bytes_slice(reader->content, offset, SIZE_MAX));
    struct item item;
    struct cfi_cie cie = {0};
    bool ok = take_item(reader, &cursor, &item) && item.is_cie && read_cie(item.body, &cie);
    if (ok)
        vec_push(&reader->cfi->cies, cie);
    return table_at(&reader->cies, offset, 0)->number = ok ? reader->cfi->cies.count : 0;
}

static void read_fde(struct table_reader *reader, struct item *item) {
    size_t number = cie_at(reader, reader->is_eh_frame ? item->id_offset - item->id : item->id);
    if (!number)
        return;
    const struct cfi_cie *cie = &reader->cfi->cies.items[number - 1];
    struct cursor *body = &item->body;
    uint64_t here = reader->address + (uint64_t)(body->next - reader->content.data);
    struct cfi_entry entry = {take_pointer(body, cie->pointer_encoding), .cie = number - 1};
    if ((cie->pointer_encoding & POINTER_APPLICATION) == DW_EH_PE_pcrel)
        entry.start += here;
    entry.end = span_end(entry.start, take_pointer(body, cie->pointer_encoding));
    if (cie->has_augmentation)
        cursor_take(body, cursor_varint(body));
    entry.program = cursor_take(body, body->left);
    /* The linker leaves the entries of code that it dropped at address 0. */
    if (!body->overrun && entry.start && entry.end > entry.start)
        vec_push(&reader->cfi->entries, entry);
}

static void read_table(struct table_reader reader) {
    struct cursor cursor = cursor_over(reader.content);
    for (struct item item; cursor.left && take_item(&reader, &cursor, &item);)
        if (!item.is_cie && item.body.left)
            read_fde(&reader, &item);
    table_free(&reader.cies);
    vec_sort(&reader.cfi->entries, compare_leading_u64);
}

void cfi_read_eh_frame(struct cfi *cfi, const struct image *image) {
    const struct section *section = image_section(image, ".eh_frame");
    if (section)
        read_table((struct table_reader){cfi, section->content, section->address, true});
}

void cfi_read_debug_frame(struct cfi *cfi, const struct image *image) {
    cfi->debug_frame = debug_section_find(image, ".debug_frame");
    read_table((struct table_reader){cfi, debug_section_load(&cfi->debug_frame)});
}

void cfi_free(struct cfi *cfi) {
    vec_free(&cfi->cies);
    vec_free(&cfi->entries);
    debug_section_free(&cfi->debug_frame);
}

const struct cfi_entry *cfi_entry_at(const struct cfi *cfi, uint64_t address) {
    size_t rank = vec_rank(&cfi->entries, start, address);
    return rank && address < cfi->entries.items[rank - 1].end ? &cfi->entries.items[rank - 1]
                                                              : NULL;
}
