/* Which thread ran on each CPU when, by the recording's context switch records. */
#ifndef TRACEMILL_DECODE_CONTEXT_SWITCHES_H
#define TRACEMILL_DECODE_CONTEXT_SWITCHES_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/record.h"

#include <stdatomic.h>

struct switch_list {
    struct context_switch_record *items; /* in order of time */
    size_t count, capacity;
};

struct switches {
    struct table by_cpu;                  /* of struct switch_list */
    struct table first_times, last_times; /* of the records, by CPU and thread */
    atomic_uint doubts;                   /* owners.c sets these bits while workers run */
};

void switches_add(struct switches *switches, const struct context_switch_record *record);
/* Call once, after the last record and before the first look-up. */
void switches_index(struct switches *switches);
/* NULL if there were none on that CPU. */
const struct switch_list *switches_on(const struct switches *switches, uint32_t cpu);
/* Whether the thread's records on that CPU leave room for it to have run between the two times. */
bool switches_allow(const struct switches *switches, uint32_t cpu, uint32_t tid, uint64_t since,
                    uint64_t until);
void switches_free(struct switches *switches);

#endif
