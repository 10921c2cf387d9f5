/* The records that tell merged runs apart, and those of exclusion comments. They are numbered from
 * 80 to 99. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_RUNS_H
#define TRACEMILL_STREAM_SCHEMA_RUNS_H

/* clang-format off */

/* The code of one image that one recording ran. `spans` is pairs of varints: the bytes skipped
 * since the last span, or since address 0, and the bytes that ran. Several records are a union. */
#define FIELDS_footprint(F, T) \
    F(T, image, STRING, KEY) \
    F(T, recording, STRING, KEY) \
    F(T, spans, BYTES, KEY)

/* What one of several recordings covers in scope, and what it alone covers. */
#define FIELDS_run_coverage(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, lines_hit, NUMBER, MAX) \
    F(T, lines_alone, NUMBER, MAX) \
    F(T, instructions_hit, NUMBER, MAX) \
    F(T, instructions_alone, NUMBER, MAX)

/* Which of several recordings hit a line in scope. */
#define FIELDS_line_runs(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, runs, NUMBER, MAX) \
    F(T, members, BYTES, MAX) /* a bit for each RECORDING record, lowest first */

/* Lines that a comment takes out of the figures, from `line` to just before `end`. */
#define EXCLUSION_NEVER_STOPS UINT32_MAX
#define FIELDS_exclusion(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, end, NUMBER, KEY) \
    F(T, only_branches, NUMBER, KEY)

#define RUN_RECORD_TYPES(R) \
    R(footprint, FOOTPRINT, 80, FACT) \
    R(run_coverage, RUN_COVERAGE, 81, DERIVED) \
    R(line_runs, LINE_RUNS, 82, DERIVED) \
    R(exclusion, EXCLUSION, 83, DERIVED)

/* clang-format on */

#endif
