/* Cuts AUXTRACE buffers into fragments, by the AUX records that describe them. */
#ifndef TRACEMILL_EXTRACT_PERF_FRAGMENTS_H
#define TRACEMILL_EXTRACT_PERF_FRAGMENTS_H

#include "stages/extract/perf/history.h"

/* An AUXTRACE record with its payload. */
struct aux_buffer {
    uint64_t offset; /* in the endless stream of its CPU or thread */
    struct bytes data;
    uint32_t cpu, tid;
    enum event_source source;
    struct moment moment;
    bool is_claimed; /* in part, by an AUX record */
    /* Of the first `seen_to` bytes, those that no AUX record claims and that are not padding. */
    uint64_t seen_to, unclaimed;
};

/* An AUX record. */
struct aux_span {
    struct moment moment;
    uint64_t offset, size, flags;
    uint32_t cpu, tid, pmu_type;
    enum event_source source;
};

struct aux_records {
    VEC(struct aux_buffer) buffers;
    VEC(struct aux_span) spans;
    bool is_snapshot;
};

struct fragment {
    struct moment since, until;
    struct bytes data;
    uint32_t cpu, tid;
    enum fragment_format format;
    unsigned flags;
};

struct fragments {
    struct fragment *items;
    size_t count, capacity;
};

/* Gives the fragments in the order in which they ended, and adds what was lost to `problems`. */
struct fragments fragments_cut(struct aux_records *aux, struct profile *problems);

#endif
