/* What a trace unit's registers say about its trace. Registers and fields are named as in the
 * specifications of ETMv4 (Arm IHI 0064), ETE (Arm DDI 0608) and ETMv3 (Arm IHI 0014). */
#ifndef TRACEMILL_DECODE_ETM_PROTOCOL_UNIT_H
#define TRACEMILL_DECODE_ETM_PROTOCOL_UNIT_H

#include "pipeline/stream/record.h"

enum {
    TRCCONFIGR_INSTP0 = 3 << 1,   /* loads and stores are P0 instructions */
    TRCCONFIGR_CCI = 1 << 4,      /* cycle counts */
    TRCCONFIGR_CID = 1 << 6,      /* context ID tracing */
    TRCCONFIGR_VMID = 1 << 7,     /* virtual context ID tracing */
    TRCCONFIGR_COND = 7 << 8,     /* conditional instruction tracing */
    TRCCONFIGR_TS = 1 << 11,      /* timestamps */
    TRCCONFIGR_RS = 1 << 12,      /* return stack */
    TRCCONFIGR_QE = 3 << 13,      /* Q elements */
    TRCCONFIGR_VMIDOPT = 1 << 15, /* the virtual context ID is CONTEXTIDR_EL2 */
    TRCCONFIGR_DA = 1 << 16,      /* data addresses */
    TRCCONFIGR_DV = 1 << 17,      /* data values */
};

#define TRCIDR0_COMMOPT (1U << 29)     /* cycle count packets commit nothing */
#define TRCIDR1_TRCARCH (0xffU << 4)   /* TRCARCHMAJ and TRCARCHMIN */
#define TRCIDR2_CIDSIZE (0x1fU << 5)   /* in bytes */
#define TRCIDR2_VMIDSIZE (0x1fU << 10) /* in bytes */
#define TRCIDR2_WFXMODE (1U << 31)     /* WFI and WFE are P0 instructions */
#define TRCDEVARCH_REVISION (0xfU << 16)

/* ETMv3 and PTM. */
enum {
    ETMCR_CYCLE_ACCURATE = 1 << 12,
    ETMCR_CONTEXT_ID_SIZE = 3 << 14,
    ETMCR_TIMESTAMP_ENABLE = 1 << 28
};

/* As TRCIDR1_TRCARCH has them. ETE counts as major version 5. */
enum { VERSION_ETM4_3 = 0x43, VERSION_ETM4_6 = 0x46, VERSION_ETE = 0x50, VERSION_ETE_1_3 = 0x53 };

/* Larger values of CIDSIZE and VMIDSIZE are reserved. */
enum { MAX_ID_SIZE = 4 };

static inline unsigned field_of(uint64_t value, uint32_t mask) {
    return (unsigned)(value & mask) >> __builtin_ctz(mask);
}

static inline uint32_t with_field(uint32_t value, uint32_t mask, unsigned field) {
    return (value & ~mask) | field << __builtin_ctz(mask);
}

static inline bool unit_is_etm4_or_ete(const struct trace_unit_record *unit) {
    return unit->protocol == PROTOCOL_ETM4 || unit->protocol == PROTOCOL_ETE;
}

static inline unsigned unit_version(const struct trace_unit_record *unit) {
    return unit->protocol == PROTOCOL_ETE
               ? VERSION_ETE | field_of(unit->devarch, TRCDEVARCH_REVISION)
               : field_of(unit->idr1, TRCIDR1_TRCARCH);
}

/* All of TRCIDR8 is MAXSPEC, the greatest speculation depth. */
static inline bool unit_speculates(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) && unit->idr8 != 0;
}

static inline bool unit_has_wfx_as_p0(const struct trace_unit_record *unit) {
    return unit_version(unit) >= VERSION_ETM4_3 && unit->idr2 & TRCIDR2_WFXMODE;
}

static inline bool unit_has_timestamps(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) ? unit->config & TRCCONFIGR_TS
                                     : unit->config & ETMCR_TIMESTAMP_ENABLE;
}

static inline bool unit_counts_cycles(const struct trace_unit_record *unit) {
    return unit->config & (unit_is_etm4_or_ete(unit) ? TRCCONFIGR_CCI : ETMCR_CYCLE_ACCURATE);
}

/* OpenCSD alone keeps the return stack of PTM. */
static inline bool unit_has_return_stack(const struct trace_unit_record *unit) {
    return unit_is_etm4_or_ete(unit) && unit->config & TRCCONFIGR_RS;
}

/* The thread that a context names, or NO_ID. Either ID is NULL if the context lacks it. Linux keeps
 * the thread in the VMID if it runs at EL2, and else in the context ID. */
static inline uint32_t unit_thread_in(const struct trace_unit_record *unit, const uint32_t *vmid,
                                      const uint32_t *context_id) {
    const uint32_t *tid = NULL;
    if (!unit_is_etm4_or_ete(unit))
        tid = unit->config & ETMCR_CONTEXT_ID_SIZE ? context_id : NULL;
    else if (unit->config & (TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT))
        tid = vmid;
    else if (unit->config & TRCCONFIGR_CID)
        tid = context_id;
    return tid ? *tid : NO_ID;
}

static inline bool unit_counts_cycles_without_commits(const struct trace_unit_record *unit) {
    return unit->idr0 & TRCIDR0_COMMOPT;
}

static inline unsigned unit_vmid_size(const struct trace_unit_record *unit) {
    unsigned size = field_of(unit->idr2, TRCIDR2_VMIDSIZE);
    return size <= MAX_ID_SIZE ? size : 0;
}

static inline unsigned unit_context_id_size(const struct trace_unit_record *unit) {
    return field_of(unit->idr2, TRCIDR2_CIDSIZE) == MAX_ID_SIZE ? MAX_ID_SIZE : 0;
}

#endif
