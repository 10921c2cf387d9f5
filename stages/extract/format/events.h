/* The events of a recording, and the sample ID that ties each record to one of them. */
#ifndef TRACEMILL_EXTRACT_FORMAT_EVENTS_H
#define TRACEMILL_EXTRACT_FORMAT_EVENTS_H

#include "pipeline/base/bytes.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/values.h"

struct perf_event {
    const char *name;
    uint32_t type;
    uint64_t config, config1, config2, config3, config4;
    uint64_t period, sample_type, read_format, branch_sample_type, user_registers;
    uint32_t stack_size;
    uint16_t longest_chain; /* 0 for the kernel's own limit */
    bool is_frequency, has_sample_id, is_inherited;
    bool has_own_clock; /* its times are those of `clock_id`, and not of perf's clock */
    uint32_t clock_id;
    bool is_monotonic;   /* that is CLOCK_MONOTONIC */
    bool has_aux_action; /* it starts paused, or pauses or resumes the trace */
};

struct perf_events {
    VEC(struct perf_event) all;
    struct table index_by_id;
};

/* Who wrote a record, and when. What the record lacks is NO_ID, or 0 for the time. */
struct sample_id {
    const struct perf_event *event;
    uint32_t pid, tid, cpu;
    uint64_t time;
    size_t size; /* at the end of the record */
};

/* `attr` may be shorter or longer than the structure that this version knows. */
void perf_events_add(struct perf_events *events, struct bytes attr, struct bytes ids);
/* Falls back on the first event, as records that perf made up have no ID. NULL if there is none. */
struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id);
struct sample_id perf_events_read_id(const struct perf_events *events, struct bytes body);
/* The event of a sample record. NULL if there is none. */
const struct perf_event *perf_events_of_sample(const struct perf_events *events, struct bytes body);
/* The recorded name, or one made from the type and config. */
const char *perf_event_name(const struct perf_event *event);
bool perf_event_is_dummy(const struct perf_event *event);
bool perf_event_is_tracepoint(const struct perf_event *event);
/* Whether its period is in nanoseconds. */
bool perf_event_is_clock(const struct perf_event *event);
bool perf_event_counts_switches(const struct perf_event *event);
/* Whether it holds the waits that `perf record --off-cpu` timed. */
bool perf_event_is_off_cpu(const struct perf_event *event);
/* Whether it has a sample for every branch, as `perf inject --itrace=b` makes from trace. */
bool perf_event_lists_branches(const struct perf_event *event);
/* The type of the PMU that a generic hardware event is bound to; 0 if it runs on any core. */
uint32_t perf_event_core_pmu(const struct perf_event *event);
void perf_events_free(struct perf_events *events);

#endif
