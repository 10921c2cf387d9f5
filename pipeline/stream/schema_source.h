/* The records of what the source holds, whether or not it left code. They are numbered from 100 to
 * 119. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_SOURCE_H
#define TRACEMILL_STREAM_SCHEMA_SOURCE_H

/* These values are stored, so add new ones only at the end. */

enum producer { PRODUCER_UNKNOWN, PRODUCER_GCC, PRODUCER_LLVM, PRODUCER_OTHER };

enum definition_fate {
    FATE_NO_CODE, /* only its DIE is left: it was unused, or inlined everywhere */
    FATE_REMOVED, /* it was compiled, and the linker left it out */
    FATE_FOLDED,  /* the function at `address` serves for it too */
};

enum unsure_reason {
    SURE,
    UNSURE_NO_CODE, /* the compiler left it no code of its own */
    UNSURE_SELECT,  /* its condition became a conditional select or compare */
    UNSURE_MERGED,  /* it shares its code with other statements */
    UNSURE_FOLDED,  /* its function shares its code with others */
};

enum outcome_kind {
    OUTCOME_TRUE,
    OUTCOME_FALSE,
    OUTCOME_CASE,
    OUTCOME_DEFAULT,
    OUTCOME_OTHER, /* of a branch that only the machine code shows */
};

/* Figures that were made under different rules cannot be compared. */
enum coverage_rules { RULES_OF_ROWS, RULES_OF_STATEMENTS };

/* clang-format off */

/* A function of the source that has no code of its own in the image. */
#define FIELDS_definition(F, T) \
    F(T, image, STRING, KEY) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, origin, STRING, KEY) \
    F(T, name, STRING, MIN) \
    F(T, fate, NUMBER, MAX) /* enum definition_fate */ \
    F(T, address, HEX, MAX)

/* A line of code that the linker left out. */
#define FIELDS_removed_line(F, T) \
    F(T, image, STRING, KEY) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY)

/* A place to which the jump table of the indirect branch at `address` leads. */
#define FIELDS_jump_target(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, target, HEX, KEY)

/* One way out of a decision of the source, with all its machine copies joined. */
#define FIELDS_outcome(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, decision, NUMBER, KEY) /* tells those of one line apart, in the order of the text */ \
    F(T, way, NUMBER, KEY) /* from 0 in each decision */ \
    F(T, kind, NUMBER, MIN) /* enum outcome_kind */ \
    F(T, target_line, NUMBER, MAX) /* in the same file; 0 if unknown */ \
    F(T, count, NUMBER, SUM) \
    F(T, unsure, NUMBER, MAX) /* enum unsure_reason; then it is in no total */

#define SOURCE_RECORD_TYPES(R) \
    R(definition, DEFINITION, 100, FACT) \
    R(removed_line, REMOVED_LINE, 101, FACT) \
    R(jump_target, JUMP_TARGET, 102, FACT) \
    R(outcome, OUTCOME, 103, DERIVED)

/* clang-format on */

#endif
