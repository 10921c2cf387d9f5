/* The numbers of the perf.data format, as perf and simpleperf write it. */
#ifndef TRACEMILL_EXTRACT_FORMAT_FORMAT_H
#define TRACEMILL_EXTRACT_FORMAT_FORMAT_H

enum {
    PERF_FILE_HEADER_SIZE = 104,
    PERF_PIPE_HEADER_SIZE = 16,
    PERF_RECORD_HEADER_SIZE = 8,
    PERF_FEATURE_COUNT = 256,
};

enum perf_record_type {
    PERF_MMAP = 1,
    PERF_LOST = 2,
    PERF_COMM = 3,
    PERF_EXIT = 4,
    PERF_THROTTLE = 5,
    PERF_UNTHROTTLE = 6,
    PERF_FORK = 7,
    PERF_SAMPLE = 9,
    PERF_MMAP2 = 10,
    PERF_AUX = 11,
    PERF_ITRACE_START = 12,
    PERF_LOST_SAMPLES = 13,
    PERF_SWITCH = 14,
    PERF_SWITCH_CPU_WIDE = 15,
    PERF_KSYMBOL = 17,
    PERF_TEXT_POKE = 20,
    PERF_AUX_HW_ID = 21,
    PERF_FIRST_USER_RECORD = 64, /* from here on, records carry no sample ID */
    PERF_ATTR = 64,
    PERF_TRACING_DATA = 66,
    PERF_BUILD_ID = 67,
    PERF_AUXTRACE_INFO = 70,
    PERF_AUXTRACE = 71,
    PERF_EVENT_UPDATE = 78,
    PERF_TIME_CONV = 79,
    PERF_FEATURE = 80,
    PERF_COMPRESSED = 81,
    PERF_COMPRESSED2 = 83,
};

enum simpleperf_record_type {
    SIMPLEPERF_FIRST_RECORD = 32768, /* from here on, `misc` is the high half of the size */
    SIMPLEPERF_KALLSYMS = 32769,
    SIMPLEPERF_PIECE = 32772,
    SIMPLEPERF_PIECES_END = 32773,
    SIMPLEPERF_EVENT_IDS = 32774,
    SIMPLEPERF_TRACING_DATA = 32777,
};

enum perf_misc {
    MISC_MODE_MASK = 7,
    MISC_KERNEL = 1,
    MISC_USER = 2,
    MISC_GUEST_KERNEL = 4,
    MISC_GUEST_USER = 5,
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_SYNTHESIZED = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_SAMPLES_BPF = 1 << 15,
};

enum perf_feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_ID = 9,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
};

enum perf_sample_field {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_IDENTIFIER = 1 << 16,
    SAMPLE_AUX = 1 << 20,
};

enum perf_aux_flag {
    AUX_TRUNCATED = 1,
    AUX_OVERWRITE = 2,
    AUX_PARTIAL = 4,
    AUX_COLLISION = 8,
    AUX_FORMAT_MASK = 0xff00,
    AUX_FORMAT_RAW = 0x100,
};

enum perf_auxtrace_kind { AUXTRACE_CORESIGHT = 3, AUXTRACE_SPE = 4 };

#endif
