/* The tree of a unit: its functions, and the copies inlined into them. */
#include "pipeline/base/intern.h"
#include "stages/symbolize/dwarf/reader.h"

#include <inttypes.h>

/* DIEs may share a range list, and so make more stretches than their file has bytes. */
enum { MAX_LINKS = 8, SPANS_PER_BYTE = 4, SPARE_SPANS = 4096 };

struct scope {
    uint32_t inline_depth;
    const char *origin; /* of the innermost function; NULL unless its copies are wanted */
};

struct walk {
    struct unit_reader *reader;
    const struct debug_request *request;
    struct debug_info *found;
    uint64_t spans_left;
    struct scope scopes[MAX_NESTING + 1]; /* by depth */
};

/* What a DIE and those that it links to say of a function. The strings are not interned. */
struct description {
    const char *name, *linkage_name;
    struct unit_file file;
    uint64_t line;
    bool is_external, is_artificial, is_c;
};

static bool read_at(struct unit_reader *reader, struct die_place place, struct die *die) {
    return place.unit && units_engine(reader, place.unit)->read_die(place, die, &reader->reading);
}

/* With link-time optimization, a function is declared in another unit than its code is. */
static struct unit_file file_of(struct unit_reader *reader, const struct die *die,
                                enum attribute name) {
    return die_has(die, name) ? files_at(reader, die->unit, die_number(die, name))
                              : (struct unit_file){0};
}

/* A copy points to its abstract origin, and that to its declaration in a class. */
static struct description describe(struct unit_reader *reader, const struct die *die) {
    struct reading *reading = &reader->reading;
    struct description found = {.is_c = reader->job->is_c};
    struct die linked;
    for (unsigned links = 0;; links++, die = &linked) {
        /* Link-time optimization mixes languages in one unit. */
        found.is_c = !die->unit->is_of_lto && unit_is_c(die->unit, found.is_c);
        if (!found.name)
            found.name = die_string(die, AT_NAME, reading);
        if (!found.linkage_name && !found.is_c)
            found.linkage_name = die_string(die, AT_LINKAGE_NAME, reading);
        if (!found.file.source)
            found.file = file_of(reader, die, AT_DECL_FILE);
        if (!found.line)
            found.line = die_number(die, AT_DECL_LINE);
        found.is_external |= die_has(die, AT_EXTERNAL);
        found.is_artificial |= die_has(die, AT_ARTIFICIAL);
        enum attribute link =
            die_has(die, AT_ABSTRACT_ORIGIN) ? AT_ABSTRACT_ORIGIN : AT_SPECIFICATION;
        if (links == MAX_LINKS || !read_at(reader, die_reference(die, link, reading), &linked))
            return found;
    }
}

static const char *path_of(struct unit_file file) {
    return file.source ? file.source->path : intern("");
}

static struct declaration declare(struct description from) {
    struct declaration found = {intern(from.name), intern(from.linkage_name), path_of(from.file),
                                from.line};
    if (*found.origin)
        return found;
    /* gcc gives local C++ functions no linkage name, and their plain names repeat. */
    found.is_unmangled = !from.is_c && !from.is_external && *found.name;
    found.origin =
        found.is_unmangled ? intern_format("%s:%" PRIu64, found.name, found.line) : found.name;
    return found;
}

static struct description describe_origin(struct unit_reader *reader, const struct die *die) {
    struct die abstract;
    bool is_copy =
        read_at(reader, die_reference(die, AT_ABSTRACT_ORIGIN, &reader->reading), &abstract);
    return describe(reader, is_copy ? &abstract : die);
}

/* Most are inlined in many units. The linker stores a string once, so its place identifies it. */
static struct inlined_function *share(struct unit_reader *reader, struct description from) {
    uint64_t place = table_hash(table_key(from.file.source), from.line);
    struct table_entry *entry =
        table_at(&reader->functions, table_key(from.linkage_name ? from.linkage_name : from.name),
                 place << 1 | (from.is_c || from.is_external));
    if (!entry->pointer) {
        entry->pointer =
            memory_copy(&(struct inlined_function){declare(from)}, sizeof(struct inlined_function));
        vec_push(&reader->job->found.inlined_functions, entry->pointer);
    }
    return entry->pointer;
}

static struct inlined_function *function_of(struct unit_reader *reader, const struct die *copy) {
    struct die_place origin = die_reference(copy, AT_ABSTRACT_ORIGIN, &reader->reading);
    if (!origin.unit)
        return share(reader, describe(reader, copy));
    struct table_entry *entry = table_at(&reader->origins, table_key(origin.unit), origin.offset);
    if (!entry->pointer)
        entry->pointer = share(reader, describe_origin(reader, copy));
    return entry->pointer;
}

/* Leaves in `reader->spans` those stretches of a DIE that are code, and returns the first address
 * that it names. */
static uint64_t read_stretches(struct walk *walk, const struct die *die) {
    struct address_set *spans = &walk->reader->spans;
    units_read_spans(walk->reader, die);
    walk->spans_left -= min_u64(walk->spans_left, spans->count);
    uint64_t first = spans->count ? spans->items[0].start : 0;
    size_t kept = 0;
    vec_each (span, spans) {
        const struct code_part *part = code_part_at(walk->request->code, span->start);
        if (part && span->start < span->end)
            spans->items[kept++] =
                (struct address_span){span->start, min_u64(span->end, part->end)};
    }
    spans->count = kept;
    return first;
}

/* gcc describes the target of a call as a copy of its declaration. */
static bool is_only_called(struct unit_reader *reader, const struct die *die) {
    struct die abstract;
    return read_at(reader, die_reference(die, AT_ABSTRACT_ORIGIN, &reader->reading), &abstract) &&
           die_has(&abstract, AT_DECLARATION);
}

static void read_definition(struct unit_reader *reader, const struct die *die) {
    bool was_compiled = die_has(die, AT_LOW_PC) || die_has(die, AT_RANGES);
    struct description own = describe(reader, die);
    /* What the compiler made up has no place in the source. */
    if (own.is_artificial || !own.file.source || !own.line)
        return;
    if (!was_compiled &&
        (!own.file.is_own || is_only_called(reader, die) ||
         table_at(&reader->defined, table_key(own.file.source), own.line)->number++))
        return;
    struct definition definition = {declare(describe_origin(reader, die)),
                                    intern(die_string(die, AT_LINKAGE_NAME, &reader->reading)),
                                    was_compiled ? FATE_REMOVED : FATE_NO_CODE,
                                    .is_inline =
                                        die_number(die, AT_INLINE) >= DW_INL_declared_not_inlined};
    if (!*definition.symbol)
        definition.symbol = definition.declared.origin;
    if (*definition.declared.origin && *definition.declared.file)
        vec_push(&reader->job->found.definitions, definition);
}

static void read_subprogram(struct walk *walk, const struct die *die, struct scope *scope) {
    struct unit_reader *reader = walk->reader;
    const struct debug_request *request = walk->request;
    *scope = (struct scope){0};
    read_stretches(walk, die);
    if (!reader->spans.count) {
        if (request->wants_definitions)
            read_definition(reader, die);
        return;
    }
    struct declaration declared = declare(describe_origin(reader, die));
    if (request->typing && typing_wants(request->typing, &reader->spans))
        vec_push(&reader->job->sampled_functions, die->offset);
    vec_each (span, &reader->spans) {
        vec_push(&walk->found->subprograms, (struct subprogram){span->start, span->end, declared,
                                                                span == reader->spans.items});
        if (debug_request_wants(request, span->start, span->end))
            scope->origin = declared.origin;
    }
}

/* DW_AT_entry_pc, or else `start`. */
static uint64_t entry_of(const struct die *die, uint64_t start, struct reading *reading) {
    return die_has(die, AT_ENTRY_PC) && form_is_address(die->forms[AT_ENTRY_PC])
               ? die_address(die, AT_ENTRY_PC, reading)
               : start + die_number(die, AT_ENTRY_PC);
}

static void read_inlined(struct walk *walk, const struct die *die, struct scope *scope) {
    struct unit_reader *reader = walk->reader;
    struct inlined_stretch copy = {
        .depth = ++scope->inline_depth,
        .function = function_of(reader, die),
        .call_file = path_of(file_of(reader, die, AT_CALL_FILE)),
        .call_line = (uint32_t)die_number(die, AT_CALL_LINE),
        .call_column = (uint32_t)die_number(die, AT_CALL_COLUMN),
        .entry = entry_of(die, read_stretches(walk, die), &reader->reading),
    };
    const struct declaration *declared = &copy.function->declared;
    /* gcc splits a function, and may then inline the piece back. That is no call. */
    bool is_own_piece =
        declared->origin == scope->origin && (!copy.call_line || copy.call_line == declared->line);
    if (is_own_piece || !code_part_at(walk->request->code, copy.entry))
        copy.entry = 0;
    scope->origin = declared->origin;
    if (!reader->spans.count && copy.entry) /* all its code was optimized away */
        vec_push(&reader->spans, (struct address_span){copy.entry, copy.entry});
    vec_each (span, &reader->spans) {
        copy.address = span->start;
        copy.size = (uint32_t)(span->end - span->start);
        vec_push(&walk->found->inlined, copy);
        copy.entry = 0;
    }
}

/* dwz moves what units have in common, such as the DIEs of unused functions, to partial units. */
static void read_import(struct walk *walk, const struct die *die) {
    struct unit *unit = die_reference(die, AT_IMPORT, &walk->reader->reading).unit;
    if (unit && unit->type == DW_UT_partial && walk->request->wants_definitions)
        vec_push(&walk->reader->job->imports, unit);
}

static bool visit(void *context, const struct die *die, unsigned depth) {
    struct walk *walk = context;
    struct scope *scope = &walk->scopes[depth];
    *scope = scope[-1];
    if (!walk->spans_left)
        return reading_fail(&walk->reader->reading, "a unit has too many ranges for its size");
    switch (die->tag) {
    case DW_TAG_subprogram:
        read_subprogram(walk, die, scope);
        return true;
    case DW_TAG_inlined_subroutine:
        if (scope->origin)
            read_inlined(walk, die, scope);
        return scope->origin;
    case DW_TAG_imported_unit:
        read_import(walk, die);
        return false;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return !walk->reader->job->is_c;
    default:
        return true;
    }
}

void scopes_read(struct unit_reader *reader, struct unit *unit) {
    struct walk walk = {reader, reader->image->request, &reader->job->found,
                        (unit->end - unit->root) * SPANS_PER_BYTE + SPARE_SPANS};
    units_engine(reader, unit)->walk(unit, visit, &walk, &reader->reading);
    table_free(&reader->origins);
    table_free(&reader->defined);
}
