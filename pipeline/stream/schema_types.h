/* The records of data types. They are numbered from 160 to 179. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_TYPES_H
#define TRACEMILL_STREAM_SCHEMA_TYPES_H

/* Why an access has no type. They are stored, so add new ones only at the end. */
enum unnamed_reason {
    UNNAMED_NOT, /* it has one */
    UNNAMED_NO_DWARF,
    UNNAMED_NO_VARIABLE,
    UNNAMED_UNTYPED,
    UNNAMED_PATHS_DIFFER,
    UNNAMED_OUTSIDE,
    UNNAMED_INDEX,
    UNNAMED_INCOMPLETE,
    UNNAMED_STACK,
    UNNAMED_CONSTANT,
    UNNAMED_INSTRUCTION,
    UNNAMED_ATOMIC,
    UNNAMED_REASONS
};

/* clang-format off */

/* What one sampled load or store touches. Its place in `type` is one of `choices`, which lie
 * `stride` apart from `offset` on. Where there are several, `element` is the outermost type in which
 * the place is always the same. */
#define FIELDS_data_access(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, type, STRING, KEY) /* empty if it has no name */ \
    F(T, layout, HEX, KEY) /* 0 for a scalar or a pointer */ \
    F(T, field, STRING, KEY) /* "queue.next", "child[]", or "left|right" for either */ \
    F(T, offset, NUMBER, KEY) \
    F(T, stride, NUMBER, KEY) \
    F(T, choices, NUMBER, KEY) \
    F(T, size, NUMBER, KEY) /* of the access */ \
    F(T, element, STRING, KEY) \
    F(T, element_field, STRING, KEY) \
    F(T, element_offset, NUMBER, KEY) \
    F(T, reason, NUMBER, KEY) /* enum unnamed_reason */ \
    F(T, is_in_frame, NUMBER, KEY) /* of the function itself */ \
    F(T, helper, HEX, KEY) /* the helper for atomics that it lies in, or that it is a call to */

/* A structure, class or union. `layout` is a hash of its name and members. */
#define FIELDS_data_type(F, T) \
    F(T, layout, HEX, KEY) \
    F(T, name, STRING, MAX) \
    F(T, keyword, STRING, MAX) \
    F(T, size, NUMBER, MAX)

/* The members of a type in order, each followed by its own unless it is an array. */
#define FIELDS_data_member(F, T) \
    F(T, layout, HEX, KEY) \
    F(T, number, NUMBER, KEY) \
    F(T, depth, NUMBER, MAX) /* from 0 */ \
    F(T, path, STRING, MAX) /* empty for a base class, and for a member without a name */ \
    F(T, type, STRING, MAX) \
    F(T, offset, NUMBER, MAX) /* from the start of the whole */ \
    F(T, size, NUMBER, MAX) \
    F(T, first_bit, NUMBER, MAX) \
    F(T, bits, NUMBER, MAX) /* 0 unless it is a bit field */ \
    F(T, is_array, NUMBER, MAX) \
    F(T, is_base, NUMBER, MAX)

/* The samples of one instruction on one field. An instruction's add up to its SPE_INSTRUCTION. */
#define FIELDS_data_use(F, T) \
    F(T, type, STRING, KEY) /* empty if they have no name */ \
    F(T, field, STRING, KEY) \
    F(T, layout, HEX, KEY) \
    F(T, offset, NUMBER, KEY) /* the lowest that it may be */ \
    F(T, size, NUMBER, KEY) /* from there to the end of the last that it may be */ \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, reason, NUMBER, KEY) /* enum unnamed_reason */ \
    F(T, is_lent, NUMBER, KEY) /* other samples at their data addresses named them */ \
    SPE_FIGURES(F, T)

/* The DW_AT_producer of a unit that was read. */
#define FIELDS_compiler(F, T) \
    F(T, image, STRING, KEY) \
    F(T, producer, STRING, KEY)

#define DATA_TYPE_RECORD_TYPES(R) \
    R(data_access, DATA_ACCESS, 160, FACT) \
    R(data_type, DATA_TYPE, 161, FACT) \
    R(data_member, DATA_MEMBER, 162, FACT) \
    R(data_use, DATA_USE, 163, DERIVED) \
    R(compiler, COMPILER, 164, FACT)

/* clang-format on */

#endif
