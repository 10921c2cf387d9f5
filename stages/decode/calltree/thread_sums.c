#include "stages/decode/calltree/thread_sums.h"

#include "pipeline/analysis/cycles.h"
#include "pipeline/base/intern.h"

void thread_sums_add(struct thread_sums *sums, struct call_stack *stack,
                     const struct flow_event *range) {
    struct open_frame *frame = vec_last(&stack->frames);
    if (!frame->thread_sum || sums->all.items[frame->thread_sum - 1].comm != stack->comm) {
        struct table_entry *entry = table_at(&sums->numbers, table_key(stack->comm),
                                             (uint64_t)stack->tid << 32 | frame->step);
        if (!entry->number) {
            vec_push(&sums->all,
                     (struct thread_sum){stack->pid, stack->tid, frame->step, stack->comm});
            entry->number = sums->all.count;
        }
        frame->thread_sum = (uint32_t)entry->number;
    }
    struct thread_sum *sum = &sums->all.items[frame->thread_sum - 1];
    sum->instructions += block_instructions(range->block);
    sum->millicycles += range->millicycles;
}

void thread_sums_publish(const struct thread_sums *sums, const struct call_tracker *tracker,
                         struct profile *out) {
    uint64_t millicycles = 0;
    vec_each (sum, &sums->all) {
        struct frame_record frame =
            paths_describe(&tracker->paths, sum->step, tracker->layouts.modules, out);
        profile_add(out, thread_sample, tracker->event, frame.name, frame.address, sum->pid,
                    sum->tid, sum->comm, sum->instructions, sum->instructions);
        uint64_t cycles = whole_cycles(millicycles + sum->millicycles) - whole_cycles(millicycles);
        millicycles += sum->millicycles;
        if (cycles)
            profile_add(out, thread_sample, intern(TRACE_CYCLES_EVENT), frame.name, frame.address,
                        sum->pid, sum->tid, sum->comm, cycles, cycles);
    }
}

void thread_sums_free(struct thread_sums *sums) {
    vec_free(&sums->all);
    table_free(&sums->numbers);
}
