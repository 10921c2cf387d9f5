#include "stages/decode/calltree/follow.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/a64.h"
#include "stages/decode/etm/protocol/exceptions.h"

/* A search for a frame gives up after this many, so that no trace takes quadratic time. */
enum { LONGEST_SEARCH = 1 << 14 };
/* Past this many tail calls in a row, each replaces the last. */
enum { LONGEST_TAIL = 64 };

#define NO_FRAME SIZE_MAX

const struct cut trace_lost = {"[trace lost]"};
static const struct cut not_traced = {"[not traced]"};

const struct cut *follow_unseen_callers(const struct call_tracker *tracker) {
    static const struct cut untraced = {"[callers not traced]"}, unread = {"[callers not read]"};
    return tracker->context->options->last ? &unread : &untraced;
}

static struct open_frame *top_of(const struct call_stack *stack) {
    static struct open_frame none = {ENTERED_UNSEEN};
    return stack->frames.count ? vec_last(&stack->frames) : &none;
}

static bool is_barrier(const struct open_frame *frame) {
    return frame->role >= BARRIER_EXCEPTION;
}

static bool holds(const struct open_frame *frame, struct destination at) {
    return frame->module == at.location.module && at.location.address >= frame->span.start &&
           at.location.address < frame->span.end;
}

static size_t search_floor(const struct call_stack *stack) {
    return stack->frames.count - min_u64(stack->frames.count, LONGEST_SEARCH);
}

/* The innermost frame that no tail call entered: the next return ends it and all above it. */
static size_t tail_base(const struct call_stack *stack) {
    size_t index = stack->frames.count - 1;
    while (index && stack->frames.items[index].role == ENTERED_BY_JUMP)
        index--;
    return index;
}

static struct function_span span_at(const struct call_stack *stack, struct destination at) {
    return layouts_function_at(&stack->tracker->layouts, at.location);
}

static void enter(struct call_stack *stack, struct destination at, enum frame_role role,
                  uint64_t return_to) {
    struct function_span span = span_at(stack, at);
    struct location start = at.location;
    if (span.kind == SPAN_FUNCTION || span.kind == SPAN_PIECE)
        start.address = span.start;
    call_stack_push(stack,
                    (struct open_frame){role, paths_code_step(&stack->tracker->paths, start, 0),
                                        .module = start.module, span, return_to,
                                        .is_stub = span.kind == SPAN_STUBS});
}

static bool is_program_start(struct destination at) {
    return at.location.address == at.location.module->finding.image->entry &&
           !at.location.module->is_kernel;
}

/* A thread's own trace stops as the scheduler takes it off the CPU, and starts again in other calls
 * of the scheduler's. The frames outside that are still there. */
static bool wait_in_scheduler(struct call_stack *stack) {
    size_t scheduler = NO_FRAME;
    for (size_t i = stack->frames.count; i-- > search_floor(stack);) {
        const struct open_frame *frame = &stack->frames.items[i];
        if (frame->module && !frame->module->is_kernel)
            break;
        if (frame->module && frame->role != ENTERED_UNSEEN &&
            landmarks_at(&stack->tracker->landmarks, frame->module, frame->span.start).kind ==
                LANDMARK_SCHEDULER)
            scheduler = i;
    }
    if (scheduler == NO_FRAME)
        return false;
    call_stack_cut(stack, scheduler + 1);
    call_stack_push(
        stack,
        (struct open_frame){BARRIER_UNTRACED, paths_cut_step(&stack->tracker->paths, &not_traced)});
    return true;
}

static void start_over(struct call_stack *stack, struct destination at) {
    bool waits = at.location.module->is_kernel && wait_in_scheduler(stack);
    if (is_program_start(at))
        call_stack_restart(stack, NULL);
    else if (!waits &&
             (stack->frames.count != 1 || top_of(stack)->module || is_barrier(top_of(stack))))
        call_stack_restart(stack, follow_unseen_callers(stack->tracker));
    enter(stack, at, is_program_start(at) ? ENTERED_BY_CALL : ENTERED_UNSEEN, 0);
}

/* Leaves the innermost frame that returns to the address. */
static bool return_to_caller(struct call_stack *stack, uint64_t address) {
    for (size_t i = stack->frames.count; i-- > search_floor(stack);) {
        const struct open_frame *frame = &stack->frames.items[i];
        if (frame->role == BARRIER_EXCEPTION)
            return false;
        if (frame->return_to == address) {
            call_stack_keep(stack, i);
            return true;
        }
    }
    return false;
}

/* For longjmp and thrown exceptions. Of a function's frames, the one that called from just before
 * the address is the one that called setjmp. */
static bool unwind_to_holder(struct call_stack *stack, struct destination at) {
    size_t holder = NO_FRAME;
    for (size_t i = stack->frames.count; i-- > search_floor(stack);) {
        const struct open_frame *frame = &stack->frames.items[i];
        bool has_called = frame->call_sites & call_site_bit(at.address);
        if (!holds(frame, at) || (holder != NO_FRAME && !has_called))
            continue;
        holder = i;
        if (has_called)
            break;
    }
    if (holder != NO_FRAME)
        call_stack_keep(stack, holder + 1);
    return holder != NO_FRAME;
}

static void follow_return(struct call_stack *stack, struct destination at) {
    size_t base = tail_base(stack);
    if (!stack->frames.items[base].return_to && base) {
        call_stack_keep(stack, base);
        if (top_of(stack)->role != BARRIER_UNTRACED || !return_to_caller(stack, at.address))
            enter(stack, at, ENTERED_UNSEEN, 0);
    } else if (!return_to_caller(stack, at.address) && !unwind_to_holder(stack, at)) {
        start_over(stack, at);
    }
}

/* Functions that jump to each other in a circle take turns in the frames that they have. */
static void make_tail_call(struct call_stack *stack, struct destination at) {
    struct open_frame left = *top_of(stack);
    size_t base = tail_base(stack), replaced = stack->frames.count;
    if (left.is_stub || replaced - base >= LONGEST_TAIL)
        replaced--;
    for (size_t i = base; i < replaced; i++)
        if (holds(&stack->frames.items[i], at))
            replaced = i;
    struct open_frame old = replaced < stack->frames.count ? stack->frames.items[replaced]
                                                           : (struct open_frame){ENTERED_BY_JUMP};
    call_stack_keep(stack, replaced);
    enter(stack, at, old.role == ENTERED_UNSEEN ? ENTERED_BY_CALL : old.role, old.return_to);
    top_of(stack)->is_stub |= left.is_binding;
}

static void follow_jump(struct call_stack *stack, struct destination at, bool is_indirect) {
    struct open_frame *top = top_of(stack);
    if (holds(top, at)) {
        top->is_binding |= top->span.kind == SPAN_STUBS && at.location.address == top->span.start;
        return;
    }
    struct function_span span = span_at(stack, at);
    bool is_start =
        span.kind == SPAN_STUBS || span.kind == SPAN_UNKNOWN || at.location.address == span.start;
    if (span.kind == SPAN_PIECE)
        return;
    bool is_new_program = is_indirect && is_program_start(at);
    if (!is_new_program && (is_start || !is_indirect || top->is_stub)) {
        size_t holder = stack->frames.count - 1;
        while (holder > tail_base(stack) && !holds(&stack->frames.items[holder], at))
            holder--;
        if (!is_start && holds(&stack->frames.items[holder], at))
            call_stack_keep(stack, holder + 1);
        else
            make_tail_call(stack, at);
    } else if (!is_new_program && stack->frames.items[tail_base(stack)].return_to == at.address) {
        call_stack_keep(stack, tail_base(stack));
    } else if (is_new_program || !unwind_to_holder(stack, at)) {
        start_over(stack, at);
    }
}

/* A system call may be run again, and the kernel may do the work of a trapped instruction. */
static bool resumes_at(const struct open_frame *barrier, uint64_t address) {
    bool is_trap =
        barrier->exception == EXCEPTION_TRAP || barrier->exception == EXCEPTION_INSTRUCTION_DEBUG;
    return barrier->return_to == address ||
           (barrier->exception == EXCEPTION_CALL && barrier->return_to == address + A64_WIDTH) ||
           (is_trap && barrier->return_to + A64_WIDTH == address);
}

/* Goes back to what an exception interrupted at the address. */
static bool leave_exception(struct call_stack *stack, uint64_t address) {
    for (size_t i = stack->frames.count; i-- > search_floor(stack);) {
        const struct open_frame *frame = &stack->frames.items[i];
        if (frame->role != BARRIER_EXCEPTION || !resumes_at(frame, address))
            continue;
        stack->next = frame->return_to == address ? frame->interrupted
                                                  : (struct transfer){GO_ONWARD, address};
        stack->interrupted_at = frame->entered;
        call_stack_keep(stack, i);
        if (stack->next.kind == GO_RETURN)
            stack->returned = &stack->interrupted_at;
        return true;
    }
    return false;
}

static void follow_barrier(struct call_stack *stack, struct destination at) {
    const struct transfer *next = &stack->next;
    size_t kept = stack->frames.count;
    while (next->after_exception_return && kept && !is_barrier(&stack->frames.items[kept - 1]))
        kept--;
    call_stack_keep(stack, kept);
    bool is_untraced = top_of(stack)->role == BARRIER_UNTRACED,
         is_start = span_at(stack, at).start == at.location.address;
    bool is_handler = !is_untraced && !next->after_gap && !next->after_exception_return;
    /* After a gap, a frame of the right function may be an old one that the gap hid the end of. */
    bool is_trace_whole = next->unreadable || !next->after_gap;
    if (is_untraced && return_to_caller(stack, at.address))
        return;
    if (is_barrier(top_of(stack)) && !is_program_start(at) && (is_start || is_handler)) {
        top_of(stack)->has_traced_handler |= is_handler;
        enter(stack, at, ENTERED_BY_CALL, 0);
    } else if (is_program_start(at) || !is_trace_whole || !unwind_to_holder(stack, at)) {
        start_over(stack, at);
    }
}

/* Whether the flow is just where it would be, had trace not been off. */
static bool is_seamless(const struct call_stack *stack, struct destination at) {
    const struct transfer *next = &stack->next;
    if (next->unreadable)
        return false;
    if (next->target || !next->after_gap)
        return !next->target || next->target == at.address;
    return next->kind == GO_RETURN ? stack->frames.items[tail_base(stack)].return_to == at.address
                                   : next->kind == GO_JUMP && holds(top_of(stack), at);
}

/* The thread branched into code that the trace does not show. */
static void enter_untraced(struct call_stack *stack) {
    struct transfer next = stack->next;
    struct paths *paths = &stack->tracker->paths;
    struct open_frame barrier = {BARRIER_UNTRACED,
                                 .return_to = next.kind == GO_CALL ? next.return_to : 0};
    barrier.step = next.unreadable ? paths_code_step(paths, (struct location){next.unreadable}, 0)
                                   : paths_cut_step(paths, &not_traced);
    if (next.kind == GO_RETURN ||
        (next.kind == GO_JUMP && top_of(stack)->is_stub && stack->frames.count > 1)) {
        size_t base = next.kind == GO_RETURN ? tail_base(stack) : stack->frames.count - 1;
        barrier.return_to = next.kind == GO_JUMP ? top_of(stack)->return_to : 0;
        call_stack_keep(stack, base);
    }
    if (top_of(stack)->role != BARRIER_UNTRACED) {
        call_stack_push(stack, barrier);
        if (next.kind != GO_RETURN)
            call_stack_settle(stack);
    }
    stack->next =
        (struct transfer){GO_FROM_BARRIER, .after_gap = true, .unreadable = next.unreadable};
}

void follow_to_code(struct call_stack *stack, struct destination at) {
    struct transfer *next = &stack->next;
    bool may_be_back = next->after_gap || next->after_exception_return || next->unreadable;
    if (next->kind == GO_FROM_BARRIER && may_be_back)
        leave_exception(stack, at.address);
    if (next->kind != GO_FROM_BARRIER && next->kind != GO_UNKNOWN && !is_seamless(stack, at)) {
        if (next->kind == GO_ONWARD)
            next->kind = GO_UNKNOWN;
        else
            enter_untraced(stack);
    }
    switch (next->kind) {
    case GO_UNKNOWN:
        start_over(stack, at);
        break;
    case GO_CALL:
        enter(stack, at, ENTERED_BY_CALL, next->return_to);
        break;
    case GO_RETURN:
        follow_return(stack, at);
        break;
    case GO_FROM_BARRIER:
        follow_barrier(stack, at);
        break;
    default:
        follow_jump(stack, at, !next->target);
    }
    stack->returned = NULL;
}

void follow_exception(struct call_stack *stack, const struct flow_event *exception) {
    struct call_tracker *tracker = stack->tracker;
    uint64_t address = exception->block->address + exception->value;
    if (stack->next.kind == GO_FROM_BARRIER)
        leave_exception(stack, address);
    stack->returned = NULL;
    if (!stack->frames.count)
        call_stack_restart(stack, follow_unseen_callers(tracker));
    void *note =
        tracker->observer->interrupt ? tracker->observer->interrupt(stack, exception) : NULL;
    uint32_t step = paths_named_step(&tracker->paths, FRAME_MARK,
                                     intern_format("[%s]", exception_name(exception->detail)));
    call_stack_push(stack, (struct open_frame){BARRIER_EXCEPTION, step, .return_to = address,
                                               .interrupted = stack->next, exception->detail,
                                               .note = note});
    stack->next = (struct transfer){GO_FROM_BARRIER};
}

void follow_to_unreadable(struct call_stack *stack, struct destination at) {
    if (stack->next.kind == GO_FROM_BARRIER)
        leave_exception(stack, at.address);
    stack->returned = NULL;
    if (!stack->next.unreadable)
        stack->next.unreadable = at.location.module;
}
