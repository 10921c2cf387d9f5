/* The header of an Arm SPE recording: its PMUs, and the core type of each CPU. */
#ifndef TRACEMILL_EXTRACT_PERF_SPE_HEADER_H
#define TRACEMILL_EXTRACT_PERF_SPE_HEADER_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "pipeline/stream/writer.h"

struct spe_header {
    bool is_present, is_on_other_clock;
    struct table pmu_types;
    VEC(struct spe_unit_record) units;
};

/* `words` is the body of AUXTRACE_INFO after its kind. */
void spe_header_read(struct spe_header *header, struct cursor words);
bool spe_header_has_pmu(const struct spe_header *header, uint32_t type);
/* `cpu_id` is the recording's, for a header too old to name the cores. It may be NULL. */
void spe_header_write(const struct spe_header *header, const char *cpu_id, struct writer *out);
void spe_header_free(struct spe_header *header);

/* A buffer does not name its event, so in a file that also has trace its first packet must tell. */
bool spe_starts(struct bytes buffer);

#endif
