/* A recording's threads and processes, and what they were at each place in its history. */
#ifndef TRACEMILL_DECODE_CONTEXT_TASKS_H
#define TRACEMILL_DECODE_CONTEXT_TASKS_H

#include "stages/decode/context/space.h"

/* A thread, from `place` until its next change. */
struct thread {
    uint64_t place, time;
    uint32_t pid, tid;
    const char *comm;
    const struct space *space; /* NULL if the recording says nothing of its process */
};

struct thread_history {
    struct thread *items;
    size_t count, capacity;
};

struct tasks {
    struct table threads;       /* tid → its history */
    struct table spaces;        /* by pid */
    const struct space *kernel; /* what every thread sees; NULL if nothing is mapped there */
    struct inherited_store inherited;
};

/* Records come in order of place. */
void tasks_add_task(struct tasks *tasks, const struct task_record *task);
void tasks_add_map(struct tasks *tasks, const struct map_record *map, struct module *module);
/* Call once, after the last record and before the first look-up. */
void tasks_index(struct tasks *tasks);
void tasks_free(struct tasks *tasks);

/* A thread that the history does not name gets an empty name, and NO_ID for its process. */
struct thread tasks_thread_at(const struct tasks *tasks, uint32_t tid, uint64_t place);
/* NULL if the recording says nothing of that process. */
const struct space *tasks_space_of(const struct tasks *tasks, uint32_t pid);

#endif
