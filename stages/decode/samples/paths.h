/* The tree of call paths, and what each event saw at their ends. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_SAMPLES_PATHS_H
#define TRACEMILL_DECODE_SAMPLES_PATHS_H

#include "pipeline/analysis/problems.h"
#include "stages/decode/context/modules.h"

/* Why frames are missing from a path. */
struct cut {
    const char *name;         /* as a frame */
    enum problem_cause cause; /* CAUSE_NONE if it is no problem */
    const char *message, *remedy;
    const char *subject; /* keeps it apart from another cut of that cause; may be NULL */
};

/* What a frame is, on whichever path. */
struct step {
    enum frame_kind kind;
    const char *name; /* of a thread or a mark */
    struct location location;
    const struct cut *cut;
};

struct path_node {
    uint32_t parent, step;
    bool repeats; /* for traced calls: it adds no function to those on its path */
};

struct path_sums {
    const char *event;
    uint32_t node;
    uint64_t samples, period, calls;
    const char *part;
};

/* Steps and nodes are numbered from 1, so that 0 is none. */
struct paths {
    VEC(struct step) steps;
    VEC(struct path_node) nodes;
    VEC(struct path_sums) sums;
    struct table step_numbers, node_numbers, sum_numbers;
};

/* `name` is interned. */
uint32_t paths_named_step(struct paths *paths, enum frame_kind kind, const char *name);
uint32_t paths_cut_step(struct paths *paths, const struct cut *cut);
/* Where the location is not known, `bare_address` stands for its address. */
uint32_t paths_code_step(struct paths *paths, struct location location, uint64_t bare_address);
/* For code of a file at hand, in which nothing tells one function from the next. */
uint32_t paths_unbounded_step(struct paths *paths, struct location location);
uint32_t paths_child(struct paths *paths, uint32_t parent, uint32_t step);
/* The index in `sums`. `event` is interned. */
uint32_t paths_sums_of(struct paths *paths, const char *event, uint32_t node);
/* The same, for a `part` of the event unless that is empty. */
uint32_t paths_sums_of_part(struct paths *paths, const char *event, const char *part,
                            uint32_t node);

static inline const struct step *paths_step(const struct paths *paths, uint32_t step) {
    return &paths->steps.items[step - 1];
}

/* The step as a frame record has it, which for code has the later stages name it. */
struct frame_record paths_describe(const struct paths *paths, uint32_t step,
                                   struct modules *modules, struct profile *out);
/* Adds the frame and path records. */
void paths_publish(const struct paths *paths, struct modules *modules, struct profile *out);
void paths_free(struct paths *paths);

#endif
