/* The symbols that simpleperf copies into a recording, turned into offsets in their files. */
#include "stages/extract/simpleperf/simpleperf.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/kernel/kallsyms.h"

enum file_kind { KIND_KERNEL, KIND_MODULE, KIND_ELF, KIND_DEX };
enum file_field { FILE_PATH = 1, FILE_KIND, FILE_LOWEST, FILE_SYMBOL, FILE_ELF = 6, FILE_MODULE };
enum symbol_field { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };

struct symbol_file {
    const char *path;
    uint64_t kind, lowest_address, lowest_offset;
    bool has_lowest_offset;
    VEC(struct symbol_record) symbols;
};

static void write_file(const struct simpleperf *simpleperf, struct symbol_file *file,
                       struct writer *out) {
    const struct table_entry *map = table_find(&simpleperf->map_offsets, table_key(file->path), 0);
    bool is_linked = (file->kind == KIND_ELF || file->kind == KIND_MODULE) &&
                     !table_find(&simpleperf->jit_paths, table_key(file->path), 0);
    /* Older files take the lowest address to be at the start of the map. */
    uint64_t lowest_offset = file->has_lowest_offset ? file->lowest_offset : map ? map->number : 0;
    vec_each (symbol, &file->symbols) {
        symbol->path = file->kind == KIND_KERNEL ? KERNEL_PATH : file->path;
        symbol->offset += is_linked ? lowest_offset - file->lowest_address : 0;
        writer_put(out, RECORD_SYMBOL, symbol);
    }
    vec_free(&file->symbols);
}

static struct symbol_file read_old_file(struct cursor entry) {
    struct symbol_file file = {intern_bytes(cursor_string(&entry))};
    file.kind = cursor_u32(&entry);
    file.lowest_address = cursor_u64(&entry);
    for (uint32_t count = cursor_u32(&entry); count && entry.left; count--) {
        struct symbol_record symbol = {.offset = cursor_u64(&entry)};
        symbol.size = cursor_u32(&entry);
        symbol.name = intern_bytes(cursor_string(&entry));
        vec_push(&file.symbols, symbol);
    }
    file.lowest_offset = cursor_u64(&entry);
    file.has_lowest_offset = !entry.overrun && file.lowest_offset != UINT64_MAX;
    return file;
}

/* One field of a protocol buffer. Only numbers and strings occur here. */
struct message_field {
    uint64_t number, value;
    struct bytes content;
};

static bool next_field(struct cursor *message, struct message_field *field) {
    enum { WIRE_NUMBER = 0, WIRE_STRING = 2 };
    uint64_t tag = cursor_varint(message);
    *field = (struct message_field){tag >> 3, cursor_varint(message)};
    if ((tag & 7) == WIRE_STRING)
        field->content = cursor_take(message, field->value);
    return !message->overrun && ((tag & 7) == WIRE_NUMBER || (tag & 7) == WIRE_STRING);
}

static struct symbol_record read_symbol(struct cursor message) {
    struct symbol_record symbol = {0};
    for (struct message_field field; next_field(&message, &field);) {
        if (field.number == SYMBOL_ADDRESS)
            symbol.offset = field.value;
        else if (field.number == SYMBOL_SIZE)
            symbol.size = field.value;
        else if (field.number == SYMBOL_NAME)
            symbol.name = intern_bytes(field.content);
    }
    return symbol;
}

static struct symbol_file read_file(struct cursor message) {
    struct symbol_file file = {intern("")};
    for (struct message_field field; next_field(&message, &field);) {
        if (field.number == FILE_PATH) {
            file.path = intern_bytes(field.content);
        } else if (field.number == FILE_KIND) {
            file.kind = field.value;
        } else if (field.number == FILE_LOWEST) {
            file.lowest_address = field.value;
        } else if (field.number == FILE_SYMBOL) {
            vec_push(&file.symbols, read_symbol(cursor_over(field.content)));
        } else if (field.number == FILE_ELF || field.number == FILE_MODULE) {
            struct cursor inner = cursor_over(field.content);
            file.lowest_offset = next_field(&inner, &field) ? field.value : 0;
            file.has_lowest_offset = file.lowest_offset != UINT64_MAX;
        }
    }
    return file;
}

static void write_files(const struct simpleperf *simpleperf, struct bytes section,
                        struct symbol_file (*read)(struct cursor), struct writer *out) {
    for (struct cursor files = cursor_over(section); files.left;) {
        struct symbol_file file = read(cursor_over(cursor_take(&files, cursor_u32(&files))));
        write_file(simpleperf, &file, out);
    }
}

void simpleperf_write_symbols(const struct simpleperf *simpleperf, struct writer *out) {
    struct kallsyms kallsyms;
    kallsyms_parse(&kallsyms, text_bytes(&simpleperf->kallsyms));
    vec_each (symbol, &kallsyms)
        if (!*symbol->module)
            writer_emit(out, symbol, KERNEL_PATH, symbol->address, symbol->size, symbol->name);
    kallsyms_free(&kallsyms);
    write_files(simpleperf, simpleperf->old_symbols, read_old_file, out);
    write_files(simpleperf, simpleperf->symbols, read_file, out);
}
