/* Gives a jitdump's code the sections that a compiler would have, so that all else can read it. */
#include "pipeline/image/jitdump.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/text.h"

#include <elf.h>
#include <sys/mman.h>

/* DWARF 4, sections 7.5.4 and 7.21. */
enum {
    DW_TAG_COMPILE_UNIT = 0x11,
    DW_AT_STMT_LIST = 0x10,
    DW_AT_LOW_PC = 0x11,
    DW_AT_HIGH_PC = 0x12
};
enum { DW_FORM_ADDR = 1, DW_FORM_SEC_OFFSET = 0x17 };
enum { DW_LNS_COPY = 1, DW_LNS_ADVANCE_LINE = 3, DW_LNS_SET_FILE = 4 };
enum { DW_LNE_END_SEQUENCE = 1, DW_LNE_SET_ADDRESS = 2 };
enum { DWARF_VERSION = 4 };

/* Code at address 0 would pass for code that the linker discarded. */
enum { TEXT_ADDRESS = 0x10000 };

struct line_table {
    struct text files, program;
    struct table numbers; /* interned name → number, from 1 */
};

static void add_fixed(struct text *text, uint64_t value, size_t size) {
    value = htole64(value);
    text_add_bytes(text, &value, size);
}

/* As signed LEB128 of full length, which reads as unsigned too if it is not negative. */
static void add_operation(struct text *text, uint8_t opcode, int64_t operand) {
    add_fixed(text, opcode, 1);
    for (unsigned shift = 0; shift <= 28; shift += 7)
        add_fixed(text, (uint64_t)(operand >> shift & 0x7f) | (shift < 28 ? 0x80 : 0), 1);
}

static void set_address(struct text *text, uint64_t address) {
    text_add_bytes(text, (uint8_t[]){0, 9, DW_LNE_SET_ADDRESS}, 3);
    add_fixed(text, TEXT_ADDRESS + address, 8);
}

static uint64_t file_number(struct line_table *table, const char *name) {
    struct table_entry *entry = table_at(&table->numbers, table_key(name), 0);
    if (!entry->number) {
        entry->number = table->numbers.count;
        text_add(&table->files, name);
        add_fixed(&table->files, 0, 4); /* its NUL; no folder, time or size */
    }
    return entry->number;
}

static void add_lines(struct line_table *table, const struct jit_function *function) {
    struct cursor entries = cursor_over(function->lines);
    const char *file = "";
    uint64_t reached = 0;
    int64_t line = 1;
    size_t size_before = table->program.size;
    for (uint64_t count = cursor_u64(&entries); count && entries.left; count--) {
        uint64_t offset = cursor_u64(&entries) - function->first_at;
        int64_t next_line = cursor_u32(&entries);
        cursor_u32(&entries); /* discrim */
        const char *name = intern_bytes(cursor_string(&entries));
        file = string_equals(name, "\xff") ? file : name; /* stands for the one before */
        if (entries.overrun || !*file || offset < reached || offset >= function->code.size)
            continue;
        reached = offset;
        set_address(&table->program, function->address + offset);
        add_operation(&table->program, DW_LNS_SET_FILE, (int64_t)file_number(table, file));
        add_operation(&table->program, DW_LNS_ADVANCE_LINE, next_line - line);
        add_fixed(&table->program, DW_LNS_COPY, 1);
        line = next_line;
    }
    if (table->program.size == size_before)
        return;
    set_address(&table->program, function->address + function->code.size);
    text_add_bytes(&table->program, (uint8_t[]){0, 1, DW_LNE_END_SEQUENCE}, 3);
}

/* Adds nothing if no function has lines. */
static void write_line_section(const struct jitdump *dump, struct text *out) {
    /* minimum_instruction_length to standard_opcode_lengths, and no include_directories */
    static const uint8_t fields[] = {1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0};
    struct line_table table = {0};
    vec_each (function, &dump->functions)
        add_lines(&table, function);
    if (table.program.size) {
        size_t header_length = sizeof fields + table.files.size + 1;
        add_fixed(out, 2 + 4 + header_length + table.program.size, 4);
        add_fixed(out, DWARF_VERSION, 2);
        add_fixed(out, header_length, 4);
        text_add_bytes(out, fields, sizeof fields);
        text_add_bytes(out, table.files.data, table.files.size);
        add_fixed(out, 0, 1);
        text_add_bytes(out, table.program.data, table.program.size);
    }
    text_free(&table.files);
    text_free(&table.program);
    table_free(&table.numbers);
}

static void write_unit(const struct jitdump *dump, struct text *out) {
    add_fixed(out, 28, 4); /* unit_length */
    add_fixed(out, DWARF_VERSION, 2);
    add_fixed(out, 0, 4);                      /* debug_abbrev_offset */
    text_add_bytes(out, (uint8_t[]){8, 1}, 2); /* address_size; the abbreviation */
    add_fixed(out, 0, 4);
    add_fixed(out, TEXT_ADDRESS, 8);
    add_fixed(out, TEXT_ADDRESS + dump->code_size, 8);
}

/* Returns where the next one goes. */
static uint8_t *add_section(struct image *image, const char *name, uint8_t *at, struct bytes from) {
    memcpy(at, from.data, from.size);
    vec_push(&image->sections, (struct section){name, .size = from.size, .type = SHT_PROGBITS,
                                                .content = {at, from.size}});
    return at + from.size;
}

static void add_functions(struct image *image, const struct jitdump *dump, uint8_t *text) {
    vec_push(&image->segments,
             (struct segment){TEXT_ADDRESS, 0, dump->code_size, dump->code_size, true});
    vec_push(&image->sections, (struct section){""});
    vec_push(&image->sections,
             (struct section){".text", TEXT_ADDRESS, dump->code_size, SHF_ALLOC | SHF_EXECINSTR,
                              SHT_PROGBITS, .content = {text, dump->code_size}});
    vec_each (function, &dump->functions) {
        memcpy(text + function->address, function->code.data, function->code.size);
        vec_push(&image->given_symbols,
                 (struct symbol){TEXT_ADDRESS + function->address, function->code.size,
                                 intern(function->name), STT_FUNC, STB_GLOBAL, 1});
    }
}

struct image *jitdump_image(const struct jitdump *dump, const char *location) {
    static const uint8_t abbreviations[] = {1,
                                            DW_TAG_COMPILE_UNIT,
                                            0,
                                            DW_AT_STMT_LIST,
                                            DW_FORM_SEC_OFFSET,
                                            DW_AT_LOW_PC,
                                            DW_FORM_ADDR,
                                            DW_AT_HIGH_PC,
                                            DW_FORM_ADDR,
                                            0,
                                            0,
                                            0};
    struct text lines = {0}, unit = {0};
    write_line_section(dump, &lines);
    write_unit(dump, &unit);
    /* The ID is part of the content, by which the cache tells images apart. */
    const char *id = jitdump_id(dump);
    size_t size = dump->code_size + strlen(id) + sizeof abbreviations + unit.size + lines.size;
    /* Shared, so that its pages come back after file_drop_pages(). */
    uint8_t *content = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct image *image = NULL;
    if (content != MAP_FAILED) {
        image = memory_zeroed(1, sizeof *image);
        *image = (struct image){intern(location), id, {content, size}, dump->machine, ET_DYN, true};
        add_functions(image, dump, content);
        uint8_t *at = add_section(image, ".comment", content + dump->code_size,
                                  (struct bytes){(const uint8_t *)id, strlen(id)});
        if (lines.size) {
            at = add_section(image, ".debug_abbrev", at,
                             (struct bytes){abbreviations, sizeof abbreviations});
            at = add_section(image, ".debug_info", at, text_bytes(&unit));
            add_section(image, ".debug_line", at, text_bytes(&lines));
        }
    }
    text_free(&lines);
    text_free(&unit);
    return image;
}
