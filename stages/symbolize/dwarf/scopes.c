/* The tree of a unit: its functions, and the copies inlined into them. */
#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/reader.h"
#include "stages/symbolize/elf/names.h"

#include <inttypes.h>

enum { MAX_NESTING = 400, MAX_LINKS = 8 };

struct scope {
    unsigned nesting, inline_depth;
    const char *origin; /* of the innermost function; NULL outside any that has code */
};

/* A copy points to its abstract origin, and that to its declaration in a class. */
static uint64_t link_of(Dwarf_Die die) {
    uint64_t origin = die_reference(die, DW_AT_abstract_origin);
    return origin ? origin : die_reference(die, DW_AT_specification);
}

/* The name is left as the DIE has it. */
static struct declaration read_declaration(struct dwarf_reader *reader, Dwarf_Die start) {
    const char *none = intern("");
    struct declaration found = {none, none, none};
    bool is_external = false, is_c = false;
    Dwarf_Die die = start;
    for (unsigned links = 0; die; links++) {
        /* Link-time optimization mixes languages in one unit. */
        is_c = table_find(&reader->c_units, die_unit_offset(die), 0);
        if (!*found.name)
            found.name = die_string(die, DW_AT_name);
        if (!*found.origin && !is_c)
            found.origin = die_string(die, DW_AT_linkage_name);
        if (!*found.origin && !is_c)
            found.origin = die_string(die, DW_AT_MIPS_linkage_name);
        if (!*found.file)
            found.file = files_path_of(reader, die, DW_AT_decl_file);
        if (!found.line)
            found.line = die_number(die, DW_AT_decl_line);
        is_external |= die_has(die, DW_AT_external);
        Dwarf_Die next = links < MAX_LINKS ? die_at(reader, link_of(die)) : NULL;
        if (die != start)
            dwarf_dealloc_die(die);
        die = next;
    }
    if (*found.origin)
        return found;
    /* gcc gives local C++ functions no linkage name, and their plain names repeat. */
    found.is_unmangled = !is_c && !is_external && *found.name;
    found.origin =
        found.is_unmangled ? intern_format("%s:%" PRIu64, found.name, found.line) : found.name;
    return found;
}

static struct declaration declaration_of(struct dwarf_reader *reader, Dwarf_Die die) {
    uint64_t origin = die_reference(die, DW_AT_abstract_origin);
    const struct table_entry *known = table_find(&reader->declarations, origin, 0);
    if (known)
        return *(struct declaration *)known->pointer;
    Dwarf_Die abstract = die_at(reader, origin);
    struct declaration found = read_declaration(reader, abstract ? abstract : die);
    found.name = name_of_declared(found.name, found.origin);
    if (abstract) {
        table_at(&reader->declarations, origin, 0)->pointer = memory_copy(&found, sizeof found);
        dwarf_dealloc_die(abstract);
    }
    return found;
}

/* Leaves in `reader->spans` those stretches of a DIE that are code, and returns the first address
 * that it names. */
static uint64_t read_stretches(struct dwarf_reader *reader, Dwarf_Die die) {
    struct address_set *spans = &reader->spans;
    dwarf_file_ranges(&reader->file, die, reader->base, spans);
    uint64_t first = spans->count ? spans->items[0].start : 0;
    size_t kept = 0;
    vec_each (span, spans) {
        const struct code_part *part = code_part_at(reader->request->code, span->start);
        if (part && span->start < span->end)
            spans->items[kept++] =
                (struct address_span){span->start, min_u64(span->end, part->end)};
    }
    spans->count = kept;
    return first;
}

/* False if the function has no place in the source, as when the compiler made it up. */
static bool locate(struct dwarf_reader *reader, Dwarf_Die start, const char **file,
                   uint64_t *line) {
    bool is_artificial = false;
    *file = "";
    *line = 0;
    Dwarf_Die die = start;
    for (unsigned links = 0; die; links++) {
        is_artificial |= die_has(die, DW_AT_artificial);
        *file = **file ? *file : files_path_of(reader, die, DW_AT_decl_file);
        *line = *line ? *line : die_number(die, DW_AT_decl_line);
        Dwarf_Die next = links < MAX_LINKS ? die_at(reader, link_of(die)) : NULL;
        if (die != start)
            dwarf_dealloc_die(die);
        die = next;
    }
    return !is_artificial && **file && *line;
}

/* gcc describes the target of a call as a copy of its declaration. */
static bool is_only_called(struct dwarf_reader *reader, Dwarf_Die die) {
    Dwarf_Die abstract = die_at(reader, die_reference(die, DW_AT_abstract_origin));
    bool is_declaration = abstract && die_has(abstract, DW_AT_declaration);
    if (abstract)
        dwarf_dealloc_die(abstract);
    return is_declaration;
}

static void read_definition(struct dwarf_reader *reader, Dwarf_Die die) {
    struct sources *sources = reader->request->sources;
    bool was_compiled = die_has(die, DW_AT_low_pc) || die_has(die, DW_AT_ranges);
    const char *file;
    uint64_t line;
    if (!locate(reader, die, &file, &line))
        return;
    if (!was_compiled &&
        (!sources_is_own(sources, sources_at(sources, file)) || is_only_called(reader, die) ||
         table_at(&reader->defined, table_key(file), line)->number++))
        return;
    Dwarf_Die abstract = die_at(reader, die_reference(die, DW_AT_abstract_origin));
    struct definition definition = {
        read_declaration(reader, abstract ? abstract : die), die_string(die, DW_AT_linkage_name),
        was_compiled ? FATE_REMOVED : FATE_NO_CODE,
        .is_inline = die_number(die, DW_AT_inline) >= DW_INL_declared_not_inlined};
    if (abstract)
        dwarf_dealloc_die(abstract);
    if (!*definition.symbol)
        definition.symbol = definition.declared.origin;
    if (*definition.declared.origin && *definition.declared.file)
        vec_push(&reader->info->definitions, definition);
}

static void read_subprogram(struct dwarf_reader *reader, Dwarf_Die die, struct scope *scope) {
    *scope = (struct scope){scope->nesting};
    read_stretches(reader, die);
    if (!reader->spans.count) {
        if (reader->request->wants_definitions)
            read_definition(reader, die);
        return;
    }
    struct declaration declared = declaration_of(reader, die);
    scope->origin = declared.origin;
    vec_each (span, &reader->spans)
        vec_push(&reader->info->subprograms, (struct subprogram){span->start, span->end, declared,
                                                                 span == reader->spans.items});
}

static void read_inlined(struct dwarf_reader *reader, Dwarf_Die die, struct scope *scope) {
    struct declaration declared = declaration_of(reader, die);
    struct inlined_record copy = {
        .depth = ++scope->inline_depth,
        .origin = declared.origin,
        .call_file = files_path_of(reader, die, DW_AT_call_file),
        .call_line = die_number(die, DW_AT_call_line),
        .call_column = die_number(die, DW_AT_call_column),
        .name = declared.name,
        .file = declared.file,
        .line = declared.line,
        .entry = die_entry(die, read_stretches(reader, die)),
    };
    /* gcc splits a function, and may then inline the piece back. That is no call. */
    bool is_own_piece =
        copy.origin == scope->origin && (!copy.call_line || copy.call_line == copy.line);
    if (is_own_piece || !code_part_at(reader->request->code, copy.entry))
        copy.entry = 0;
    scope->origin = copy.origin;
    if (!reader->spans.count && copy.entry) /* all its code was optimized away */
        vec_push(&reader->spans, (struct address_span){copy.entry, copy.entry});
    vec_each (span, &reader->spans) {
        copy.address = span->start;
        copy.size = span->end - span->start;
        vec_push(&reader->info->inlined, copy);
        copy.entry = 0;
    }
}

/* Returns whether there may be functions among its children. */
static bool read_die(struct dwarf_reader *reader, Dwarf_Die die, struct scope *scope) {
    Dwarf_Half tag = 0;
    if (!DWARF_TRY(dwarf_tag, die, &tag))
        return false;
    switch (tag) {
    case DW_TAG_subprogram:
        if (die_has(die, DW_AT_declaration))
            return false;
        read_subprogram(reader, die, scope);
        return true;
    case DW_TAG_inlined_subroutine:
        if (scope->origin)
            read_inlined(reader, die, scope);
        return scope->origin;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return !reader->is_c;
    default:
        return false;
    }
}

static void read_children(struct dwarf_reader *reader, Dwarf_Die parent, struct scope outer,
                          uint64_t *last_offset) {
    Dwarf_Die die = NULL;
    if (++outer.nesting > MAX_NESTING || !DWARF_TRY(dwarf_child, parent, &die))
        return;
    while (die) {
        /* Damaged sibling links could lead back, and so never end. */
        uint64_t offset = die_offset(die);
        bool advances = offset > *last_offset;
        struct scope scope = outer;
        *last_offset = max_u64(*last_offset, offset);
        if (advances && read_die(reader, die, &scope))
            read_children(reader, die, scope, last_offset);
        Dwarf_Die next = advances ? dwarf_file_next_sibling(&reader->file, die) : NULL;
        dwarf_dealloc_die(die);
        die = next;
    }
}

void scopes_read(struct dwarf_reader *reader, Dwarf_Die unit) {
    uint64_t last_offset = 0;
    read_children(reader, unit, (struct scope){0}, &last_offset);
}
