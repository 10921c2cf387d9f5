#include "stages/extract/perf/coresight.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

#include <inttypes.h>

#define MAGIC_ETM3 0x3030303030303030ULL
#define MAGIC_ETM4 0x4040404040404040ULL
#define MAGIC_ETE 0x5050505050505050ULL

enum { NEWEST_HEADER_VERSION = 2 };
/* Version 0 of the header does not say how many parameters a unit has. */
enum { V0_ETM3_PARAMETERS = 4, V0_ETM4_PARAMETERS = 7 };

enum {
    TRACE_ID_MASK = 0x7f,     /* of TRCTRACEIDR and ETMTRACEIDR */
    ETMIDR_MAJOR_PFT = 0x300, /* the major version, in bits 11:8, of a PTM */
    TS_SOURCE_VIRTUAL = 1,    /* TRFCR_ELx.TS: the counter that perf's clock follows */
};

/* The word of a PERF_RECORD_AUX_OUTPUT_HW_ID. Minor version 1 adds the sink. */
enum { HW_ID_SINK_SHIFT = 8, HW_ID_MINOR_VERSION_SHIFT = 56, HW_ID_MAJOR_VERSION_SHIFT = 60 };
/* The high half of cs_etm's config2 names a CoreSight configuration. */
enum { CONFIG2_CONFIGID_SHIFT = 32 };

/* Parameters that an older perf did not write read as zero. */
static struct trace_unit_record read_unit(uint64_t magic, uint64_t cpu, struct cursor parameters) {
    struct trace_unit_record unit = {.cpu = cpu, .config = cursor_u64(&parameters)};
    unit.trace_id = cursor_u64(&parameters) & TRACE_ID_MASK;
    if (magic == MAGIC_ETM3) {
        unit.ccer = cursor_u64(&parameters);
        unit.idr0 = cursor_u64(&parameters);
        unit.protocol =
            (unit.idr0 & ETMIDR_MAJOR_PFT) == ETMIDR_MAJOR_PFT ? PROTOCOL_PTM : PROTOCOL_ETM3;
        return unit;
    }
    unit.protocol = magic == MAGIC_ETE ? PROTOCOL_ETE : PROTOCOL_ETM4;
    unit.idr0 = cursor_u64(&parameters);
    unit.idr1 = cursor_u64(&parameters);
    unit.idr2 = cursor_u64(&parameters);
    unit.idr8 = cursor_u64(&parameters);
    cursor_u64(&parameters); /* TRCAUTHSTATUS */
    if (magic == MAGIC_ETE)
        unit.devarch = cursor_u64(&parameters);
    unit.on_perf_clock = cursor_u64(&parameters) == TS_SOURCE_VIRTUAL;
    return unit;
}

void coresight_read_header(struct coresight *coresight, struct cursor words) {
    uint64_t version = cursor_u64(&words);
    uint32_t cpus = cursor_u32(&words);
    coresight->is_present = true;
    coresight->pmu_type = cursor_u32(&words);
    coresight->is_snapshot = cursor_u64(&words) != 0;
    coresight->units.count = 0;
    if (version > NEWEST_HEADER_VERSION) {
        coresight->unreadable = intern_format(
            "has version %" PRIu64 ", which is newer than this Tracemill knows", version);
        return;
    }
    for (; cpus; cpus--) {
        uint64_t magic = cursor_u64(&words), cpu = cursor_u64(&words);
        uint64_t count = version               ? cursor_u64(&words)
                         : magic == MAGIC_ETM3 ? V0_ETM3_PARAMETERS
                                               : V0_ETM4_PARAMETERS;
        struct bytes parameters = cursor_take(&words, 8 * min_u64(count, UINT16_MAX));
        if (words.overrun) {
            coresight->unreadable = "is cut short";
            return;
        }
        if (magic == MAGIC_ETM3 || magic == MAGIC_ETM4 || magic == MAGIC_ETE)
            vec_push(&coresight->units, read_unit(magic, cpu, cursor_over(parameters)));
        else
            coresight->unreadable =
                intern_format("has a trace unit of unknown kind %#" PRIx64, magic);
    }
}

void coresight_add_hardware_id(struct coresight *coresight, uint32_t cpu, uint64_t word) {
    if (word >> HW_ID_MAJOR_VERSION_SHIFT || cpu == NO_ID)
        return;
    const struct table_entry *known = table_find(&coresight->hardware_id_by_cpu, cpu, 0);
    if (known)
        coresight->changed_ids += known->number != word;
    else
        table_at(&coresight->hardware_id_by_cpu, cpu, 0)->number = word;
}

void coresight_write(const struct coresight *coresight, struct writer *out,
                     struct profile *problems) {
    vec_each (stated, &coresight->units) {
        struct trace_unit_record unit = *stated;
        const struct table_entry *hardware =
            table_find(&coresight->hardware_id_by_cpu, unit.cpu, 0);
        if (hardware) {
            bool names_sink = hardware->number >> HW_ID_MINOR_VERSION_SHIFT != 0;
            unit.trace_id = hardware->number & TRACE_ID_MASK;
            unit.sink = names_sink ? (uint32_t)(hardware->number >> HW_ID_SINK_SHIFT) : 0;
        } else if (coresight->hardware_id_by_cpu.count) {
            unit.trace_id = 0; /* this CPU made no framed trace; another may hold its stated ID */
        }
        writer_put(out, RECORD_TRACE_UNIT, &unit);
    }
    if (coresight->unreadable)
        problem_add(problems, CAUSE_CORESIGHT_HEADER,
                    .message = intern_format("The CoreSight header %s; trace of the CPUs that it "
                                             "does not describe is not decoded.",
                                             coresight->unreadable),
                    .remedy = "Copy the file again, or upgrade Tracemill.");
    if (coresight->changed_ids)
        problem_add(problems, CAUSE_TRACE_ID_CHANGED, .count = coresight->changed_ids,
                    .message = "A CPU's trace ID changed during the recording; its later trace may "
                               "be missing or filed under another CPU.",
                    .remedy = "Record again with no other trace session running.");
}

bool coresight_is_strobed(const struct perf_event *event) {
    return event->config2 >> CONFIG2_CONFIGID_SHIFT != 0;
}

void coresight_free(struct coresight *coresight) {
    vec_free(&coresight->units);
    table_free(&coresight->hardware_id_by_cpu);
}
