#include "stages/decode/unwind/cfi.h"

#include "pipeline/base/table.h"

enum {
    POINTER_FORMAT = 0x0f,
    POINTER_BASE = 0x70,
    POINTER_FROM_HERE = 0x10,
    LONGEST_COMMON_PROGRAM = 256,
    LONGEST_AUGMENTATION = 16,
};

struct table_reader {
    struct cfi *cfi;
    struct bytes content;
    uint64_t address;
    bool is_eh_frame;
    struct table commons; /* offset → 1 + index, or 0 if it is of no use */
};

struct item {
    struct cursor body; /* after the ID */
    uint64_t id, id_offset;
    bool is_common;
};

static uint64_t take_number(struct cursor *cursor, unsigned encoding) {
    switch (encoding & POINTER_FORMAT) {
    case 0x1:
        return cursor_varint(cursor);
    case 0x2:
        return cursor_u16(cursor);
    case 0x3:
        return cursor_u32(cursor);
    case 0x9:
        return cursor_signed_varint(cursor);
    case 0xa:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case 0xb:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    default:
        return cursor_u64(cursor);
    }
}

static bool take_item(const struct table_reader *reader, struct cursor *cursor, struct item *item) {
    uint64_t size = cursor_u32(cursor);
    bool is_wide = size == UINT32_MAX;
    struct bytes body = cursor_take(cursor, is_wide ? cursor_u64(cursor) : size);
    *item = (struct item){cursor_over(body)};
    if (!body.size)
        return !cursor->overrun;
    item->id_offset = (uint64_t)(body.data - reader->content.data);
    is_wide &= !reader->is_eh_frame;
    item->id = is_wide ? cursor_u64(&item->body) : cursor_u32(&item->body);
    item->is_common = item->id == (reader->is_eh_frame ? 0 : is_wide ? UINT64_MAX : UINT32_MAX);
    return true;
}

static void read_augmentation(const char *letters, struct cursor *body, struct cfi_common *common) {
    common->has_augmentation = true;
    struct cursor data = cursor_over(cursor_take(body, cursor_varint(body)));
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->pointer_encoding = cursor_u8(&data);
        else if (*letters == 'P')
            take_number(&data, cursor_u8(&data));
        else if (*letters == 'L')
            cursor_u8(&data);
    }
}

static bool read_common(struct cursor body, struct cfi_common *common) {
    unsigned version = cursor_u8(&body);
    char letters[LONGEST_AUGMENTATION] = "";
    for (size_t i = 0; (letters[i] = (char)cursor_u8(&body)); i++)
        if (i + 1 == sizeof letters)
            return false;
    if (version >= 4)
        cursor_take(&body, 2); /* the sizes of an address and of a segment */
    common->code_unit = cursor_varint(&body);
    common->data_unit = cursor_signed_varint(&body);
    common->return_register = version == 1 ? cursor_u8(&body) : cursor_varint(&body);
    if (*letters == 'z')
        read_augmentation(letters + 1, &body, common);
    common->program = cursor_take(&body, body.left);
    return !body.overrun && (!*letters || *letters == 'z') &&
           common->return_register < REGISTER_COUNT &&
           common->program.size <= LONGEST_COMMON_PROGRAM &&
           (common->pointer_encoding & POINTER_BASE) <= POINTER_FROM_HERE;
}

/* One more than the index of the common part at `offset`; 0 if there is none to use. */
static size_t common_at(struct table_reader *reader, uint64_t offset) {
    const struct table_entry *known = table_find(&reader->commons, offset, 0);
    if (known)
        return known->number;
    struct cursor cursor = cursor_over(bytes_slice(reader->content, offset, SIZE_MAX));
    struct item item;
    struct cfi_common common = {0};
    bool ok =
        take_item(reader, &cursor, &item) && item.is_common && read_common(item.body, &common);
    if (ok)
        vec_push(&reader->cfi->commons, common);
    return table_at(&reader->commons, offset, 0)->number = ok ? reader->cfi->commons.count : 0;
}

static void read_entry(struct table_reader *reader, struct item *item) {
    size_t number = common_at(reader, reader->is_eh_frame ? item->id_offset - item->id : item->id);
    if (!number)
        return;
    const struct cfi_common *common = &reader->cfi->commons.items[number - 1];
    struct cursor *body = &item->body;
    uint64_t here = reader->address + (uint64_t)(body->next - reader->content.data);
    struct cfi_entry entry = {take_number(body, common->pointer_encoding), .common = number - 1};
    if ((common->pointer_encoding & POINTER_BASE) == POINTER_FROM_HERE)
        entry.start += here;
    entry.end = span_end(entry.start, take_number(body, common->pointer_encoding));
    if (common->has_augmentation)
        cursor_take(body, cursor_varint(body));
    entry.program = cursor_take(body, body->left);
    /* The linker leaves the entries of code that it dropped at address 0. */
    if (!body->overrun && entry.start && entry.end > entry.start)
        vec_push(&reader->cfi->entries, entry);
}

static void read_table(struct table_reader reader) {
    struct cursor cursor = cursor_over(reader.content);
    for (struct item item; cursor.left && take_item(&reader, &cursor, &item);)
        if (!item.is_common && item.body.left)
            read_entry(&reader, &item);
    table_free(&reader.commons);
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
    vec_free(&cfi->commons);
    vec_free(&cfi->entries);
    debug_section_free(&cfi->debug_frame);
}

const struct cfi_entry *cfi_entry_at(const struct cfi *cfi, uint64_t address) {
    size_t rank = vec_rank(&cfi->entries, start, address);
    return rank && address < cfi->entries.items[rank - 1].end ? &cfi->entries.items[rank - 1]
                                                              : NULL;
}
