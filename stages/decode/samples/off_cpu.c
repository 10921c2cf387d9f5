#include "stages/decode/samples/off_cpu.h"

#include "pipeline/base/intern.h"

/* If fewer waits than one in this many have no end, they are left out, and the rest is exact. */
enum { RARE_MISS = 50 };

static int compare_turns(const void *left_item, const void *right_item) {
    const struct turn *left = left_item, *right = right_item;
    return left->tid != right->tid     ? compare_u64(left->tid, right->tid)
           : left->time != right->time ? compare_u64(left->time, right->time)
                                       : compare_u64(left->is_out, right->is_out);
}

static void add_switch_records(struct off_cpu *off_cpu, const struct switches *switches) {
    for (const struct table_entry *entry = NULL; (entry = table_next(&switches->by_cpu, entry));)
        vec_each (change, (const struct switch_list *)entry->pointer)
            if (!change->is_out)
                vec_push(&off_cpu->turns, (struct turn){change->time, (uint32_t)change->tid});
}

/* The idle task does not wait, and a thread's last wait has no end in the recording. */
static bool starts_wait(const struct off_cpu *off_cpu, const struct turn *turn) {
    return turn->is_out && turn->time && turn->tid && turn->tid != NO_ID &&
           turn != vec_last(&off_cpu->turns) && turn[1].tid == turn->tid;
}

static void report_misses(bool is_bound, uint64_t count, struct profile *out) {
    problem_add(
        out, is_bound ? CAUSE_WAIT_BOUNDED : CAUSE_WAIT_UNENDED, .count = count,
        .message = is_bound
                       ? "The recording does not say when threads got a CPU back, so time off the "
                         "CPU is an upper bound: it takes in what each ran until its next switch."
                       : "The recording lacks the end of some waits, which are left out of the "
                         "time off the CPU.",
        .remedy = "Use `perf record --switch-events`, or record all CPUs with `perf record -a`.");
}

void off_cpu_finish(struct off_cpu *off_cpu, const struct decode_context *context,
                    struct paths *paths, struct threads *threads, struct profile *out) {
    if (!off_cpu->turns.count)
        return;
    add_switch_records(off_cpu, &context->switches);
    vec_sort(&off_cpu->turns, compare_turns);
    uint64_t waits = 0, misses = 0, chosen_misses = 0;
    vec_each (turn, &off_cpu->turns) {
        waits += starts_wait(off_cpu, turn);
        misses += starts_wait(off_cpu, turn) && turn[1].is_out;
    }
    bool is_bound = misses * RARE_MISS > waits;
    struct measure_record measure = {intern(is_bound ? OFF_CPU_BOUND_EVENT : OFF_CPU_EVENT),
                                     MEASURE_OFF_CPU, true};
    vec_each (turn, &off_cpu->turns) {
        if (!turn->node || !starts_wait(off_cpu, turn))
            continue;
        chosen_misses += turn[1].is_out;
        if (turn[1].is_out && !is_bound)
            continue;
        uint32_t index = paths_sums_of(paths, measure.event, turn->node);
        paths->sums.items[index].samples++;
        paths->sums.items[index].period += turn[1].time - turn->time;
        threads_add(threads, threads_sums_like(threads, measure.event, turn->thread_sums),
                    turn[1].time - turn->time);
        measure.samples++;
        measure.period += turn[1].time - turn->time;
    }
    if (measure.samples)
        profile_put(out, RECORD_MEASURE, &measure);
    if (chosen_misses)
        report_misses(is_bound, chosen_misses, out);
}
