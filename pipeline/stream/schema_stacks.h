/* The records of samples and call graphs, numbered from 60 to 79. See schema.h.
 *
 * A call graph is of one `event`: a sampled event's name, OFF_CPU_EVENT or TRACE_EVENT. Its
 * figures come in pairs. `samples` counts, and `period` weighs: it is the sum of the samples'
 * periods, nanoseconds for time off the CPU, and like `samples` instructions for trace. */
#ifndef TRACEMILL_STREAM_SCHEMA_STACKS_H
#define TRACEMILL_STREAM_SCHEMA_STACKS_H

#define OFF_CPU_EVENT "off-cpu"
#define OFF_CPU_BOUND_EVENT "off-cpu-at-most" /* where the ends of the waits were not recorded */
#define TRACE_EVENT "trace"
#define TRACE_CYCLES_EVENT "trace-cycles" /* the same calls, with cycles for both figures */

/* These values are stored, so add new ones only at the end. */
enum measure_kind {
    MEASURE_COUNTER,
    MEASURE_CLOCK,
    MEASURE_TRACEPOINT,
    MEASURE_OFF_CPU,
    MEASURE_TRACE
};

enum sampler_flag {
    SAMPLER_HAS_CHAINS = 1,
    SAMPLER_HAS_STACKS = 2,         /* for DWARF unwinding */
    SAMPLER_IS_SWITCH = 4,          /* each sample is a thread leaving its CPU */
    SAMPLER_BRANCHES_ARE_CALLS = 8, /* the branch stack holds the open calls */
    SAMPLER_HAS_EVERY_BRANCH = 16,  /* it leaves out no kind of taken branch */
};

/* MODE_32_BIT_TASK is added to one of the others. */
enum sample_mode { MODE_USER, MODE_KERNEL, MODE_GUEST, MODE_32_BIT_TASK = 4 };

/* Words in a chain that say whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* a cookie: the rest is in a record of its own */
#define CONTEXT_LOWEST ((uint64_t)-4095)

enum trace_field_kind {
    TRACE_FIELD_UNSIGNED,
    TRACE_FIELD_SIGNED,
    TRACE_FIELD_TEXT,
    TRACE_FIELD_TEXT_AT,    /* holds the text's offset and size */
    TRACE_FIELD_TEXT_AFTER, /* the same, with the offset counted from the field's end */
};

enum frame_kind {
    FRAME_THREAD,  /* the root of a path; named by the thread's comm */
    FRAME_CODE,    /* in an image that has names */
    FRAME_UNNAMED, /* in one that has none */
    FRAME_MARK,    /* says why frames are missing here, or that an exception was taken */
    FRAME_INLINED, /* only in derived records */
};

enum call_step {
    CALL_ENTER,
    CALL_RESUME /* was entered unseen */,
    CALL_LEAVE,
    CALL_UNTRACED, /* all of an exception whose handler was not traced */
};

/* clang-format off */

/* An event that has samples. `event` is its index in the recording. */
#define FIELDS_sampler(F, T) \
    F(T, event, NUMBER, KEY) \
    F(T, name, STRING, KEY) \
    F(T, kind, NUMBER, KEY) /* enum measure_kind */ \
    F(T, flags, HEX, KEY) /* enum sampler_flag */ \
    F(T, register_mask, HEX, KEY) \
    F(T, longest_chain, NUMBER, KEY) \
    F(T, stack_size, NUMBER, KEY) \
    F(T, part, STRING, KEY) /* this and `core` as in `measure_part`; else empty */ \
    F(T, core, STRING, KEY)

/* A field in the raw data of a tracepoint's samples. */
#define FIELDS_trace_field(F, T) \
    F(T, event, NUMBER, KEY) \
    F(T, name, STRING, KEY) \
    F(T, kind, NUMBER, KEY) /* enum trace_field_kind */ \
    F(T, offset, NUMBER, KEY) \
    F(T, size, NUMBER, KEY)

/* The byte fields are as the kernel wrote them, without their counts. */
#define FIELDS_sample(F, T) \
    F(T, event, NUMBER, KEY) \
    F(T, place, NUMBER, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, cpu, NUMBER, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, mode, NUMBER, KEY) /* enum sample_mode */ \
    F(T, address, HEX, KEY) \
    F(T, period, NUMBER, KEY) \
    F(T, chain, BYTES, KEY) \
    F(T, registers, BYTES, KEY) \
    F(T, stack, BYTES, KEY) \
    F(T, branches, BYTES, KEY) \
    F(T, raw, BYTES, KEY)

/* A traced thread enters or leaves a frame, in order. */
#define FIELDS_call(F, T) \
    F(T, step, NUMBER, KEY) /* enum call_step */ \
    F(T, cpu, NUMBER, KEY) /* NO_ID, but for the idle task and a thread that is not known */ \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    F(T, time, NUMBER, KEY) /* 0 if the trace has none */ \
    F(T, instructions, NUMBER, KEY) /* that all threads ran before */ \
    F(T, kind, NUMBER, KEY) /* this and the rest as in `frame` */ \
    F(T, name, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, ticks, NUMBER, KEY) /* by the trace's own timestamps; 0 if it has none */ \
    F(T, cycles, NUMBER, KEY) /* that the thread ran before */ \
    F(T, unit, NUMBER, KEY) /* enum duration_unit, of `duration` */ \
    F(T, duration, NUMBER, KEY) /* only as it leaves */

/* The totals of one event. */
#define FIELDS_measure(F, T) \
    F(T, event, STRING, KEY) \
    F(T, kind, NUMBER, MAX) /* enum measure_kind */ \
    F(T, has_chains, NUMBER, MAX) \
    F(T, samples, NUMBER, SUM) \
    F(T, period, NUMBER, SUM)

/* The share of a measure that was recorded under another name: one kind of core's, or all of
 * perf's own "offcpu-time". Unless it is the whole, it has CALL_FUNCTION and CALL_NODE records too,
 * with `part` as their event. */
#define FIELDS_measure_part(F, T) \
    F(T, event, STRING, KEY) \
    F(T, part, STRING, KEY) \
    F(T, core, STRING, MAX) /* its PMU; empty if it is not of one kind of core */ \
    F(T, samples, NUMBER, SUM) \
    F(T, period, NUMBER, SUM)

/* The end of a call path. `id` is a hash of the whole path, so it is the same in every run. */
#define FIELDS_frame(F, T) \
    F(T, depth, NUMBER, KEY) \
    F(T, id, HEX, KEY) \
    F(T, parent, HEX, MAX) /* at the depth above */ \
    F(T, kind, NUMBER, MAX) /* enum frame_kind */ \
    F(T, name, STRING, MAX) /* of a thread or a mark; else an image's identity */ \
    F(T, address, HEX, MAX) /* in a caller, inside the call; if unnamed, a file offset or 0 */

/* What was seen with `frame` as the innermost one. */
#define FIELDS_path(F, T) \
    F(T, event, STRING, KEY) \
    F(T, frame, HEX, KEY) \
    F(T, samples, NUMBER, SUM) \
    F(T, period, NUMBER, SUM) \
    F(T, calls, NUMBER, SUM) /* only from trace */ \
    F(T, part, STRING, KEY) /* of a `measure_part`; else empty */

/* The samples of one thread at one instruction, which is named as in the innermost frame of their
 * paths. Not for trace. Older profiles lack it. */
#define FIELDS_thread_sample(F, T) \
    F(T, event, STRING, KEY) \
    F(T, image, STRING, KEY) /* empty if the sample has no address */ \
    F(T, address, HEX, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    F(T, samples, NUMBER, SUM) \
    F(T, period, NUMBER, SUM)

/* The samples of one thread in the 2^time_shift nanoseconds from `time`. Not for trace or time off
 * the CPU. */
#define FIELDS_sample_moment(F, T) \
    F(T, event, STRING, KEY) \
    F(T, recording, STRING, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    F(T, time_shift, NUMBER, MAX) \
    F(T, samples, NUMBER, SUM) \
    F(T, period, NUMBER, SUM)

/* How many samples of a tracepoint had a value in a field. Large numbers count by their range. */
#define FIELDS_field_value(F, T) \
    F(T, event, STRING, KEY) \
    F(T, field, STRING, KEY) \
    F(T, value, STRING, KEY) \
    F(T, samples, NUMBER, SUM)

/* A taken branch from the samples' branch stacks. Without names, an address is a file offset. */
#define FIELDS_sampled_branch(F, T) \
    F(T, event, STRING, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, target_image, STRING, KEY) \
    F(T, target, HEX, KEY) \
    F(T, count, NUMBER, SUM) \
    F(T, mispredicted, NUMBER, SUM) \
    F(T, estimate, NUMBER, SUM) /* of its executions; 0 unless every branch was recorded */

/* Code that ran with no taken branch between two entries of a branch stack. `last` is the branch
 * that ended it. */
#define FIELDS_sampled_range(F, T) \
    F(T, event, STRING, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, last, HEX, KEY) \
    F(T, count, NUMBER, SUM) \
    F(T, estimate, NUMBER, SUM) /* of its executions */

/* `samples` and `period` take in the callees, as perf's "children" does. */
#define CALL_FIGURES(F, T) \
    F(T, self_samples, NUMBER, SUM) \
    F(T, self_period, NUMBER, SUM) \
    F(T, samples, NUMBER, SUM) \
    F(T, period, NUMBER, SUM) \
    F(T, calls, NUMBER, SUM)

/* A function, thread or mark in an event's graph. A sample counts once, however often the function
 * is on its path. A function's self takes in the code inlined into it, so that the self figures of
 * all but FRAME_INLINED add up to the event's. `index` counts from 0, the most self first. */
#define FIELDS_call_function(F, T) \
    F(T, event, STRING, KEY) \
    F(T, index, NUMBER, KEY) \
    F(T, kind, NUMBER, MAX) /* enum frame_kind */ \
    F(T, name, STRING, MAX) \
    F(T, image, STRING, MAX) \
    F(T, address, HEX, MAX) /* of its FUNCTION record, for FRAME_CODE */ \
    F(T, file, STRING, MAX) \
    F(T, line, NUMBER, MAX) \
    F(T, deepest, NUMBER, MAX) /* the most times that it is on one path */ \
    CALL_FIGURES(F, T)

/* The tree of an event's paths by function: each node before its callees, and these by name. The
 * names from depth 0 (a thread) down to a node, with its `self_samples`, are a folded stack. */
#define FIELDS_call_node(F, T) \
    F(T, event, STRING, KEY) \
    F(T, index, NUMBER, KEY) \
    F(T, depth, NUMBER, MAX) \
    F(T, function, NUMBER, MAX) /* the `index` of a call_function */ \
    F(T, kind, NUMBER, MAX) /* the function's, as is `name` */ \
    F(T, name, STRING, MAX) \
    CALL_FIGURES(F, T)

/* The samples at an instruction, and those in the calls that it makes. */
#define FIELDS_sample_spot(F, T) \
    F(T, event, STRING, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, self_samples, NUMBER, SUM) \
    F(T, self_period, NUMBER, SUM) \
    F(T, callee_samples, NUMBER, SUM) \
    F(T, callee_period, NUMBER, SUM)

#define STACK_RECORD_TYPES(R) \
    R(sampler, SAMPLER, 60, PASSING) \
    R(trace_field, TRACE_FIELD, 61, PASSING) \
    R(sample, SAMPLE, 62, PASSING) \
    R(call, CALL, 63, PASSING) \
    R(measure, MEASURE, 64, FACT) \
    R(frame, FRAME, 65, FACT) \
    R(path, PATH, 66, FACT) \
    R(field_value, FIELD_VALUE, 67, FACT) \
    R(sampled_branch, SAMPLED_BRANCH, 68, FACT) \
    R(call_function, CALL_FUNCTION, 69, DERIVED) \
    R(call_node, CALL_NODE, 70, DERIVED) \
    R(sample_spot, SAMPLE_SPOT, 71, DERIVED) \
    R(thread_sample, THREAD_SAMPLE, 72, FACT) \
    R(measure_part, MEASURE_PART, 73, FACT) \
    R(sample_moment, SAMPLE_MOMENT, 74, FACT) \
    R(sampled_range, SAMPLED_RANGE, 75, FACT)

/* clang-format on */

#endif
