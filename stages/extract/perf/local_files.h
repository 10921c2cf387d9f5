/* Whether this machine's files are the ones that a recording's maps were of. */
#ifndef TRACEMILL_EXTRACT_PERF_LOCAL_FILES_H
#define TRACEMILL_EXTRACT_PERF_LOCAL_FILES_H

#include "stages/extract/perf/file.h"
#include "stages/extract/perf/history_entry.h"

struct local_files {
    bool is_same_host, is_same_boot;
    int64_t written; /* the recording's date, in nanoseconds: its end, or later if it was copied */
    int64_t booted;  /* the date at which this boot's clock read 0 */
    uint64_t last_time;
    struct table by_path;
    struct table starts, exits; /* pid → time */
    struct table boots;         /* pid → what its maps' `boot` is */
};

void local_files_init(struct local_files *local, const struct perf_file *file,
                      const struct history_entries *entries);
void local_files_free(struct local_files *local);

/* Whether the file at the map's path is the very one, whatever was written to it since. */
bool local_files_have(struct local_files *local, const struct history_entry *entry);
/* Sets the map's `presumed_id`, `doubt` and `boot`, as far as this machine can tell. */
void local_files_vouch(struct local_files *local, struct history_entry *entry);

#endif
