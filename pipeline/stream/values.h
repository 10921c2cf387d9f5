/* The values that record fields take. They are stored, so add new ones only at the end. */
#ifndef TRACEMILL_STREAM_VALUES_H
#define TRACEMILL_STREAM_VALUES_H

#include <stdint.h>

/* A CPU, process or thread that is not known. */
#define NO_ID UINT32_MAX

#define KERNEL_PATH "[kernel.kallsyms]"
/* Stands for the addresses that no map covers. */
#define UNMAPPED_PATH "[unknown]"
/* Code that the kernel makes while it runs: BPF programs and trampolines. */
#define KERNEL_EXTENSION_PATH "[bpf]"

enum stage {
    STAGE_EXTRACT,
    STAGE_DECODE,
    STAGE_SYMBOLIZE,
    STAGE_AGGREGATE,
    STAGE_REPORT,
    STAGE_COUNT
};

enum event_source { SOURCE_SAMPLED, SOURCE_ETM, SOURCE_SPE, SOURCE_SIDE_BAND };

enum severity {
    SEVERITY_LOSS,       /* makes the verdict `partial` */
    SEVERITY_ON_PURPOSE, /* the trace was meant to show only a part of the run */
    SEVERITY_NOTE,
};

enum trace_protocol { PROTOCOL_ETM4, PROTOCOL_ETE, PROTOCOL_ETM3, PROTOCOL_PTM, PROTOCOL_OTHER };

enum task_change {
    TASK_NAMED,
    TASK_FORKED,
    TASK_FOUND, /* was running when the recording began; inherits nothing */
    TASK_EXECED,
    TASK_EXITED,
};

enum fragment_format { FRAGMENT_FRAMED, FRAGMENT_RAW, FRAGMENT_SPE };

enum fragment_flag {
    FRAGMENT_SNAPSHOT = 1,        /* starts at an arbitrary byte, on purpose */
    FRAGMENT_FOLLOWS = 2,         /* its CPU or thread has earlier trace */
    FRAGMENT_LOST_BEFORE = 4,     /* and some was lost in between */
    FRAGMENT_CUT = 8,             /* the kernel says that its last SPE record is damaged */
    FRAGMENT_LOST_AFTER = 16,     /* what its CPU or thread ran next was lost */
    FRAGMENT_SKIPPED_BEFORE = 32, /* the trace just before it was left out on purpose */
};

enum image_status {
    IMAGE_MISSING,
    IMAGE_WRONG,      /* the file at hand is not the one that ran */
    IMAGE_WITHDRAWN,  /* unverified, and it kept contradicting the trace */
    IMAGE_NAMES_ONLY, /* no code, but names from kallsyms, a JIT map or the recording */
    IMAGE_UNVERIFIED, /* the recording has no build ID for it */
    IMAGE_VERIFIED,
};

/* The status with the higher rank survives a merge. Trace that contradicts a file says more than
 * the lack of a build ID, and less than a build ID that matches. */
static inline uint64_t image_status_rank(uint64_t status) {
    return status == IMAGE_WITHDRAWN                             ? IMAGE_UNVERIFIED
           : status > IMAGE_WITHDRAWN && status < IMAGE_VERIFIED ? status - 1
                                                                 : status;
}

enum image_detail {
    DETAIL_NONE,
    DETAIL_ADDRESSES,
    DETAIL_SYMBOLS,
    DETAIL_SOME_LINES,
    DETAIL_LINES
};

enum instruction_set { SET_A64, SET_A32, SET_T32 };

enum edge_kind { EDGE_JUMP, EDGE_CALL, EDGE_RETURN };

enum site_kind {
    SITE_EXCEPTION,
    SITE_CONTRADICTION,
    SITE_UNREADABLE,
    SITE_PATCHABLE, /* the flow stopped at a word that the kernel may have changed */
};

enum flow_kind { FLOW_RANGE, FLOW_EXCEPTION, FLOW_EXCEPTION_RETURN, FLOW_GAP };

enum function_role {
    ROLE_FUNCTION,
    ROLE_PIECE, /* split off by the compiler (.cold, .part): entering it is no new call */
    ROLE_STUB,  /* a PLT entry, or code that no symbol names: not counted as a function */
};

enum coverage_level { LEVEL_TOTAL, LEVEL_IMAGE, LEVEL_FILE, LEVEL_FUNCTION };

enum map_doubt {
    MAP_SURE,
    MAP_FILE_CHANGED, /* the recording machine's file is no longer the one that was mapped */
    MAP_PATH_SHARED,  /* several files were mapped from this path */
};

#endif
