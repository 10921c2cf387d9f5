/* What a trace unit's registers say about its trace. */
#ifndef TRACEMILL_DECODE_ETM_PROTOCOL_UNIT_H
#define TRACEMILL_DECODE_ETM_PROTOCOL_UNIT_H

#include "pipeline/stream/record.h"

static inline bool unit_is_etm4_or_ete(const struct trace_unit_record *unit) {
    return unit->protocol == PROTOCOL_ETM4 || unit->protocol == PROTOCOL_ETE;
}

/* As 0x43 for ETMv4.3; ETE counts as version 5. */
static inline unsigned unit_version(const struct trace_unit_record *unit) {
    return unit->protocol == PROTOCOL_ETE ? 0x50 | (unit->devarch >> 16 & 15)
                                          : unit->idr1 >> 4 & 0xff;
}

static inline bool unit_speculates(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) && unit->idr8 != 0;
}

static inline bool unit_traces_waits(const struct trace_unit_record *unit) {
    return unit_version(unit) >= 0x43 && unit->idr2 >> 31 & 1;
}

static inline bool unit_has_timestamps(const struct trace_unit_record *unit) {
    return unit->config >> (unit_is_etm4_or_ete(unit) ? 11 : 28) & 1;
}

static inline bool unit_has_return_stack(const struct trace_unit_record *unit) {
    return unit->config >> 12 & 1;
}

static inline bool unit_has_thread_in_vmid(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) && unit->config & (1 << 7 | 1 << 15);
}

static inline bool unit_has_thread_in_context_id(const struct trace_unit_record *unit) {
    return !unit_has_thread_in_vmid(unit) &&
           unit->config & (unit_is_etm4_or_ete(unit) ? 1 << 6 : 3 << 14);
}

static inline bool unit_counts_cycles_without_commits(const struct trace_unit_record *unit) {
    return unit->idr0 >> 29 & 1;
}

static inline unsigned unit_vmid_size(const struct trace_unit_record *unit) {
    unsigned size = unit->idr2 >> 10 & 31;
    return size <= 4 ? size : 0;
}

static inline unsigned unit_context_id_size(const struct trace_unit_record *unit) {
    return (unit->idr2 >> 5 & 31) == 4 ? 4 : 0;
}

#endif
