#include "stages/decode/endings/last_steps.h"

#include "pipeline/base/intern.h"
#include "stages/decode/calltree/follow.h"
#include "stages/decode/calltree/system_calls.h"
#include "stages/decode/etm/protocol/exceptions.h"

enum { LAST_CALLS = 16, OUTER_FRAMES = 32, INNER_FRAMES = 96 };

static const struct cut more_frames = {"[more frames]"};

/* The note of a stack. */
struct history {
    struct trail_step calls[LAST_CALLS]; /* a ring */
    uint64_t call_count;
    size_t
        fault; /* the index of the outermost fault of user code that is still open, plus 1; or 0 */
    bool has_exited;
};

static struct history *history_of(struct call_stack *stack) {
    if (!stack->note)
        stack->note = memory_zeroed(1, sizeof(struct history));
    return stack->note;
}

static void death_free(struct death *death) {
    if (death) {
        vec_free(&death->stack);
        vec_free(&death->calls);
    }
    free(death);
}

static struct location last_of(const struct block *block) {
    return (struct location){block->module, block_last(block), true};
}

/* The stack is that of the outermost `count` frames. `at`, if known, is in the innermost one. */
static struct death *note_death(struct call_stack *stack, size_t count, struct location at) {
    struct paths *paths = &stack->tracker->paths;
    const struct open_frame *frames = stack->frames.items;
    uint64_t time = call_stack_time_of(stack, stack->now.ticks);
    struct death death = {{.number = (uint64_t)stack->cpu << 32 | stack->tid,
                           stack->source.cpu,
                           stack->pid,
                           stack->tid,
                           stack->comm,
                           time ? time : stack->source.time},
                          at};
    for (size_t i = 0; i < count; i++) {
        if (i == OUTER_FRAMES && count > OUTER_FRAMES + INNER_FRAMES) {
            vec_push(&death.stack,
                     (struct trail_step){paths_cut_step(paths, &more_frames), OUTER_FRAMES});
            i = count - INNER_FRAMES;
        }
        uint32_t step = frames[i].step;
        if (i + 1 == count && at.is_in_file && frames[i].module)
            step = paths_code_step(paths, at, 0);
        else if (frames[i].last)
            step = paths_code_step(paths, last_of(frames[i].last), 0);
        vec_push(&death.stack, (struct trail_step){step, (uint32_t)i});
    }
    if (at.module && !at.is_in_file)
        vec_push(&death.stack, (struct trail_step){paths_code_step(paths, at, 0), (uint32_t)count});
    const struct history *history = history_of(stack);
    for (uint64_t i = history->call_count - min_u64(history->call_count, LAST_CALLS);
         i < history->call_count; i++)
        vec_push(&death.calls, history->calls[i % LAST_CALLS]);
    return memory_copy(&death, sizeof death);
}

/* The fault that the kernel is handling, if that is one of its own. */
static struct death *kernel_fault(const struct call_stack *stack, size_t index) {
    while (index && stack->frames.items[index].role != BARRIER_EXCEPTION)
        index--;
    struct death *death = stack->frames.items[index].note;
    return death && death->is_in_kernel ? death : NULL;
}

static void enter(struct call_stack *stack, size_t index) {
    struct open_frame *frame = &stack->frames.items[index];
    struct history *history = history_of(stack);
    if (!frame->module || frame->role == ENTERED_UNSEEN || frame->span.kind == SPAN_STUBS)
        return;
    history->calls[history->call_count++ % LAST_CALLS] =
        (struct trail_step){frame->step, (uint32_t)index};
    struct landmark landmark =
        landmarks_at(&stack->tracker->landmarks, frame->module, frame->span.start);
    if (landmark.kind != LANDMARK_FATAL)
        return;
    struct death *death = frame->module->is_kernel ? kernel_fault(stack, index) : NULL;
    if (!death) {
        const struct block *caller = index ? frame[-1].last : NULL;
        frame->note = death =
            note_death(stack, index, caller ? last_of(caller) : (struct location){0});
    }
    if (!death->record.reached)
        death->record.reached = landmark.name;
}

static void leave(struct call_stack *stack, const struct reading *end) {
    (void)end;
    struct history *history = history_of(stack);
    death_free(vec_last(&stack->frames)->note);
    if (history->fault == stack->frames.count)
        history->fault = 0;
}

static struct death *open_fault(struct call_stack *stack) {
    size_t fault = history_of(stack)->fault;
    return fault ? stack->frames.items[fault - 1].note : NULL;
}

/* User code that runs above a fault is a signal handler's. The thread has survived if it goes on
 * once that has returned, as it does when the handler moves it elsewhere. */
static void run(struct call_stack *stack, const struct dated_event *dated) {
    const struct block *block = dated->event.block;
    struct history *history = history_of(stack);
    struct death *death = open_fault(stack);
    if (!death || block->module->is_kernel)
        return;
    if (death->has_left_handler) {
        death_free(death);
        stack->frames.items[history->fault - 1].note = NULL;
        history->fault = 0;
        return;
    }
    if (!death->has_handler)
        death->handler = (struct location){block->module, block->address, true};
    death->has_handler = true;
    size_t base = stack->frames.count - 1;
    while (base > history->fault && stack->frames.items[base].role == ENTERED_BY_JUMP)
        base--;
    death->has_handler_returned |= block->is_return && base == history->fault;
}

static struct death *note_fault(struct call_stack *stack, const struct flow_event *exception) {
    const struct block *at = exception->block, *last = vec_last(&stack->frames)->last;
    const struct transfer next = stack->next;
    uint64_t address = at->address + exception->value;
    bool is_unmapped = at->module == stack->tracker->layouts.modules->unmapped,
         is_fetch = exception->detail == EXCEPTION_INSTRUCTION_FAULT ||
                    (exception->detail == EXCEPTION_ALIGNMENT && (is_unmapped || address % 2)),
         has_branched = next.kind == GO_JUMP || next.kind == GO_CALL || next.kind == GO_RETURN;
    bool is_branch = is_fetch && has_branched && last && !next.unreadable;
    struct location cause = {at->module, at->address, at->exit != EXIT_ABSENT};
    if (is_branch) {
        cause = last_of(last);
    } else if (cause.is_in_file) {
        /* The fault may have come at the first instruction of a frame. */
        follow_to_code(stack, (struct destination){cause, address});
        call_stack_settle(stack);
        stack->next = (struct transfer){GO_ONWARD, address};
    } else if (is_unmapped && is_fetch) {
        cause = (struct location){0};
    }
    struct death *death = note_death(stack, stack->frames.count, cause);
    const struct module *place = cause.module || !last ? cause.module : last->module;
    death->is_in_kernel = place && place->is_kernel;
    death->record.exception = exception_name(exception->detail);
    death->record.is_branch = is_branch;
    death->record.is_return = is_branch && next.kind == GO_RETURN;
    death->record.target = address;
    death->record.is_unmapped = is_unmapped && is_fetch;
    return death;
}

static void *interrupt(struct call_stack *stack, const struct flow_event *exception) {
    struct history *history = history_of(stack);
    struct death *outer = open_fault(stack);
    if (exception->detail == EXCEPTION_CALL) {
        history->has_exited |= system_call_number(stack) == SYSTEM_CALL_EXIT_GROUP;
        if (outer)
            outer->has_left_handler = outer->has_handler_returned;
    }
    if (!exception_is_fault(exception->detail))
        return NULL;
    struct death *death = note_fault(stack, exception);
    if (!death->is_in_kernel && !history->fault)
        history->fault = stack->frames.count + 1;
    return death;
}

/* The first thing to go wrong is the cause of the rest. */
static void end(struct call_stack *stack) {
    struct last_steps *steps = stack->tracker->owner;
    vec_each (frame, &stack->frames) {
        struct death *death = frame->note;
        if (!death || (death->is_in_kernel && !death->record.reached))
            continue;
        for (const struct open_frame *inner = frame;
             !death->record.reached && inner <= vec_last(&stack->frames); inner++)
            if (inner->note)
                death->record.reached = ((const struct death *)inner->note)->record.reached;
        death->last_fragment = stack->source.fragment;
        death->is_cut = stack->is_cut;
        vec_push(&steps->deaths, death);
        frame->note = NULL;
        return;
    }
    if (history_of(stack)->has_exited)
        table_at(&steps->ended_processes, stack->pid, 0);
}

const struct call_observer last_steps_observer = {enter, leave, run, interrupt, end};

void last_steps_free(struct last_steps *steps) {
    vec_each (death, &steps->deaths)
        death_free(*death);
    vec_free(&steps->deaths);
    table_free(&steps->ended_processes);
}
