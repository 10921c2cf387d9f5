/* One change to a thread or a map. */
#ifndef TRACEMILL_EXTRACT_PERF_HISTORY_ENTRY_H
#define TRACEMILL_EXTRACT_PERF_HISTORY_ENTRY_H

#include "pipeline/base/memory.h"
#include "pipeline/stream/record.h"

/* When something happened: by time, and by position in the file where times are equal or absent. */
struct moment {
    uint64_t time, position;
};

/* What MMAP2 says of a file, unless it has its build ID. What is unknown is 0. */
struct file_mark {
    uint32_t major, minor;
    uint64_t inode, generation;
};

struct history_entry {
    struct moment moment;
    enum record_type type;
    union {
        struct task_record task;
        struct map_record map;
    } as;
    struct file_mark file;
    size_t order; /* among those of one moment */
};

struct history_entries {
    struct history_entry *items;
    size_t count, capacity;
};

/* Whether the marks show that they are two files. Overlay file systems and btrfs give one file
 * several device numbers, of major 0. */
static inline bool file_marks_differ(struct file_mark a, struct file_mark b) {
    return a.inode && b.inode &&
           (a.inode != b.inode || (a.generation && b.generation && a.generation != b.generation) ||
            (a.major && b.major && (a.major != b.major || a.minor != b.minor)));
}

#endif
