/* The perf.data container: its header, events, features, and where its records lie. */
#ifndef TRACEMILL_EXTRACT_PERF_FILE_H
#define TRACEMILL_EXTRACT_PERF_FILE_H

#include "pipeline/stream/profile.h"
#include "stages/extract/format/records.h"
#include "stages/extract/perf/features.h"
#include "stages/extract/perf/input.h"

struct perf_file {
    const struct input *input;
    struct bytes records;
    VEC(struct bytes) thread_files; /* of `perf record --threads` */
    struct perf_events events;
    struct perf_features features;
    bool is_cut;        /* it ends before its header says it does, or inside a record */
    bool is_unfinished; /* the recorder died before it wrote the header */
};

/* Borrows `input`. Close the file whatever the result. */
bool perf_file_open(struct perf_file *file, const struct input *input, struct error *error);
/* Hands over every record, and adds what could not be read to `problems`. The file's events and
 * features are complete afterwards: in pipe mode they are records too. */
void perf_file_read(struct perf_file *file, perf_record_handler *handle, void *context,
                    struct profile *problems);
/* Hands over the same records once more. */
void perf_file_read_again(struct perf_file *file, perf_record_handler *handle, void *context);
void perf_file_close(struct perf_file *file);

#endif
