#include "stages/decode/context/owners.h"

#include "pipeline/analysis/problems.h"

struct owners owners_of(struct decode_context *context, const struct fragment_record *fragment,
                        uint32_t cpu) {
    /* A buffer without a CPU follows one thread, whatever else was switched meanwhile. */
    return (struct owners){context, fragment, cpu,
                           fragment->cpu == NO_ID ? NULL : switches_on(&context->switches, cpu)};
}

/* The event follows some threads, and stops whenever none of them is on the CPU. */
static bool follows_threads(const struct owners *owners) {
    return owners->fragment->tid && owners->fragment->tid != NO_ID;
}

bool owners_accept(const struct owners *owners, uint32_t tid) {
    const struct fragment_record *fragment = owners->fragment;
    if (tid == fragment->tid)
        return true;
    if (tasks_thread_at(&owners->context->tasks, tid, fragment->place).pid == NO_ID)
        return false;
    /* The ID of one thread on the host may be that of another in the container. */
    return !follows_threads(owners) || !owners->switches || !fragment->time ||
           switches_allow(&owners->context->switches, owners->cpu, tid,
                          owners->cpu == fragment->cpu ? fragment->since_time : 0, fragment->time);
}

uint32_t owners_at(struct owners *owners, uint64_t time) {
    const struct switch_list *list = owners->switches;
    if (!list)
        return (uint32_t)owners->fragment->tid;
    if (time_span_holds(owners->turn, time))
        return owners->turn_tid;
    size_t rank = vec_rank(list, time, time);
    const struct context_switch_record *nearest = &list->items[rank ? rank - 1 : 0];
    bool is_other = rank ? nearest->is_out && nearest->other_tid != NO_ID : !nearest->is_out;
    uint64_t tid = is_other ? nearest->other_tid : nearest->tid;
    owners->turn_tid = (uint32_t)(tid == NO_ID ? owners->fragment->tid : tid);
    owners->turn = (struct time_span){rank ? nearest->time : 0,
                                      rank < list->count ? list->items[rank].time : UINT64_MAX};
    return owners->turn_tid;
}

static void add_to_crowd(struct owners *owners, uint32_t tid) {
    const struct tasks *tasks = &owners->context->tasks;
    uint64_t place = owners->fragment->place;
    if (!tid || tid == NO_ID || tid == owners->last_tid)
        return;
    if (owners->last_tid == NO_ID)
        owners->last_tid = tid;
    else if (tasks_thread_at(tasks, tid, place).pid ==
             tasks_thread_at(tasks, owners->last_tid, place).pid)
        owners->crowd = CROWD_ONE_PROCESS;
    else
        owners->crowd = CROWD_PROCESSES;
}

/* One fragment can hold several threads: between related ones the kernel leaves the event on. */
static void see_crowd(struct owners *owners) {
    const struct fragment_record *fragment = owners->fragment;
    const struct switch_list *list = owners->switches;
    if (owners->crowd)
        return;
    owners->crowd = CROWD_ONE_THREAD;
    owners->last_tid = NO_ID;
    bool is_named = follows_threads(owners) && owners->cpu == fragment->cpu;
    if (is_named)
        add_to_crowd(owners, (uint32_t)fragment->tid);
    for (size_t i = list ? vec_rank(list, time, fragment->time) : 0;
         i-- > 0 && list->items[i].time > fragment->since_time && owners->crowd != CROWD_PROCESSES;)
        if (!list->items[i].is_out || (!i && !fragment->since_time))
            add_to_crowd(owners, (uint32_t)list->items[i].tid);
    if (!is_named && fragment->time && owners->crowd != CROWD_PROCESSES)
        add_to_crowd(owners, owners_at(owners, fragment->since_time));
    if (owners->last_tid == NO_ID || (!follows_threads(owners) && owners->crowd == CROWD_PROCESSES))
        owners->last_tid = (uint32_t)fragment->tid;
}

static void note_doubt(const struct owners *owners) {
    atomic_uint *doubts = &owners->context->switches.doubts;
    if (!(atomic_load_explicit(doubts, memory_order_relaxed) & 1U << owners->crowd))
        atomic_fetch_or(doubts, 1U << owners->crowd);
}

uint32_t owners_of_undated_sample(struct owners *owners) {
    see_crowd(owners);
    if (owners->crowd == CROWD_PROCESSES)
        return NO_ID;
    note_doubt(owners);
    return owners->last_tid;
}

uint32_t owners_take_context(struct owners *owners, uint32_t tid) {
    /* 0 is the idle task in any namespace, unless it is a register that nobody set. */
    bool is_idle = !tid && !follows_threads(owners);
    owners->is_stated |= tid && tid != NO_ID && !owners->is_stated && owners_accept(owners, tid);
    if (owners->is_stated || is_idle)
        return tid;
    see_crowd(owners);
    return owners->is_dated ? NO_ID : owners->last_tid == NO_ID ? tid : owners->last_tid;
}

uint32_t owners_take_time(struct owners *owners, uint64_t time, uint32_t current, bool has_run) {
    if (owners->is_stated || owners->crowd <= CROWD_ONE_THREAD)
        return NO_ID;
    uint32_t tid = owners_at(owners, time);
    owners->is_dated = true;
    owners->is_late |= has_run && tid != current;
    return tid;
}

void owners_end_trace(struct owners *owners) {
    if (owners->crowd && !owners->is_stated && (!owners->is_dated || owners->is_late))
        note_doubt(owners);
}

void owners_report(const struct decode_context *context, struct profile *out) {
    static const char remedy[] =
        "Run perf outside the container, on a kernel with CONFIG_PID_IN_CONTEXTIDR, or record "
        "with --per-thread.";
    unsigned doubts = context->switches.doubts;
    if (doubts & 1U << CROWD_PROCESSES)
        problem_add(out, CAUSE_UNSURE_PROCESS,
                    "The trace names no thread, and several processes took turns within one piece "
                    "of it. Code of one may be lost, or counted as another's.",
                    remedy);
    if (doubts & 1U << CROWD_ONE_PROCESS)
        problem_add(out, CAUSE_UNSURE_THREAD,
                    "The trace or samples name no thread, and threads of one process took turns "
                    "within one buffer. The code is right, but may be put on the wrong thread.",
                    remedy);
}
