/* When a recording's threads exited. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_CONTEXT_EXITS_H
#define TRACEMILL_DECODE_CONTEXT_EXITS_H

#include "pipeline/base/memory.h"
#include "pipeline/base/table.h"
#include "stages/decode/context/tasks.h"

struct exits {
    struct table by_tid; /* a task_record; NULL where the ID was given to a new thread */
};

/* Records come in order of place. */
static inline void exits_add(struct exits *exits, const struct task_record *task) {
    if (task->change != TASK_EXITED && task->change != TASK_FORKED && task->change != TASK_EXECED)
        return;
    struct table_entry *entry = table_at(&exits->by_tid, (uint32_t)task->tid, 0);
    free(entry->pointer);
    entry->pointer = task->change == TASK_EXITED ? memory_copy(task, sizeof *task) : NULL;
}

/* NULL unless the last thread with that ID was seen to exit. */
static inline const struct task_record *exits_of(const struct exits *exits, uint32_t tid) {
    const struct table_entry *entry = table_find(&exits->by_tid, tid, 0);
    return entry ? entry->pointer : NULL;
}

/* Where the thread's own is not recorded, that of its process. */
static inline const struct task_record *exits_ending(const struct exits *exits,
                                                     const struct tasks *tasks, uint32_t tid) {
    const struct task_record *own = exits_of(exits, tid);
    return own ? own : exits_of(exits, tasks_thread_at(tasks, tid, UINT64_MAX).pid);
}

static inline void exits_free(struct exits *exits) {
    table_free_pointers(&exits->by_tid);
}

#endif
