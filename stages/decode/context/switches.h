/* Which thread ran on each CPU when, by the recording's context switch records. */
#ifndef TRACEMILL_DECODE_CONTEXT_SWITCHES_H
#define TRACEMILL_DECODE_CONTEXT_SWITCHES_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"

struct switch_list {
    struct context_switch_record *items; /* in order of time */
    size_t count, capacity;
};

struct switches {
    struct table by_cpu; /* of struct switch_list */
};

void switches_add(struct switches *switches, const struct context_switch_record *record);
/* Call once, after the last record and before the first look-up. */
void switches_index(struct switches *switches);
/* NULL if there were none on that CPU. */
const struct switch_list *switches_on(const struct switches *switches, uint32_t cpu);
void switches_free(struct switches *switches);

#endif
