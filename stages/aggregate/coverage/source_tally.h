/* The source files, lines and functions of one image, while its code is being counted. Lines are
 * numbered as in the text that the image was built from. */
#ifndef TRACEMILL_AGGREGATE_COVERAGE_SOURCE_TALLY_H
#define TRACEMILL_AGGREGATE_COVERAGE_SOURCE_TALLY_H

#include "stages/aggregate/coverage/derivation.h"

/* What the line table says of a line, besides the count of its statements. */
struct line_evidence {
    bool has_statement, has_code; /* that was traced */
    bool has_untraced, is_removed;
    bool missed_effect;       /* a store, call or branch of it never ran */
    enum unsure_reason doubt; /* something of it ran that proves nothing */
    uint64_t effect_count;    /* of its stores, calls and branches, which are never hoisted */
    uint64_t plain_count;     /* of its other instructions that are in their place */
};

struct outcome_sums {
    uint32_t hit, total, unsure;
};

struct line_tally {
    struct line_record line;
    struct file_tally *file;
    struct line_evidence evidence;
    struct outcome_sums outcomes;
    bool in_scope;
    bool is_excluded, has_branches_excluded; /* by a comment */
    bool is_held;                            /* the statements decide it, and not the line table */
    bool takes_machine_branches;
    const void *listed_in; /* spares listing it twice for one function */
};

struct function_tally {
    struct source_function_record record;
    bool has_entry;    /* some copy says where it is entered */
    bool is_compiled;  /* it has code, or had until it was linked */
    bool has_namesake; /* a definition whose code is counted where it is */
    uint64_t end;      /* after its last line, if the statements have told */
};

struct numbered_line {
    uint64_t number;
    struct line_tally *line;
};

struct numbered_function {
    uint64_t line;
    struct function_tally *function;
};

struct file_tally {
    const char *path;
    bool in_scope;
    struct own_text text;
    const struct file_exclusions *comments;
    VEC(struct numbered_line) lines;
    VEC(struct numbered_function) functions;
};

enum witness_kind { WITNESS_STATEMENT, WITNESS_CODE };

/* These runs ran the line, if this kind of evidence decides it. */
struct witness {
    struct line_tally *line;
    struct bytes runs; /* borrowed */
    enum witness_kind kind;
};

struct source_tally {
    struct derivation *derivation;
    const struct image_record *image;
    struct table lines, functions, files_by_path;
    VEC(struct file_tally *) files;
    VEC(struct line_tally *) blocks; /* hold the lines */
    VEC(struct witness) witnesses;
};

/* These three add what is not there. The results stay where they are until source_tally_free(). */
struct file_tally *source_tally_file(struct source_tally *tally, const char *path);
struct line_tally *source_tally_line(struct source_tally *tally, const char *path, uint64_t number);
struct function_tally *source_tally_function(struct source_tally *tally, const char *path,
                                             const char *origin, const char *name, uint64_t line);

struct line_tally *source_tally_find_line(const struct source_tally *tally, const char *path,
                                          uint64_t number);
/* Whether a function declared there counts in the headline figures. */
bool source_tally_counts(struct source_tally *tally, const char *file, uint64_t line);
/* These say which of several runs hit a line, an outcome and a function. A witness waits until the
 * line is decided. */
void source_tally_witness(struct source_tally *tally, struct line_tally *line, uint64_t address,
                          enum witness_kind kind);
void source_tally_hit_line(const struct source_tally *tally, const struct line_tally *line,
                           struct bytes runs);
void source_tally_hit_outcome(struct source_tally *tally, const struct outcome_record *outcome,
                              struct bytes runs);
void source_tally_hit_function(struct source_tally *tally,
                               const struct source_function_record *function, struct bytes runs);
/* Puts each file's functions in order of line. */
void source_tally_sort_functions(struct source_tally *tally);
/* From the line of the last function that starts by line `number`, to that of the next. */
struct address_span source_tally_function_lines(const struct file_tally *file, uint64_t number);
void source_tally_free(struct source_tally *tally);

#endif
