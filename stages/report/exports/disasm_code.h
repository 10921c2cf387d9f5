/* The code behind `disasm` and `annotate`: each instruction is disassembled and formatted once. */
#ifndef TRACEMILL_REPORT_EXPORTS_DISASM_CODE_H
#define TRACEMILL_REPORT_EXPORTS_DISASM_CODE_H

#include "pipeline/base/text.h"
#include "pipeline/cli/options.h"
#include "stages/report/model/catalog.h"
#include "stages/report/output/palette.h"

/* An image as one process had it loaded, read in one instruction set. */
struct placement {
    const char *identity;
    const struct image_subject *image; /* NULL if the input does not describe it */
    uint64_t bias;                     /* a run-time address, less the image's own */
    enum instruction_set set;
    struct table instructions; /* by run-time address */
};

/* A run of instructions with equal origins shares a heading. */
struct origin {
    const struct function_subject *function;
    const char *inlined, *file; /* each may be NULL */
    uint64_t line;
};

static inline bool origins_are_equal(const struct origin *left, const struct origin *right) {
    return left->function == right->function && left->line == right->line &&
           left->file == right->file && left->inlined == right->inlined;
}

struct instruction {
    struct instruction *next; /* in memory; NULL until the caller links it */
    struct origin origin;
    uint32_t size, line_size, heading_size;
    bool is_chosen;
    char text[]; /* its line, then the part of a heading that says where it is */
};

struct code {
    const struct options *options;
    const struct palette *palette;
    bool *matched; /* for each --function, whether it has chosen an instruction */
    struct catalog catalog;
    struct table placements;
    VEC(struct placement *) kernel_placements;
    size_t held_bytes;
    struct text draft, raw;
};

/* Borrows the merged profile, which must keep its images and code until code_close(). */
void code_open(struct code *code, const struct profile *profile);
/* Leaves the first three members, so that it can be opened again. */
void code_close(struct code *code);
/* Frees every placement and instruction. */
void code_forget(struct code *code);

/* Whether a --function matches the name. */
bool code_chooses(struct code *code, const char *name);
struct placement *code_placement(struct code *code, const struct flow_record *flow);
/* NULL where the input has no code. */
struct instruction *code_instruction(struct code *code, struct placement *placement,
                                     uint64_t address);
/* Appends " <main+0x10>" for a run-time address, if it has a name. */
void code_add_label(const struct code *code, const struct placement *placement, uint64_t address,
                    struct text *out);

#endif
