/* DWARF's types, without their typedefs and qualifiers. Each part is read when it is first needed.
 */
#ifndef TRACEMILL_SYMBOLIZE_TYPES_TYPE_H
#define TRACEMILL_SYMBOLIZE_TYPES_TYPE_H

#include "stages/symbolize/types/reader.h"

/* Damaged DWARF may have a type that holds itself. */
enum { DEEPEST_TYPE = 32 };

enum type_kind { TYPE_SCALAR, TYPE_POINTER, TYPE_ARRAY, TYPE_STRUCT, TYPE_FUNCTION };

struct member {
    const char *name; /* NULL for a base class, and where it has none */
    struct type *type;
    uint64_t offset, size;
    uint64_t first_bit, bits; /* of a bit field */
    bool is_base;
};

struct members {
    struct member *items;
    size_t count, capacity;
};

/* NULL stands for void, and for a type that cannot be read. Only `kind` and `tag` are for all to
 * read. */
struct type {
    enum type_kind kind; /* TYPE_STRUCT also for classes and unions */
    uint32_t tag;
    struct type_reader *reader;
    struct die_place place, declared, target_place;
    const char *name, *full_name;
    uint64_t size, count;
    struct type *target;
    struct members members;
    bool is_sized, has_members;
    uint64_t layout; /* for layouts.c */
};

/* The type of a variable or a member, or the one that a function returns. */
struct type *type_of(struct type_reader *reader, const struct die *die);
struct type *type_at(struct type_reader *reader, struct die_place place);
/* A structure without a name takes this one, which must last. Any other type stays as it is. */
struct type *type_or_named(struct type *type, const char *name, struct die_place declared);
void types_free(struct type_reader *reader);

/* What a pointer points to, an array holds, or a function returns. */
struct type *type_target(struct type *type);
/* 0 for a structure that is only declared, and for an array without a bound. */
uint64_t type_size(struct type *type);
const struct members *type_members(struct type *type);
/* With its namespaces, and without `struct`. It is interned. */
const char *type_name(struct type *type);
/* Each unit describes a type again, so this goes by names and sizes. */
bool type_equals(struct type *left, struct type *right);

#endif
