/* The records that tell merged runs and their texts apart, and those that say what coverage counts.
 * They are numbered from 80 to 99. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_RUNS_H
#define TRACEMILL_STREAM_SCHEMA_RUNS_H

/* Stored, so add new ones only at the end. */
enum choice { CHOICE_EXCEPTION_BRANCHES };

/* The byte of a branch that stands for each of its ways. No instruction starts at an odd one. */
enum way_byte { WAY_BYTE_TAKEN = 1, WAY_BYTE_NOT_TAKEN = 3 };

/* clang-format off */

/* The code of one image that one recording ran. `spans` is pairs of varints: the bytes skipped
 * since the last span, or since address 0, and the bytes that ran. Several records are a union.
 * `ways` has the same form, with one byte of each conditional branch for each way that it went. */
#define FIELDS_footprint(F, T) \
    F(T, image, STRING, KEY) \
    F(T, recording, STRING, KEY) \
    F(T, spans, BYTES, KEY) \
    F(T, ways, BYTES, KEY)

/* What one of several runs covers in scope, and what it alone covers. `recording` is its first. */
#define FIELDS_run_coverage(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, lines_hit, NUMBER, MAX) \
    F(T, lines_alone, NUMBER, MAX) \
    F(T, instructions_hit, NUMBER, MAX) \
    F(T, instructions_alone, NUMBER, MAX) \
    F(T, functions_hit, NUMBER, MAX) \
    F(T, branches_hit, NUMBER, MAX) \
    F(T, branches_alone, NUMBER, MAX) \
    F(T, machine_branches_hit, NUMBER, MAX)

/* Only release 1 wrote this. LINE_HITS took its place. */
#define FIELDS_line_runs(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, runs, NUMBER, MAX) \
    F(T, members, BYTES, MAX)

/* Which of several runs hit a LINE, a SOURCE_FUNCTION or an OUTCOME in scope. run_set.h reads
 * `members`. */
#define FIELDS_line_hits(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, members, BYTES, MAX)

#define FIELDS_function_hits(F, T) \
    F(T, file, STRING, KEY) \
    F(T, origin, STRING, KEY) \
    F(T, members, BYTES, MAX)

#define FIELDS_outcome_hits(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, decision, NUMBER, KEY) \
    F(T, way, NUMBER, KEY) \
    F(T, members, BYTES, MAX)

/* Coverage also needs one of these runs: for code without lines, or for what follows only from
 * several runs together. */
#define FIELDS_other_hits(F, T) \
    F(T, members, BYTES, KEY)

/* Lines that a comment takes out of the figures, from `line` to just before `end`. */
#define EXCLUSION_NEVER_STOPS UINT32_MAX
#define FIELDS_exclusion(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, end, NUMBER, KEY) \
    F(T, only_branches, NUMBER, KEY)

/* An option that the profile was made with, or one of those merged into it. */
#define FIELDS_coverage_choice(F, T) \
    F(T, choice, NUMBER, KEY) /* enum choice */

/* The text of a file that an image came with. A digest is the size times 2^32, plus the XXH32. */
#define NO_TEXT 0
#define FIELDS_image_text(F, T) \
    F(T, image, STRING, KEY) \
    F(T, file, STRING, KEY) \
    F(T, digest, HEX, KEY)

/* A text of a file besides the one that is shown, which its SOURCE record has. */
#define FIELDS_other_text(F, T) \
    F(T, file, STRING, KEY) \
    F(T, digest, HEX, KEY) \
    F(T, text, BYTES, MAX)

#define RUN_RECORD_TYPES(R) \
    R(footprint, FOOTPRINT, 80, FACT) \
    R(run_coverage, RUN_COVERAGE, 81, DERIVED) \
    R(line_runs, LINE_RUNS, 82, DERIVED) \
    R(exclusion, EXCLUSION, 83, DERIVED) \
    R(coverage_choice, COVERAGE_CHOICE, 84, FACT) \
    R(image_text, IMAGE_TEXT, 85, FACT) \
    R(other_text, OTHER_TEXT, 86, FACT) \
    R(line_hits, LINE_HITS, 87, DERIVED) \
    R(function_hits, FUNCTION_HITS, 88, DERIVED) \
    R(outcome_hits, OUTCOME_HITS, 89, DERIVED) \
    R(other_hits, OTHER_HITS, 90, DERIVED)

/* clang-format on */

#endif
