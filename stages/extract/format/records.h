/* Walks a run of perf records, unpacking compressed ones on the way. */
#ifndef TRACEMILL_EXTRACT_FORMAT_RECORDS_H
#define TRACEMILL_EXTRACT_FORMAT_RECORDS_H

#include "pipeline/base/bytes.h"

struct perf_record {
    uint32_t type;
    uint16_t misc;
    uint64_t position;    /* counts the records that perf_file_read() hands over, from 1 */
    struct bytes body;    /* after the header; lasts only for the call */
    struct bytes payload; /* what follows an AUXTRACE or tracing-data record; short if cut */
};

typedef void perf_record_handler(void *context, const struct perf_record *record);

enum walk_end { WALK_COMPLETE, WALK_CUT, WALK_DAMAGED, WALK_TOO_LARGE };

/* Real recordings reach a few dozen. */
enum { MAX_COMPRESSION_RATIO = 1000 };

struct walk_result {
    enum walk_end end;
    uint64_t offset; /* in `records`, of the first one that could not be read whole */
};

struct walk_result perf_records_walk(struct bytes records, perf_record_handler *handle,
                                     void *context);

#endif
