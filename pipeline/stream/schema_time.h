/* The records of cycles from trace. They are numbered from 120 to 129. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_TIME_H
#define TRACEMILL_STREAM_SCHEMA_TIME_H

/* Millicycles in a cycle. Whole numbers add up alike in any order, which fractions do not. */
enum { CYCLE_PARTS = 1000 };

/* Counters. The total is all that the trace counts: what is in `timing` records, and what is not.
 */
#define COUNTER_CYCLES "trace.cycles"
#define COUNTER_CYCLES_AFTER_GAPS "trace.cycles.after_gaps"
#define COUNTER_UNKNOWN_COUNTS "trace.cycles.unknown_counts"
#define COUNTER_THRESHOLD_PREFIX "trace.cycles.threshold." /* and a threshold that was in force */

/* clang-format off */

/* As with `range`, the figures are those of each of the instructions, and records may overlap. */
#define FIELDS_timing(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, instructions, NUMBER, KEY) \
    F(T, width, NUMBER, KEY) \
    F(T, millicycles, NUMBER, SUM) \
    F(T, timed, NUMBER, SUM) /* how many of its runs those are of */

#define TIME_RECORD_TYPES(R) \
    R(timing, TIMING, 120, FACT)

/* clang-format on */

#endif
