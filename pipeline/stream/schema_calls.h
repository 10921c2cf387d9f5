/* The records of single calls and of how threads ended. They are numbered from 130 to 149. See
 * schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_CALLS_H
#define TRACEMILL_STREAM_SCHEMA_CALLS_H

/* These values are stored, so add new ones only at the end. */
enum duration_unit {
    UNIT_UNKNOWN,
    UNIT_CYCLES,
    UNIT_NANOSECONDS,
    UNIT_TICKS, /* of timestamps that are not on perf's clock */
    UNIT_INSTRUCTIONS,
    UNIT_COUNT
};

enum trail_kind {
    TRAIL_SLOW_CALL, /* the frames around it, from the outermost */
    TRAIL_STACK,     /* those of an ending; each address is that of the frame's last instruction */
    TRAIL_LAST_CALLS,
};

/* clang-format off */

/* What has durations: a function, or a kind of exception. The function of an exception is its
 * handler, or for a system call whose number is not known, its caller. */
#define TIMED_FIELDS(F, T) \
    F(T, exception, STRING, KEY) /* empty for a function */ \
    F(T, system_call, STRING, KEY) \
    F(T, image, STRING, KEY) /* may be empty for an exception */ \
    F(T, address, HEX, KEY) \
    F(T, unit, NUMBER, KEY) /* enum duration_unit */

/* A bucket of a histogram. It holds durations from `floor` up to a thirty-second more. */
#define FIELDS_duration(F, T) \
    TIMED_FIELDS(F, T) \
    F(T, floor, NUMBER, KEY) \
    F(T, count, NUMBER, SUM) \
    F(T, total, NUMBER, SUM) \
    F(T, least, NUMBER, MIN) \
    F(T, most, NUMBER, MAX)

/* The stretches of code from one timestamp to the next. */
#define FIELDS_tick_intervals(F, T) \
    F(T, unit, NUMBER, KEY) \
    F(T, count, NUMBER, SUM) \
    F(T, total, NUMBER, SUM) \
    F(T, longest, NUMBER, MAX)

/* One of a recording's slowest calls of one thing. */
#define FIELDS_slow_call(F, T) \
    TIMED_FIELDS(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, number, NUMBER, KEY) \
    F(T, duration, NUMBER, MAX) \
    F(T, cpu, NUMBER, MAX) \
    F(T, pid, NUMBER, MAX) \
    F(T, tid, NUMBER, MAX) \
    F(T, comm, STRING, MAX) \
    F(T, time, NUMBER, MAX) /* of its start; 0 unless the trace is on perf's clock */ \
    F(T, ticks, NUMBER, MAX) /* the same by the trace's own timestamps, if it has any */ \
    F(T, is_outlier, NUMBER, MAX) /* it was chosen to be compared with a call of median duration */ \
    F(T, instructions, NUMBER, MAX) \
    F(T, usual_instructions, NUMBER, MAX) /* of that call */

/* A function that an outlier ran more of than the usual call did. `address` is that of the block
 * that adds the most. */
#define FIELDS_slow_code(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, number, NUMBER, KEY) \
    F(T, rank, NUMBER, KEY) \
    F(T, image, STRING, MAX) \
    F(T, address, HEX, MAX) \
    F(T, is_new, NUMBER, MAX) /* the usual call did not run that block */ \
    F(T, instructions, NUMBER, MAX) \
    F(T, usual_instructions, NUMBER, MAX) \
    F(T, cycles, NUMBER, MAX) \
    F(T, usual_cycles, NUMBER, MAX)

/* A thread that died. `image` and `address` are of the instruction that caused it. */
#define FIELDS_ending(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, number, NUMBER, KEY) \
    F(T, cpu, NUMBER, MAX) \
    F(T, pid, NUMBER, MAX) \
    F(T, tid, NUMBER, MAX) \
    F(T, comm, STRING, MAX) \
    F(T, time, NUMBER, MAX) \
    F(T, exception, STRING, MAX) /* empty if there was no fault */ \
    F(T, reached, STRING, MAX) /* abort, die or panic; or empty */ \
    F(T, image, STRING, MAX) /* empty if the instruction was not traced */ \
    F(T, address, HEX, MAX) \
    F(T, is_branch, NUMBER, MAX) /* the fault came at its target */ \
    F(T, is_return, NUMBER, MAX) \
    F(T, target, HEX, MAX) /* the run-time address of the fault */ \
    F(T, is_unmapped, NUMBER, MAX) /* no map of code holds it */ \
    F(T, handler_image, STRING, MAX) /* of the signal handler that ran, if one did */ \
    F(T, handler, HEX, MAX)

/* A frame or a call that belongs to the slow call or the ending of that number. */
#define FIELDS_trail(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, trail, NUMBER, KEY) /* enum trail_kind */ \
    F(T, number, NUMBER, KEY) \
    F(T, index, NUMBER, KEY) \
    F(T, depth, NUMBER, MAX) \
    F(T, kind, NUMBER, MAX) /* this and the rest as in `frame` */ \
    F(T, name, STRING, MAX) \
    F(T, address, HEX, MAX)

#define CALL_RECORD_TYPES(R) \
    R(duration, DURATION, 130, FACT) \
    R(tick_intervals, TICK_INTERVALS, 131, FACT) \
    R(slow_call, SLOW_CALL, 132, FACT) \
    R(slow_code, SLOW_CODE, 133, FACT) \
    R(ending, ENDING, 134, FACT) \
    R(trail, TRAIL, 135, FACT)

/* clang-format on */

#endif
