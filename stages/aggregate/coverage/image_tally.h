/* One image while it is being counted: what the steps of image_coverage.c read and fill in. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_IMAGE_TALLY_H
#define TRACEMILL_AGGREGATE_COVERAGE_IMAGE_TALLY_H

#include "pipeline/analysis/lookup.h"
#include "pipeline/analysis/spans.h"
#include "pipeline/image/a64.h"
#include "stages/aggregate/coverage/source_tally.h"

/* A function of the machine code, with the records that start inside it. */
struct routine {
    const struct function_record *function;
    uint64_t end;
    struct spans ran; /* borrowed */
    struct row_slice rows;
    struct inlined_slice inlined;
    struct branch_slice branches;
    struct edge_slice edges;
    struct coverage_record figures;
    struct function_tally *source; /* NULL without one */
    size_t first_line, end_line;   /* in `routine_lines` */
    size_t first_fork, end_fork;   /* in `forks` */
};

/* A conditional or indirect branch that has a line. */
struct fork {
    uint64_t address, column;
    struct line_tally *line;
    bool is_conditional;
    uint64_t taken, not_taken;
};

struct image_tally {
    struct derivation *derivation;
    const struct image_record *image;
    struct image_code code;
    struct spans ran;
    struct address_set traced;
    bool is_filtered; /* some of its code is not traced */
    struct source_tally sources;
    VEC(struct routine) routines;
    VEC(struct line_tally *) routine_lines;
    VEC(struct fork) forks;
    struct profile outcomes;            /* see outcome_keys.h */
    struct coverage_record by_scope[2]; /* out of scope, and in it */
};

static inline uint64_t routine_count_at(const struct routine *routine, uint64_t address) {
    return routine->ran.count ? spans_count_at(&routine->ran, address) : 0;
}

/* Whether an A64 word of the routine is at hand there. */
static inline bool routine_has_word(const struct routine *routine, uint64_t address) {
    const struct function_record *function = routine->function;
    return function->instruction_set == SET_A64 && address < routine->end &&
           (address - function->address) / A64_WIDTH < function->code.size / A64_WIDTH &&
           (address - function->address) % A64_WIDTH == 0;
}

static inline uint32_t routine_word(const struct routine *routine, uint64_t address) {
    return load_u32(routine->function->code.data + (address - routine->function->address));
}

static inline struct a64_instruction routine_instruction(const struct routine *routine,
                                                         uint64_t address) {
    uint32_t word = routine_word(routine, address);
    return a64_may_branch(word) ? a64_classify(word) : (struct a64_instruction){A64_STRAIGHT};
}

/* Whether the flow cannot go on to the next word. */
static inline bool ends_flow(struct a64_instruction instruction) {
    return (instruction.flow == A64_DIRECT || instruction.flow == A64_INDIRECT) &&
           !instruction.is_conditional && !instruction.is_call;
}

static inline struct branch_record routine_branch(const struct routine *routine, uint64_t address) {
    size_t rank = vec_rank(&routine->branches, address, address);
    return rank && routine->branches.items[rank - 1].address == address
               ? routine->branches.items[rank - 1]
               : (struct branch_record){.address = address};
}

#endif
