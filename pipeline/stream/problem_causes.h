/* Every cause of a problem, defined once. To add one, add a row here and call problem_add().
 * A number is stored, so never change or reuse one. docs/usage.md lists the kinds. */
#ifndef TRACEMILL_STREAM_PROBLEM_CAUSES_H
#define TRACEMILL_STREAM_PROBLEM_CAUSES_H

#include "pipeline/stream/record.h"

enum affects {
    AFFECTS_NOTHING = 0,
    AFFECTS_TRACE = 1 << 0,   /* code that counts as traced may have run without being seen */
    AFFECTS_SAMPLES = 1 << 1, /* some are missing or incomplete */
    AFFECTS_NAMES = 1 << 2,   /* addresses have no names, for want of the file that ran */
    AFFECTS_LINES = 1 << 3,   /* an image is at hand, but is described only in part */
};

/* What becomes of problems that have the same cause, image and subject. */
enum problem_merge {
    MERGE_JOIN,    /* they become one, and their counts add up if they have a unit */
    MERGE_EXAMPLE, /* the same, but each message names an example, and the first is kept */
    MERGE_APART,   /* each recording keeps its own: decode makes the recording their subject */
    MERGE_AFRESH,  /* they are dropped, and worked out again */
};

/* clang-format off */

/* C(NAME, number, public kind, severity, what it affects, unit of its count, merge) */
#define PROBLEM_CAUSES(C) \
    /* The file */ \
    C(UNPACKS_TOO_LARGE, 1, "damaged-file", LOSS, TRACE | SAMPLES, "", APART) \
    C(DAMAGED_RECORD, 2, "damaged-file", LOSS, TRACE | SAMPLES, "byte", APART) \
    C(UNFINISHED_FILE, 3, "truncated-file", LOSS, TRACE | SAMPLES, "", APART) \
    C(CUT_FILE, 4, "truncated-file", LOSS, TRACE | SAMPLES, "", APART) \
    C(LOST_RECORDS, 5, "lost-samples", LOSS, SAMPLES, "record", JOIN) \
    C(FOREIGN_TRACE, 6, "unsupported-trace", LOSS, TRACE, "", JOIN) \
    /* Snapshot folders */ \
    C(UNREADABLE_DEVICE, 7, "damaged-file", LOSS, TRACE, "", APART) \
    C(UNREADABLE_BUFFER, 8, "trace-lost", LOSS, TRACE, "", APART) \
    C(UNREADABLE_DUMP, 9, "missing-image", LOSS, TRACE | NAMES, "", APART) \
    C(BUFFER_FORMAT, 10, "unsupported-trace", LOSS, TRACE, "", APART) \
    /* AUX buffers */ \
    C(AUX_TRUNCATED, 11, "trace-lost", LOSS, TRACE, "time", JOIN) \
    C(AUX_COLLISION, 12, "trace-lost", LOSS, TRACE, "time", JOIN) \
    C(AUX_ABSENT, 13, "trace-lost", LOSS, TRACE | SAMPLES, "byte", JOIN) \
    C(AUX_UNCLAIMED, 14, "trace-lost", LOSS, TRACE | SAMPLES, "byte", JOIN) \
    /* CoreSight */ \
    C(CORESIGHT_HEADER, 15, "damaged-trace", LOSS, TRACE, "", APART) \
    C(TRACE_ID_CHANGED, 16, "damaged-trace", LOSS, TRACE, "change", JOIN) \
    C(SINK_BARRIER, 17, "trace-lost", LOSS, TRACE, "time", JOIN) \
    C(ETM_OVERFLOW, 18, "trace-lost", LOSS, TRACE, "time", JOIN) \
    C(BAD_PACKET, 19, "damaged-trace", LOSS, TRACE, "packet", JOIN) \
    C(BAD_FRAME, 20, "damaged-trace", LOSS, TRACE, "frame", JOIN) \
    C(UNSYNCHRONIZED, 21, "trace-lost", LOSS, TRACE, "byte", JOIN) \
    C(FOREIGN_TRACE_ID, 22, "damaged-trace", LOSS, TRACE, "byte", JOIN) \
    C(Q_ELEMENTS, 23, "trace-lost", LOSS, TRACE, "instruction", JOIN) \
    C(OPENCSD_FAULT, 24, "decoder-limit", LOSS, TRACE, "time", JOIN) \
    C(OPENCSD_SPECULATION, 25, "decoder-limit", LOSS, TRACE, "", JOIN) \
    C(UNDATED_TRACE, 26, "no-time", LOSS, TRACE, "fragment", JOIN) \
    C(NO_INSTRUCTIONS, 148, "empty-trace", LOSS, TRACE, "", APART) \
    C(COARSE_TIME, 147, "no-time", LOSS, TRACE, "fragment", JOIN) \
    /* Trace that does not fit the code */ \
    C(CONTRADICTS_UNVERIFIED, 27, "contradiction", LOSS, TRACE, "time", JOIN) \
    C(CONTRADICTS_VERIFIED, 28, "contradiction", LOSS, TRACE, "time", JOIN) \
    C(CONTRADICTS_KERNEL, 29, "contradiction", LOSS, TRACE, "time", JOIN) \
    C(CONTRADICTS_KCORE, 30, "contradiction", LOSS, TRACE, "time", JOIN) \
    C(IMAGE_WITHDRAWN, 31, "contradiction", LOSS, TRACE, "time", JOIN) \
    C(PATCHABLE_KERNEL, 32, "contradiction", LOSS, TRACE, "time", JOIN) \
    C(PATCHABLE_KCORE, 33, "contradiction", LOSS, TRACE, "time", JOIN) \
    /* Trace in code that is not at hand */ \
    C(TRACE_NO_FILE, 34, "missing-image", LOSS, TRACE | NAMES, "time", JOIN) \
    C(TRACE_NO_MAP, 35, "missing-image", LOSS, TRACE | NAMES, "time", JOIN) \
    C(TRACE_ANONYMOUS, 36, "missing-image", LOSS, TRACE | NAMES, "time", JOIN) \
    C(TRACE_KERNEL_UNPLACED, 37, "missing-image", LOSS, TRACE | NAMES, "time", JOIN) \
    C(TRACE_OUTSIDE_FILE, 38, "missing-image", LOSS, TRACE | NAMES, "time", JOIN) \
    C(TRACE_WRONG_FILE, 39, "wrong-image", LOSS, TRACE | NAMES, "time", JOIN) \
    C(TRACE_REMAPPED, 40, "remap-doubt", LOSS, TRACE, "time", JOIN) \
    C(UNSURE_PROCESS, 151, "unsure-owner", LOSS, TRACE, "", JOIN) \
    /* Samples in code that is not at hand */ \
    C(SAMPLE_NO_FILE, 41, "missing-image", LOSS, NAMES, "sample", JOIN) \
    C(SAMPLE_NO_MAP, 42, "missing-image", LOSS, NAMES, "sample", JOIN) \
    C(SAMPLE_ANONYMOUS, 43, "missing-image", LOSS, NAMES, "sample", JOIN) \
    C(SAMPLE_KERNEL_UNPLACED, 44, "missing-image", LOSS, NAMES, "sample", JOIN) \
    C(SAMPLE_OUTSIDE_FILE, 45, "missing-image", LOSS, NAMES, "sample", JOIN) \
    C(SAMPLE_WRONG_FILE, 46, "wrong-image", LOSS, NAMES, "sample", JOIN) \
    C(SAMPLE_REMAPPED, 47, "remap-doubt", LOSS, SAMPLES, "sample", JOIN) \
    C(SAMPLE_NO_SYMBOL, 48, "missing-image", LOSS, NAMES, "sample", JOIN) \
    /* Images and sources */ \
    C(FILE_REFUSED, 49, "wrong-image", LOSS, TRACE | NAMES, "", JOIN) \
    C(KCORE_REFUSED, 50, "wrong-image", LOSS, TRACE | NAMES, "", APART) \
    C(FILE_GONE, 51, "missing-image", LOSS, TRACE | NAMES, "", JOIN) \
    C(UNUSABLE_FILE, 145, "unusable-file", LOSS, TRACE | NAMES | LINES, "", JOIN) \
    C(UNUSABLE_DEBUG_FILE, 144, "unusable-file", LOSS, LINES, "", JOIN) \
    C(UNUSABLE_NAMES, 143, "unusable-file", LOSS, NAMES, "", JOIN) \
    C(UNUSED_FILE, 142, "unused-file", NOTE, NOTHING, "", JOIN) \
    C(MOVED_KALLSYMS, 52, "moved-kallsyms", NOTE, NAMES, "", JOIN) \
    C(GUESSED_TRAMPOLINE, 153, "kpti-guess", NOTE, NOTHING, "", JOIN) \
    C(DAMAGED_ARCHIVE, 53, "damaged-archive", NOTE, NOTHING, "", APART) \
    C(DAMAGED_DEBUG_INFO, 54, "damaged-debug-info", LOSS, LINES, "", JOIN) \
    C(MISSING_DEBUG_FILE, 130, "missing-debug-file", LOSS, LINES, "", EXAMPLE) \
    C(NOT_A64, 55, "not-a64", NOTE, LINES, "", JOIN) \
    C(MISSING_SOURCE, 56, "missing-source", NOTE, LINES, "", EXAMPLE) \
    C(WRONG_SOURCE, 57, "wrong-source", NOTE, LINES, "", EXAMPLE) \
    /* SPE */ \
    C(SPE_TRUNCATED, 58, "lost-samples", LOSS, SAMPLES, "time", JOIN) \
    C(SPE_COLLISION, 59, "spe-collision", LOSS, SAMPLES, "buffer", JOIN) \
    C(SPE_BAD_RECORD, 60, "damaged-trace", LOSS, SAMPLES, "record", JOIN) \
    C(SPE_CUT_RECORD, 61, "lost-samples", LOSS, SAMPLES, "record", JOIN) \
    C(SPE_NO_OWNER, 62, "spe-no-owner", NOTE, NAMES, "sample", JOIN) \
    C(SPE_UNDATED, 63, "spe-undated", NOTE, SAMPLES, "sample", JOIN) \
    C(SPE_UNSURE_PERIOD, 152, "spe-period", NOTE, NOTHING, "", JOIN) \
    C(UNSURE_THREAD, 150, "unsure-owner", NOTE, NOTHING, "", JOIN) \
    C(OTHER_CLOCK, 149, "other-clock", NOTE, NOTHING, "", JOIN) \
    C(SPE_UNKNOWN_SOURCE, 64, "unknown-core", NOTE, NOTHING, "load", JOIN) \
    C(SPE_UNKNOWN_CORE, 65, "unknown-core", NOTE, NOTHING, "load", JOIN) \
    /* Samples and their call chains */ \
    C(DAMAGED_SAMPLE, 66, "damaged-sample", LOSS, SAMPLES, "sample", APART) \
    C(THROTTLED, 140, "throttled", NOTE, SAMPLES, "time", APART) \
    C(NO_SAMPLE_ADDRESS, 67, "no-sample-address", LOSS, SAMPLES, "sample", JOIN) \
    C(CHAIN_LIMIT, 68, "stack-cut", LOSS, SAMPLES, "sample", JOIN) \
    C(CHAIN_DEFERRED, 69, "stack-cut", LOSS, SAMPLES, "sample", JOIN) \
    C(STACK_COPY_LIMIT, 70, "stack-cut", LOSS, SAMPLES, "sample", JOIN) \
    C(UNWIND_NO_FILE, 71, "stack-cut", LOSS, SAMPLES, "sample", JOIN) \
    C(UNWIND_NO_TABLE, 72, "stack-cut", LOSS, SAMPLES, "sample", JOIN) \
    C(UNWIND_BAD_FRAME, 73, "damaged-stack", LOSS, SAMPLES, "sample", JOIN) \
    C(BAD_FRAME_POINTER, 74, "damaged-stack", LOSS, SAMPLES, "sample", JOIN) \
    C(UNWIND_ARCHITECTURE, 75, "unsupported-unwinding", LOSS, SAMPLES, "sample", JOIN) \
    C(NO_USER_STACK, 76, "no-user-stack", NOTE, SAMPLES, "sample", JOIN) \
    C(NO_LINK_REGISTER, 77, "no-link-register", NOTE, SAMPLES, "sample", JOIN) \
    C(NO_TRACEPOINT_FORMAT, 78, "no-tracepoint-format", NOTE, SAMPLES, "", JOIN) \
    C(WAIT_BOUNDED, 79, "no-switch-in", NOTE, SAMPLES, "wait", JOIN) \
    C(WAIT_UNENDED, 80, "no-switch-in", NOTE, SAMPLES, "wait", JOIN) \
    /* Parts of a run. Code outside a filter's range is "not traced", which is no gap. */ \
    C(PERF_SNAPSHOT, 81, "snapshot", ON_PURPOSE, TRACE | SAMPLES, "", JOIN) \
    C(DEBUGGER_SNAPSHOT, 82, "snapshot", ON_PURPOSE, TRACE, "", JOIN) \
    C(STROBING, 83, "strobing", ON_PURPOSE, TRACE, "", JOIN) \
    C(AUX_ACTION, 141, "aux-action", ON_PURPOSE, TRACE | SAMPLES, "", JOIN) \
    C(SELECTION, 84, "selection", ON_PURPOSE, TRACE | SAMPLES, "", JOIN) \
    C(FILTER_TRIGGER, 85, "address-filter", ON_PURPOSE, TRACE, "", JOIN) \
    C(FILTER_RANGE, 86, "address-filter", ON_PURPOSE, NOTHING, "", JOIN) \
    C(FILTER_UNPLACED, 87, "address-filter", NOTE, TRACE | LINES, "", JOIN) \
    C(ONE_SHARD, 88, "shard", ON_PURPOSE, TRACE | SAMPLES, "", AFRESH) \
    C(MISSING_SHARD, 89, "missing-shard", LOSS, TRACE | SAMPLES, "shard", AFRESH) \
    /* Merging */ \
    C(SEVERAL_TEXTS, 110, "mixed-sources", NOTE, NOTHING, "", AFRESH) \
    C(UNMATCHED_GLOB, 146, "unmatched-glob", NOTE, NOTHING, "", AFRESH) \
    /* The files of --cover. */ \
    C(UNREAD_OBJECT, 100, "unread-object", NOTE, LINES, "", JOIN)

/* clang-format on */

#define DECLARE_CAUSE(NAME, number, kind, severity, affects, unit, merge) CAUSE_##NAME = (number),
enum problem_cause { CAUSE_NONE, PROBLEM_CAUSES(DECLARE_CAUSE) };

struct cause_row {
    const char *kind;
    const char *unit; /* in the singular; empty if the count has no meaning */
    enum problem_cause cause;
    enum severity severity;
    unsigned affects; /* enum affects */
    enum problem_merge merge;
};

/* Never NULL. A problem with no cause, or with one from a later release, gets the first row of its
 * kind and severity, with its unit if there is one. Of an unknown kind, all but a note hides trace.
 */
const struct cause_row *cause_row_of(const struct problem_record *problem);

#endif
