/* The trace units of a CoreSight recording: their registers, trace IDs and sinks. */
#ifndef TRACEMILL_EXTRACT_PERF_CORESIGHT_H
#define TRACEMILL_EXTRACT_PERF_CORESIGHT_H

#include "pipeline/stream/profile.h"
#include "stages/extract/format/events.h"

struct coresight {
    bool is_present, is_snapshot;
    uint32_t pmu_type;
    VEC(struct trace_unit_record) units;
    struct table hardware_id_by_cpu;
    uint64_t changed_ids;
    const char *unreadable; /* why the header could not be read to its end, or NULL */
};

/* `words` is the body of AUXTRACE_INFO after its kind. */
void coresight_read_header(struct coresight *coresight, struct cursor words);
void coresight_add_hardware_id(struct coresight *coresight, uint32_t cpu, uint64_t word);
void coresight_write(const struct coresight *coresight, struct writer *out,
                     struct profile *problems);
/* Whether the event asks for a configuration such as strobing, which traces in short windows. */
bool coresight_is_strobed(const struct perf_event *event);
void coresight_free(struct coresight *coresight);

#endif
