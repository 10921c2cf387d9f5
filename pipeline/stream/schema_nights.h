/* The records of figures by run. They are numbered from 150 to 159. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_NIGHTS_H
#define TRACEMILL_STREAM_SCHEMA_NIGHTS_H

/* clang-format off */

/* One recording's share of the profile's records of one type; by_recording.h reads it. A profile of
 * one recording has none. */
#define FIELDS_recording_rows(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, type, NUMBER, KEY) \
    F(T, rows, BYTES, KEY) \
    F(T, times, NUMBER, SUM) /* that they were merged in */

/* The recording is one of its run's repeats of one workload. */
#define FIELDS_repeat(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, times, NUMBER, SUM) /* equal recordings have one ID */

/* For each of several recordings whose own figures are known: what its problems say. */
#define FIELDS_recording_trust(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, has_gaps, NUMBER, MAX) /* in its trace; missing shards are not counted here */ \
    F(T, is_filtered, NUMBER, MAX) /* by address */

#define FIELDS_recording_total(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, instructions, NUMBER, MAX) /* traced, in all images */

#define NIGHT_RECORD_TYPES(R) \
    R(recording_rows, RECORDING_ROWS, 150, FACT) \
    R(repeat, REPEAT, 151, FACT) \
    R(recording_total, RECORDING_TOTAL, 152, DERIVED) \
    R(recording_trust, RECORDING_TRUST, 153, FACT)

/* clang-format on */

#endif
