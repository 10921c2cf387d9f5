#include "stages/decode/context/tasks.h"

#include "pipeline/base/intern.h"

static void *entry_of(struct table *table, uint64_t id, size_t size) {
    struct table_entry *entry = table_at(table, (uint32_t)id, 0);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, size);
    return entry->pointer;
}

static struct space *space_of(struct tasks *tasks, uint64_t pid) {
    return entry_of(&tasks->spaces, pid, sizeof(struct space));
}

const struct space *tasks_space_of(const struct tasks *tasks, uint32_t pid) {
    const struct table_entry *entry = table_find(&tasks->spaces, pid, 0);
    return entry ? entry->pointer : NULL;
}

struct thread tasks_thread_at(const struct tasks *tasks, uint32_t tid, uint64_t place) {
    const struct table_entry *entry = table_find(&tasks->threads, tid, 0);
    if (entry) {
        const struct thread_history *history = entry->pointer;
        size_t count = vec_rank(history, place, place);
        return history->items[count ? count - 1 : 0];
    }
    const struct space *space = tid == NO_ID ? NULL : tasks_space_of(tasks, tid);
    return (struct thread){.pid = space || tid == 0 ? tid : NO_ID,
                           .tid = tid,
                           .comm = intern(tid ? "" : "swapper"),
                           .space = space};
}

void tasks_add_task(struct tasks *tasks, const struct task_record *task) {
    /* A thread's last trace and samples follow its exit record, so an exit changes nothing. */
    if (task->change == TASK_EXITED || (uint32_t)task->pid == NO_ID)
        return;
    struct space *space = space_of(tasks, task->pid);
    bool is_new = task->change == TASK_FORKED || task->change == TASK_FOUND;
    const char *comm = task->comm;
    if (!*comm)
        comm =
            tasks_thread_at(tasks, (uint32_t)(is_new ? task->parent_tid : task->tid), task->place)
                .comm;
    if (task->change == TASK_EXECED)
        vec_push(&space->births, (struct birth){task->place, task->time});
    else if (task->change == TASK_FORKED && task->pid != task->parent_pid)
        vec_push(&space->births,
                 (struct birth){task->place, task->time, space_of(tasks, task->parent_pid)});

    struct thread_history *history = entry_of(&tasks->threads, task->tid, sizeof *history);
    vec_push(history, (struct thread){task->place, task->time, (uint32_t)task->pid,
                                      (uint32_t)task->tid, comm, space});
}

void tasks_add_map(struct tasks *tasks, const struct map_record *map, struct module *module) {
    struct space *space = space_of(tasks, map->pid);
    vec_push(&space->mappings,
             (struct mapping){map->place, map->time, map->start, span_end(map->start, map->size),
                              map->offset, module, map->executable != 0, space->mappings.count});
}

void tasks_index(struct tasks *tasks) {
    struct space_list spaces = {0};
    for (struct table_entry *entry = NULL; (entry = table_next(&tasks->spaces, entry));) {
        space_index(entry->pointer);
        vec_push(&spaces, entry->pointer);
    }
    spaces_inherit(&spaces, &tasks->inherited);
    vec_free(&spaces);
    tasks->kernel = tasks_space_of(tasks, NO_ID);
}

void tasks_free(struct tasks *tasks) {
    for (struct table_entry *entry = NULL; (entry = table_next(&tasks->spaces, entry));)
        space_free(entry->pointer);
    for (struct table_entry *entry = NULL; (entry = table_next(&tasks->threads, entry));)
        vec_free((struct thread_history *)entry->pointer);
    inherited_store_free(&tasks->inherited);
    table_free_pointers(&tasks->spaces);
    table_free_pointers(&tasks->threads);
}
