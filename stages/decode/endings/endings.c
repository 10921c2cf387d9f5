#include "stages/decode/endings/endings.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "stages/decode/calltree/tracker.h"
#include "stages/decode/endings/last_steps.h"
#include "stages/decode/etm/suspects.h"

/* A snapshot shows a thread's end only if the exit follows it this closely, in nanoseconds. */
enum { LONGEST_DYING = 100 * 1000 * 1000 };

static bool starts_fatal_function(void *landmarks, const struct block *block) {
    return landmarks_at(landmarks, block->module, block->address).kind == LANDMARK_FATAL;
}

/* Trace that is switched on and off may stop anywhere. */
static bool is_intermittent(const struct whole_trace *trace, const struct profile *results) {
    profile_each (problem, results, problem)
        if (problem->cause == CAUSE_STROBING || problem->cause == CAUSE_FILTER_TRIGGER ||
            problem->cause == CAUSE_AUX_ACTION)
            return true;
    return trace->context->options->cpus.count;
}

/* By fragment: the earliest place at which a later one has trace missing. */
static struct table find_next_losses(const struct whole_trace *trace) {
    struct table losses = {0};
    uint64_t next = UINT64_MAX;
    for (size_t i = trace->count; i--;) {
        const struct fragment_record *fragment = &trace->pieces[i].fragment;
        table_at(&losses, table_key(fragment), 0)->number = next;
        if (fragment->flags &
            (FRAGMENT_LOST_BEFORE | FRAGMENT_LOST_AFTER | FRAGMENT_SKIPPED_BEFORE))
            next = min_u64(next, fragment->place);
    }
    return losses;
}

/* Whether the thread exited with no trace missing since its last. */
static bool exits_next(const struct whole_trace *trace, const struct table *next_losses,
                       const struct death *death) {
    const struct task_record *exit =
        exits_ending(trace->exits, &trace->context->tasks, (uint32_t)death->record.tid);
    const struct fragment_record *last = death->last_fragment;
    return exit && (exit->tid == death->record.tid || exit->place > last->place) &&
           !death->is_cut && !(last->flags & FRAGMENT_LOST_AFTER) &&
           !(last->flags & FRAGMENT_SNAPSHOT && exit->time > span_end(last->time, LONGEST_DYING)) &&
           exit->place <= table_find(next_losses, table_key(last), 0)->number;
}

/* Whether no kernel could have served the fault, or the thread itself gave up. */
static bool is_sure(const struct death *death) {
    return death->record.reached || (death->record.is_unmapped && !death->has_handler);
}

/* A thread that waits for a page is killed with the rest when another ends the process. */
static bool is_bystander(const struct last_steps *steps, const struct death *death) {
    return !death->has_handler && table_find(&steps->ended_processes, death->record.pid, 0);
}

static void publish_trail(const struct death *death, enum trail_kind trail,
                          const struct call_tracker *tracker, struct profile *out) {
    const struct trail_steps *steps = trail == TRAIL_STACK ? &death->stack : &death->calls;
    vec_each (step, steps) {
        struct frame_record frame =
            paths_describe(&tracker->paths, step->step, tracker->layouts.modules, out);
        profile_add(out, trail, death->record.recording, trail, death->record.number,
                    (uint64_t)(step - steps->items), step->depth, frame.kind, frame.name,
                    frame.address);
    }
}

static void publish(struct death *death, const struct call_tracker *tracker, struct profile *out) {
    struct ending_record *record = &death->record;
    struct modules *modules = tracker->layouts.modules;
    record->recording = tracker->context->recording.id;
    if (death->cause.module)
        record->image = modules_publish(modules, death->cause, false, out);
    record->address = death->cause.address;
    if (death->handler.module)
        record->handler_image = modules_publish(modules, death->handler, false, out);
    record->handler = death->handler.address;
    profile_put(out, RECORD_ENDING, record);
    publish_trail(death, TRAIL_STACK, tracker, out);
    publish_trail(death, TRAIL_LAST_CALLS, tracker, out);
}

static void follow_to_the_end(const struct whole_trace *trace, size_t first,
                              struct etm_worker *worker, struct last_steps *steps,
                              struct profile *out) {
    VEC(struct piece *) pieces = {0};
    for (size_t i = first; i < trace->count; i++)
        vec_push(&pieces, &trace->pieces[i]);
    struct call_tracker tracker;
    tracker_run(&tracker,
                &(struct replay){worker, trace->context, pieces.items, pieces.count, true},
                &last_steps_observer, steps);
    bool may_stop_anywhere = is_intermittent(trace, out);
    struct table next_losses = find_next_losses(trace);
    vec_each (death, &steps->deaths)
        if (is_sure(*death) || (*death)->has_handler)
            table_at(&steps->ended_processes, (*death)->record.pid, 0);
    vec_each (item, &steps->deaths) {
        struct death *death = *item;
        if (id_ranges_choose(&trace->context->options->times, death->record.time) &&
            (is_sure(death) || (!may_stop_anywhere && exits_next(trace, &next_losses, death) &&
                                !is_bystander(steps, death))))
            publish(death, &tracker, out);
    }
    table_free(&next_losses);
    tracker_free(&tracker);
    vec_free(&pieces);
}

void endings_find(const struct whole_trace *trace, struct etm_worker *const *workers, size_t count,
                  struct profile *out) {
    struct last_steps steps = {0};
    struct landmarks landmarks = {0};
    bool gave_up = false;
    for (size_t i = 0; i < count && !gave_up; i++)
        gave_up = suspects_any_block(workers[i], starts_fatal_function, &landmarks);
    landmarks_free(&landmarks);
    struct table suspects = suspects_find(workers, count, trace->exits, &trace->context->tasks);
    if (gave_up || suspects.count) {
        /* No stack reaches back past a loss, which is also the usual cause of a false suspicion. */
        struct etm_worker *worker = etm_worker_new();
        size_t first = trace->count;
        while (first && (gave_up || !suspects_follow_losses(&suspects, worker)))
            etm_decode(worker, trace->context, &trace->pieces[--first]);
        table_free(&suspects);
        suspects = suspects_find(&worker, 1, trace->exits, &trace->context->tasks);
        if (gave_up || suspects.count)
            follow_to_the_end(trace, first, worker, &steps, out);
        etm_worker_free(worker);
    }
    table_free(&suspects);
    last_steps_free(&steps);
}
