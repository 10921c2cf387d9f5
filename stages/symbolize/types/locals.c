#include "stages/symbolize/types/locals.h"

#include "stages/symbolize/types/die_index.h"
#include "stages/symbolize/types/library.h"

/* Variables may share a location list, and so have more spans than their file has bytes. */
enum { MOST_SPANS = 1 << 19 };

static struct scope_spans read_spans(struct locals *locals, const struct die *die,
                                     struct scope_spans outer) {
    size_t first = locals->spans.count;
    if (first < MOST_SPANS)
        engine_read_spans(&fast_engine, die, &locals->spans, &locals->reader->reading);
    return locals->spans.count > first ? (struct scope_spans){first, locals->spans.count - first}
                                       : outer;
}

/* The scalar or pointer that fills that word of a variable, or NULL. */
static struct type *word_of(struct type *type, uint64_t piece) {
    return piece < type_size(type)
               ? fields_find(type, (struct reach){(int64_t)piece}, sizeof(uint64_t), false).leaf
               : NULL;
}

/* What that piece of a variable points to, if it is a pointer. An iterator is a structure. */
static struct type *target_of_piece(struct type *type, uint64_t piece) {
    struct type *node = library_node_of(type);
    if (node)
        return node;
    if (type->kind != TYPE_POINTER || piece)
        type = word_of(type, piece);
    return type && type->kind == TYPE_POINTER ? type_target(type) : NULL;
}

static void add_location(struct locals *locals, struct type *type, struct bytes expression,
                         struct scope_spans where, struct location frame_base) {
    struct cursor rest = cursor_over(expression);
    struct location at;
    for (uint64_t next_piece = 0; location_next(&rest, locals->unit, &at, &next_piece);) {
        bool is_in_frame = at.base == BASE_FRAME || at.base == STACK_POINTER;
        if (at.base == BASE_FRAME) {
            at.base = frame_base.base;
            at.offset += frame_base.offset;
        }
        struct claim claim = {where, type, at.offset - at.piece, at.base};
        if (at.is_value)
            claim = (struct claim){where, target_of_piece(type, at.piece), at.offset, at.base};
        else if (at.base == BASE_IMAGE)
            table_at(&locals->statics, at.offset, 0)->pointer = type;
        else if (next_piece) /* the rest of the variable is elsewhere */
            claim = (struct claim){
                where, next_piece - at.piece == sizeof(uint64_t) ? word_of(type, at.piece) : NULL,
                at.offset, at.base};
        if (!claim.type || at.base == BASE_UNKNOWN)
            continue;
        if (is_in_frame || (at.base == FRAME_POINTER && !at.is_value)) {
            claim.size = type_size(claim.type);
            vec_push(&locals->in_frame, claim);
        } else if (at.base < STACK_POINTER) {
            vec_push(&locals->in_registers, claim);
        }
    }
}

static void add_variable(struct locals *locals, const struct die *die, struct scope_spans scope,
                         struct location frame_base) {
    struct type *type = type_of(locals->reader, die);
    if (!type)
        return;
    struct type *target = type->kind == TYPE_POINTER ? type_target(type) : library_node_of(type);
    if (target && target->kind == TYPE_STRUCT)
        vec_push(&locals->anywhere, (struct claim){scope, target});
    if (!die_has(die, AT_LOCATION))
        return;
    if (form_is_block(die->forms[AT_LOCATION])) {
        add_location(locals, type, die_block(die, AT_LOCATION), scope, frame_base);
        return;
    }
    struct location_list list = location_list_of(die);
    struct address_span span;
    struct bytes expression;
    while (type->kind != TYPE_SCALAR && locals->spans.count < MOST_SPANS &&
           location_list_next(&list, &span, &expression)) {
        vec_push(&locals->spans, span);
        if (span.start < span.end)
            add_location(locals, type, expression, (struct scope_spans){locals->spans.count - 1, 1},
                         frame_base);
    }
}

/* GNU's forerunner of DW_TAG_call_site has other attributes. */
static void add_call(struct locals *locals, const struct die *die) {
    struct reading *reading = &locals->reader->reading;
    bool is_standard = die->tag == DW_TAG_call_site;
    uint64_t address = die_address(die, is_standard ? AT_CALL_RETURN_PC : AT_LOW_PC, reading);
    struct die_place callee =
        die_reference(die, is_standard ? AT_CALL_ORIGIN : AT_ABSTRACT_ORIGIN, reading);
    table_at(&locals->callees, address, 0)->pointer = callee.unit;
    table_at(&locals->callees, address, 1)->number = callee.offset;
}

void locals_read(struct locals *locals, struct type_reader *reader, const struct die *function) {
    *locals = (struct locals){reader, function->unit};
    struct location frame_base = location_of(function, AT_FRAME_BASE);
    struct scope_spans scopes[MAX_NESTING + 1];
    scopes[0] = locals->code = read_spans(locals, function, locals->code);
    struct die die;
    for (struct descent descent = fast_descend(function); fast_next(&descent, &die);) {
        struct scope_spans scope = scopes[descent.depth - 1];
        if (descent.depth < MAX_NESTING &&
            (die.tag == DW_TAG_lexical_block || die.tag == DW_TAG_inlined_subroutine)) {
            scopes[descent.depth] = read_spans(locals, &die, (struct scope_spans){0});
            continue;
        }
        if (descent.depth < MAX_NESTING && die.tag == DW_TAG_GNU_formal_parameter_pack) {
            scopes[descent.depth] = scope;
            continue;
        }
        if (die.tag == DW_TAG_variable || die.tag == DW_TAG_formal_parameter)
            add_variable(locals, &die, scope, frame_base);
        else if (die.tag == DW_TAG_call_site || die.tag == DW_TAG_GNU_call_site)
            add_call(locals, &die);
        fast_pass_children(&descent, &die);
    }
}

void locals_free(struct locals *locals) {
    vec_free(&locals->spans);
    vec_free(&locals->in_registers);
    vec_free(&locals->in_frame);
    vec_free(&locals->anywhere);
    table_free(&locals->callees);
    table_free(&locals->statics);
}

bool locals_spans_hold(const struct locals *locals, struct scope_spans where, uint64_t address) {
    for (size_t i = where.first; i < where.first + where.count; i++)
        if (address >= locals->spans.items[i].start && address < locals->spans.items[i].end)
            return true;
    return false;
}

struct type *locals_returned(const struct locals *locals, uint64_t return_address,
                             uint64_t target) {
    const struct table_entry *unit = table_find(&locals->callees, return_address, 0),
                             *offset = table_find(&locals->callees, return_address, 1);
    struct die_place callee = {0};
    if (unit && offset)
        callee = (struct die_place){unit->pointer, offset->number};
    if (!callee.unit && target)
        callee = index_find_function(locals->reader, locals->unit, target);
    struct die die;
    return reader_read_die(locals->reader, callee, &die) && die.tag == DW_TAG_subprogram
               ? type_of(locals->reader, &die)
               : NULL;
}

static struct type *read_global(struct type_reader *reader, struct unit *unit,
                                const struct data_object *symbol) {
    struct die die;
    return reader_read_die(reader, index_find_variable(reader, unit, symbol), &die)
               ? type_of(reader, &die)
               : NULL;
}

struct type *locals_global(const struct locals *locals, uint64_t address, uint64_t *start) {
    struct type_reader *reader = locals->reader;
    const struct data_object *symbol = data_object_at(reader->typing->objects, address);
    *start = symbol->address;
    if (!symbol->is_symbol)
        return NULL;
    const struct table_entry *known = table_find(&locals->statics, symbol->address, 0);
    if (!known)
        known = table_find(&reader->globals, table_key(locals->unit), symbol->address);
    if (known)
        return known->pointer;
    struct type *type = read_global(reader, locals->unit, symbol);
    return table_at(&reader->globals, table_key(locals->unit), symbol->address)->pointer = type;
}
