#include "stages/symbolize/types/type.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/symbolize/types/die_index.h"

#include <inttypes.h>

/* No sum or product of two offsets overflows. */
#define LARGEST_TYPE (1ULL << 31)

static struct type *keep(struct type_reader *reader, struct type type) {
    vec_push(&reader->owned, memory_copy(&type, sizeof type));
    return *vec_last(&reader->owned);
}

static struct type *make(struct type_reader *reader, enum type_kind kind, const struct die *die) {
    struct die named = *die;
    struct type type = {kind,
                        die->tag,
                        reader,
                        {die->unit, die->offset},
                        .target_place = die_reference(die, AT_TYPE, &reader->reading),
                        .size = min_u64(die_number(die, AT_BYTE_SIZE), LARGEST_TYPE)};
    if (!reader_read_die(reader, die_reference(die, AT_SPECIFICATION, &reader->reading), &named))
        named = *die;
    type.name = die_string(&named, AT_NAME, &reader->reading);
    type.declared = (struct die_place){named.unit, named.offset};
    if (kind == TYPE_POINTER)
        type.size = die->unit->address_size;
    type.is_sized = kind != TYPE_ARRAY && (kind != TYPE_STRUCT || !die_has(die, AT_DECLARATION));
    return keep(reader, type);
}

static struct type *read_type(struct type_reader *reader, struct die_place place, unsigned depth) {
    const struct table_entry *known =
        table_find(&reader->types, table_key(place.unit), place.offset);
    struct die die;
    if (known || depth > DEEPEST_TYPE || !reader_read_die(reader, place, &die))
        return known ? known->pointer : NULL;
    if (die_has(&die, AT_SIGNATURE))
        return read_type(reader, die_reference(&die, AT_SIGNATURE, &reader->reading), depth + 1);
    struct type *type = NULL;
    switch (die.tag) {
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        type = read_type(reader, die_reference(&die, AT_TYPE, &reader->reading), depth + 1);
        type = type_or_named(type, die_string(&die, AT_NAME, &reader->reading), place);
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type = make(reader, TYPE_POINTER, &die);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        type = make(reader, TYPE_STRUCT, &die);
        break;
    case DW_TAG_array_type:
        type = make(reader, TYPE_ARRAY, &die);
        break;
    case DW_TAG_subroutine_type:
        type = make(reader, TYPE_FUNCTION, &die);
        break;
    default:
        type = make(reader, TYPE_SCALAR, &die);
    }
    return table_at(&reader->types, table_key(place.unit), place.offset)->pointer = type;
}

struct type *type_at(struct type_reader *reader, struct die_place place) {
    return read_type(reader, place, 0);
}

struct type *type_of(struct type_reader *reader, const struct die *die) {
    if (die_has(die, AT_TYPE))
        return type_at(reader, die_reference(die, AT_TYPE, &reader->reading));
    struct die origin = *die;
    return reader_seek(reader, &origin, AT_TYPE)
               ? type_at(reader, die_reference(&origin, AT_TYPE, &reader->reading))
               : NULL;
}

struct type *type_or_named(struct type *type, const char *name, struct die_place declared) {
    if (!type || type->kind != TYPE_STRUCT || type->name || !name)
        return type;
    struct type_reader *reader = type->reader;
    struct table_entry *alias = table_at(&reader->types, table_key(type), table_key(name));
    if (!alias->pointer)
        alias->pointer =
            keep(reader, (struct type){TYPE_STRUCT, type->tag, reader, type->place, declared,
                                       .name = name, .size = type->size, .is_sized = true});
    return alias->pointer;
}

void types_free(struct type_reader *reader) {
    vec_each (type, &reader->owned) {
        vec_free(&(*type)->members);
        free(*type);
    }
    vec_free(&reader->owned);
    table_free(&reader->types);
}

struct type *type_target(struct type *type) {
    if (!type->target && type->target_place.unit)
        type->target = type_at(type->reader, type->target_place);
    return type->target;
}

/* Over all its dimensions. */
static uint64_t count_elements(const struct die *array) {
    uint64_t count = 1;
    struct die die;
    for (struct descent descent = fast_descend(array); fast_next(&descent, &die);) {
        enum attribute bound = die_has(&die, AT_COUNT) ? AT_COUNT : AT_UPPER_BOUND;
        unsigned form = die_has(&die, bound) ? die.forms[bound] : DW_FORM_block;
        bool is_constant =
            !form_is_block(form) && (form < DW_FORM_ref_addr || form > DW_FORM_ref_udata);
        uint64_t extent = is_constant ? die.values[bound].number + (bound == AT_UPPER_BOUND) : 0;
        count = min_u64(count * min_u64(extent, LARGEST_TYPE), LARGEST_TYPE);
    }
    return count;
}

static uint64_t size_of(struct type *type, unsigned depth) {
    if (!type || type->is_sized || depth > DEEPEST_TYPE)
        return type ? type->size : 0;
    struct type_reader *reader = type->reader;
    struct die die;
    type->is_sized = true;
    if (type->kind == TYPE_ARRAY && reader_read_die(reader, type->place, &die)) {
        type->count = count_elements(&die);
        type->size = type->count * size_of(type_target(type), depth + 1);
    } else if (type->name &&
               reader_read_die(reader, index_find_definition(reader, type->declared, type->name),
                               &die)) {
        type->place = (struct die_place){die.unit, die.offset};
        type->tag = die.tag;
        type->size = die_number(&die, AT_BYTE_SIZE);
    }
    return type->size = min_u64(type->size, LARGEST_TYPE);
}

uint64_t type_size(struct type *type) {
    return size_of(type, 0);
}

/* False for a virtual base class, whose place only the running program knows. */
static bool read_offset(const struct die *die, uint64_t *offset) {
    struct cursor expression = cursor_over(die_block(die, AT_DATA_MEMBER_LOCATION));
    *offset = die_number(die, AT_DATA_MEMBER_LOCATION);
    if (expression.left && cursor_u8(&expression) != DW_OP_plus_uconst)
        return false;
    *offset += expression.left ? cursor_varint(&expression) : 0;
    return *offset < LARGEST_TYPE;
}

static void add_member(struct type *type, const struct die *die) {
    struct type_reader *reader = type->reader;
    struct member member = {.type = type_of(reader, die),
                            .is_base = die->tag == DW_TAG_inheritance};
    if (!member.type || !read_offset(die, &member.offset))
        return;
    member.name = die->tag == DW_TAG_member ? die_string(die, AT_NAME, &reader->reading) : NULL;
    member.size = type_size(member.type);
    member.bits = min_u64(die_number(die, AT_BIT_SIZE), LARGEST_TYPE);
    if (member.bits) {
        uint64_t first = member.offset * 8 + die_number(die, AT_DATA_BIT_OFFSET);
        if (die_has(die, AT_BIT_OFFSET)) /* before DWARF 4: from the top of its unit of storage */
            first += member.size * 8 - die_number(die, AT_BIT_OFFSET) - member.bits;
        member.offset = first / 8 % LARGEST_TYPE;
        member.first_bit = first % 8;
        member.size = (member.first_bit + member.bits + 7) / 8;
    }
    vec_push(&type->members, member);
}

const struct members *type_members(struct type *type) {
    struct die die;
    if (type->kind != TYPE_STRUCT || type->has_members)
        return &type->members;
    type->has_members = true;
    type_size(type);
    if (!reader_read_die(type->reader, type->place, &die))
        return &type->members;
    /* libstdc++'s nodes keep their value in these, as an array of bytes. */
    bool is_room = type->name && (string_starts_with(type->name, "__aligned_membuf<") ||
                                  string_starts_with(type->name, "__aligned_buffer<"));
    for (struct descent descent = fast_descend(&die); fast_next(&descent, &die);) {
        if (is_room ? die.tag == DW_TAG_template_type_parameter
                    : (die.tag == DW_TAG_member && !die_has(&die, AT_DECLARATION)) ||
                          die.tag == DW_TAG_inheritance)
            add_member(type, &die);
        fast_pass_children(&descent, &die);
    }
    return &type->members;
}

static const char *name_of(struct type *type, unsigned depth) {
    if (!type || depth > DEEPEST_TYPE)
        return intern("void");
    if (type->full_name)
        return type->full_name;
    const char *name = type->name ? type->name : "(anonymous)";
    if (type->kind == TYPE_POINTER) {
        name = name_of(type_target(type), depth + 1);
        name = intern_format("%s%s%s", name, string_ends_with(name, "*") ? "" : " ",
                             type->tag == DW_TAG_pointer_type ? "*" : "&");
    } else if (type->kind == TYPE_ARRAY) {
        name = name_of(type_target(type), depth + 1);
        name = type_size(type) ? intern_format("%s[%" PRIu64 "]", name, type->count)
                               : intern_format("%s[]", name);
    } else if (type->kind == TYPE_FUNCTION) {
        name = "function";
    } else if (type->tag == DW_TAG_enumeration_type) {
        name = intern_format("enum %s", name);
    } else if (type->kind == TYPE_STRUCT && type->name && type->declared.unit) {
        name = index_qualify(type->reader, type->declared, name);
    }
    return type->full_name = intern(name);
}

const char *type_name(struct type *type) {
    return name_of(type, 0);
}

bool type_equals(struct type *left, struct type *right) {
    for (unsigned depth = 0; left != right; depth++) {
        if (!left || !right || left->kind != right->kind || depth > DEEPEST_TYPE)
            return false;
        if (left->kind == TYPE_SCALAR || left->kind == TYPE_STRUCT)
            return left->name && right->name && string_equals(left->name, right->name) &&
                   (left->size == right->size || !left->size || !right->size);
        left = type_target(left);
        right = type_target(right);
    }
    return true;
}
