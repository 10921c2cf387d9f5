#include "stages/report/exports/disasm_code.h"

#include "pipeline/base/file.h"
#include "pipeline/image/jitdump.h"
#include "stages/report/disassembly/disassembler.h"

#include <ctype.h>
#include <inttypes.h>

enum { WORD = 4, LONGEST_SOURCE_TEXT = 160, MNEMONIC_WIDTH = 7 };

void code_open(struct code *code, const struct profile *profile) {
    catalog_init(&code->catalog, profile);
}

void code_forget(struct code *code) {
    for (struct table_entry *entry = NULL; (entry = table_next(&code->placements, entry));)
        table_free_pointers(&((struct placement *)entry->pointer)->instructions);
    table_free_pointers(&code->placements);
    vec_free(&code->kernel_placements);
    code->held_bytes = 0;
}

void code_close(struct code *code) {
    code_forget(code);
    catalog_free(&code->catalog);
    text_free(&code->draft);
    text_free(&code->raw);
    *code = (struct code){code->options, code->palette, code->matched};
}

struct placement *code_placement(struct code *code, const struct flow_record *flow) {
    enum instruction_set set = (enum instruction_set)min_u64(flow->instruction_set, SET_T32);
    uint64_t bias = flow->start - flow->address;
    struct table_entry *entry =
        table_at(&code->placements, table_key(flow->image) << 2 | set, bias);
    if (!entry->pointer) {
        struct placement placement = {flow->image, catalog_image(&code->catalog, flow->image), bias,
                                      set};
        entry->pointer = memory_copy(&placement, sizeof placement);
        code->held_bytes += sizeof placement;
        if (placement.image && placement.image->record->is_kernel)
            vec_push(&code->kernel_placements, entry->pointer);
    }
    return entry->pointer;
}

static void add_symbol(const struct function_subject *function, uint64_t address,
                       bool shows_zero_offset, struct text *out) {
    uint64_t offset = address - function->record->address;
    if (!*function->record->name) {
        text_add_printable(out, lookup_bare_name(function->image->is.name, address));
        return;
    }
    text_add_printable(out, function->record->name);
    if (offset || shows_zero_offset) {
        text_add_char(out, '+');
        text_add_hex(out, offset);
    }
}

static const struct function_subject *function_at(const struct placement *placement,
                                                  uint64_t address) {
    return catalog_function_at(placement->image, address - placement->bias);
}

void code_add_label(const struct code *code, const struct placement *placement, uint64_t address,
                    struct text *out) {
    const struct function_subject *function = function_at(placement, address);
    /* The kernel and its modules branch straight into each other. */
    bool is_kernel = placement->image && placement->image->record->is_kernel;
    for (size_t i = code->kernel_placements.count; is_kernel && !function && i--;) {
        placement = code->kernel_placements.items[i];
        function = function_at(placement, address);
    }
    if (!function || (!*function->record->name && !placement->bias))
        return;
    text_add_char(out, ' ');
    text_add(out, code->palette->symbol);
    text_add_char(out, '<');
    add_symbol(function, address - placement->bias, false, out);
    text_add_char(out, '>');
    text_add(out, code->palette->end);
}

bool code_chooses(struct code *code, const char *name) {
    const struct words *patterns = &code->options->functions;
    bool is_chosen = false;
    for (size_t i = 0; *name && i < patterns->count; i++)
        if (lookup_name_matches(patterns->items[i], name))
            is_chosen = code->matched[i] = true;
    return is_chosen;
}

/* `address` is the image's own. */
static void find_origin(struct code *code, const struct function_subject *function,
                        uint64_t address, struct instruction *instruction) {
    const struct function_record *record = function->record;
    const struct row_record *row = catalog_row_at(function->image, address);
    instruction->origin =
        (struct origin){function, NULL, row ? row->file : NULL, row ? row->line : 0};
    instruction->is_chosen = !code->options->functions.count;
    instruction->is_chosen |= code_chooses(code, function->is.name);
    instruction->is_chosen |= code_chooses(code, record->origin);
    struct inlining inlining = lookup_inlining(function->image->inlined, record, address);
    uint64_t depth = 0;
    for (const struct inlined_record *copy; (copy = lookup_next_inlined(&inlining));) {
        instruction->is_chosen |= code_chooses(code, copy->name);
        instruction->is_chosen |= code_chooses(code, copy->origin);
        if (copy->depth > depth) {
            depth = copy->depth;
            instruction->origin.inlined = copy->name;
        }
    }
}

static void add_source_text(struct code *code, const struct origin *origin) {
    struct file_subject *file = catalog_file(&code->catalog, origin->file);
    if (origin->line > catalog_line_count(file))
        return;
    const size_t *starts = &file->line_starts.items[origin->line - 1];
    const uint8_t *at = file->text.data + starts[0], *end = file->text.data + starts[1];
    while (at < end && isspace(*at))
        at++;
    while (at < end && isspace(end[-1]))
        end--;
    if (at == end)
        return;
    code->raw.size = 0;
    /* A cut never splits a UTF-8 character. */
    for (; at < end && (code->raw.size < LONGEST_SOURCE_TEXT ||
                        ((*at & 0xc0) == 0x80 && code->raw.size < LONGEST_SOURCE_TEXT + WORD));
         at++)
        text_add_char(&code->raw, (char)(*at == '\t' || !*at ? ' ' : *at));
    text_add(&code->draft, " | ");
    text_add_printable(&code->draft, text_string(&code->raw));
    if (at < end)
        text_add(&code->draft, "...");
}

/* The file and its folder: a kernel has many a core.c, and whole paths would crowd out the text. */
static const char *path_tail(const char *path) {
    const char *name = path_basename(path);
    const char *slash = name > path ? memrchr(path, '/', (size_t)(name - 1 - path)) : NULL;
    return slash ? slash + 1 : path;
}

static void add_heading(struct code *code, const struct origin *origin, uint64_t address) {
    struct text *out = &code->draft;
    text_add(out, code->palette->symbol);
    add_symbol(origin->function, address, true, out);
    text_add(out, code->palette->end);
    if (origin->inlined && *origin->inlined) {
        text_add(out, " (inlined ");
        text_add_printable(out, origin->inlined);
        text_add_char(out, ')');
    }
    if (origin->file) {
        text_add_char(out, ' ');
        text_add(out, code->palette->source);
        text_add_printable(out, path_tail(origin->file));
        text_add_char(out, ':');
        text_add_decimal(out, origin->line);
        text_add(out, code->palette->end);
        add_source_text(code, origin);
    }
    text_add_char(out, '\n');
}

/* As objdump shows it: one word, or for T32 one or two halfwords. */
static void add_encoding(struct text *out, enum instruction_set set, struct bytes bytes) {
    if (set != SET_T32 && bytes.size == WORD)
        text_format(out, "%08" PRIx32, load_u32(bytes.data));
    else if (bytes.size == WORD)
        text_format(out, "%04x %04x", load_u16(bytes.data), load_u16(bytes.data + 2));
    else
        text_format(out, "%04x     ", bytes.size >= 2 ? load_u16(bytes.data) : bytes.data[0]);
}

static void add_operation(struct code *code, const struct placement *placement,
                          const struct disassembly *operation, size_t width) {
    struct text *out = &code->draft;
    text_add(out, operation->has_target ? code->palette->branch : "");
    text_add(out, operation->mnemonic);
    text_add(out, operation->has_target ? code->palette->end : "");
    if (*operation->operands) {
        for (size_t column = strlen(operation->mnemonic); column < width; column++)
            text_add_char(out, ' ');
        text_add_char(out, ' ');
        text_add(out, operation->operands);
    }
    if (operation->has_target)
        code_add_label(code, placement, operation->target, out);
}

static void add_patch(struct code *code, const struct placement *placement, uint64_t address) {
    const struct patch_record *patch = profile_find(code->catalog.profile, patch, 2,
                                                    placement->identity, address - placement->bias);
    if (!patch)
        return;
    struct disassembly original = disassemble_word((uint32_t)patch->original, address);
    text_format(&code->draft, "  %s; patched, was%s ", code->palette->notice, code->palette->end);
    add_operation(code, placement, &original, 0);
}

static struct bytes code_at(const struct placement *placement, uint64_t address) {
    const struct function_subject *function = function_at(placement, address);
    return function ? bytes_slice(function->record->code,
                                  address - placement->bias - function->record->address, WORD)
                    : (struct bytes){0};
}

static struct instruction *make_instruction(struct code *code, struct placement *placement,
                                            uint64_t address) {
    struct bytes bytes = code_at(placement, address);
    if (!bytes.size)
        return NULL;
    struct disassembly operation = disassemble(placement->set, bytes, address);
    struct table_entry *entry = table_at(&placement->instructions, address, 0);
    if (entry->pointer)
        return entry->pointer;
    struct instruction head = {.size = (uint32_t)operation.size};
    find_origin(code, function_at(placement, address), address - placement->bias, &head);
    if (jitdump_is_named(placement->image->record->path)) /* its neighbours were others */
        operation.has_target &=
            function_at(placement, operation.target) == function_at(placement, address);
    struct text *out = &code->draft;
    out->size = 0;
    text_add(out, "    ");
    text_add(out, code->palette->quiet);
    text_add_hex(out, address);
    text_add(out, "  ");
    add_encoding(out, placement->set, bytes_slice(bytes, 0, operation.size));
    text_add(out, code->palette->end);
    text_add(out, "  ");
    add_operation(code, placement, &operation, MNEMONIC_WIDTH);
    add_patch(code, placement, address);
    text_add_char(out, '\n');
    head.line_size = (uint32_t)out->size;
    add_heading(code, &head.origin, address - placement->bias);
    head.heading_size = (uint32_t)out->size - head.line_size;

    struct instruction *instruction = memory_resize(NULL, 1, sizeof head + out->size);
    *instruction = head;
    memcpy(instruction->text, out->data, out->size);
    code->held_bytes += sizeof head + out->size + 2 * sizeof *entry;
    return entry->pointer = instruction;
}

struct instruction *code_instruction(struct code *code, struct placement *placement,
                                     uint64_t address) {
    const struct table_entry *entry = table_find(&placement->instructions, address, 0);
    if (entry)
        return entry->pointer;
    struct instruction *first = make_instruction(code, placement, address), *last = first;
    if (placement->set != SET_T32)
        return first;
    /* What an IT makes conditional is decoded with it, since a range may end among them. */
    for (size_t left = disassemble_t32_governed(code_at(placement, address)); last && left;
         left--) {
        address += last->size;
        last = make_instruction(code, placement, address);
    }
    disassemble_t32_restart();
    return first;
}
