/* All that one recording's fragments are decoded against. It does not change while workers run. */
#ifndef TRACEMILL_DECODE_CONTEXT_DECODE_CONTEXT_H
#define TRACEMILL_DECODE_CONTEXT_DECODE_CONTEXT_H

#include "stages/decode/context/switches.h"
#include "stages/decode/context/tasks.h"

struct decode_context {
    const struct options *options;
    struct modules modules;
    struct tasks tasks;
    struct clock_record clock;
    VEC(struct trace_unit_record) units;
    struct table units_by_cpu, units_by_id;
    VEC(struct spe_unit_record) spe_units;
    struct switches switches;
    struct recording_record recording;
    VEC(struct event_record) events; /* by their index */
};

void decode_context_init(struct decode_context *context, const struct options *options,
                         const char *origin);
void decode_context_free(struct decode_context *context);
/* False for a record that adds nothing to it. */
bool decode_context_add(struct decode_context *context, const struct record *record);
/* Call once, after the last record and before the first look-up. */
void decode_context_index(struct decode_context *context);

/* The unit that wrote a raw fragment, or the frames of one ID in a framed one. NULL if unknown. */
const struct trace_unit_record *decode_context_unit_of(const struct decode_context *context,
                                                       const struct fragment_record *fragment,
                                                       unsigned trace_id);
/* 0 if the recording has no clock. */
uint64_t decode_context_nanoseconds(const struct decode_context *context, uint64_t ticks);

/* What a process, or else the kernel, had mapped at `address` just after `place`; or NULL. */
const struct mapping *decode_context_mapping_at(const struct decode_context *context,
                                                const struct space *space, uint64_t address,
                                                uint64_t place);

/* Whether --pid, --tid and --comm choose the thread. */
bool decode_context_chooses(const struct decode_context *context, const struct thread *thread);

#endif
