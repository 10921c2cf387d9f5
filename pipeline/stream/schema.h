/* Every record type, defined once. The structs, the writer, the reader, merging and
 * `tracemill dump` all follow from these lists; docs/record-format.md explains them.
 *
 * Stored streams must open for ever: never change a number, and add fields only at the end. A
 * macro of shared fields may grow only if it ends every record that uses it.
 *
 * A field is F(type, name, kind, rule).
 *   kind: NUMBER, HEX (a number shown in hex), STRING, BYTES, or SMALL: a NUMBER that is held in
 *         32 bits, for records that come in millions. It is never a SUM.
 *   rule: how two records merge. Those whose KEY fields are equal become one, and each other field
 *         takes their SUM, MIN or MAX, so that order and grouping never change the result. STATUS
 *         is MAX by the order of image_status_rank(). */
#ifndef TRACEMILL_STREAM_SCHEMA_H
#define TRACEMILL_STREAM_SCHEMA_H

#include "pipeline/stream/schema_calls.h"
#include "pipeline/stream/schema_nights.h"
#include "pipeline/stream/schema_runs.h"
#include "pipeline/stream/schema_source.h"
#include "pipeline/stream/schema_spe.h"
#include "pipeline/stream/schema_stacks.h"
#include "pipeline/stream/schema_time.h"
#include "pipeline/stream/schema_types.h"

/* clang-format off */

/* Starts the records of one input, and says which stage they have been through. */
#define FIELDS_part(F, T) \
    F(T, stage, NUMBER, KEY) \
    F(T, origin, STRING, KEY) /* the recording's absolute path, to find files beside it */

#define FIELDS_recording(F, T) \
    F(T, id, STRING, KEY) \
    F(T, name, STRING, MIN) \
    F(T, size, NUMBER, MAX) \
    F(T, host, STRING, MAX) \
    F(T, os_release, STRING, MAX) \
    F(T, architecture, STRING, MAX) \
    F(T, cpu_id, STRING, MAX) \
    F(T, cpus, NUMBER, MAX) \
    F(T, recorder, STRING, MAX) \
    F(T, command, STRING, MAX) \
    F(T, mode, STRING, MAX) \
    F(T, run, STRING, MIN) /* its run's name, which several recordings may share */ \
    F(T, is_named, NUMBER, MAX) /* by --run, and not by its path */ \
    F(T, is_continued, NUMBER, MIN) /* an earlier part began it, as with a snapshot's buffers */

/* An option that chose what was decoded, such as "--pid=12". */
#define FIELDS_decode_option(F, T) \
    F(T, text, STRING, KEY)

#define FIELDS_event(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, index, NUMBER, KEY) \
    F(T, name, STRING, MAX) \
    F(T, source, NUMBER, MAX) /* enum event_source */ \
    F(T, config, HEX, MAX) \
    F(T, config1, HEX, MAX) \
    F(T, config2, HEX, MAX) \
    F(T, config3, HEX, MAX) \
    F(T, config4, HEX, MAX) \
    F(T, period, NUMBER, MAX) \
    F(T, is_frequency, NUMBER, MAX)

/* Made by problem_add(). `severity`, `kind` and `unit` follow from the cause, and are stored for
 * readers that do not know it. */
#define FIELDS_problem(F, T) \
    F(T, severity, NUMBER, KEY) /* enum severity */ \
    F(T, kind, STRING, KEY) \
    F(T, image_path, STRING, KEY) \
    F(T, message, STRING, MIN) \
    F(T, remedy, STRING, MIN) \
    F(T, unit, STRING, KEY) /* what `count` counts, in the singular; empty if it has no meaning */ \
    F(T, count, NUMBER, SUM) \
    F(T, cause, NUMBER, KEY) /* enum problem_cause */ \
    F(T, subject, STRING, KEY) /* keeps apart the problems of one cause and image */ \
    F(T, absent_sources, NUMBER, KEY) /* a bit for each enum event_source that its recording lacks */

#define FIELDS_counter(F, T) \
    F(T, name, STRING, KEY) \
    F(T, value, NUMBER, SUM)

/* One CPU's trace unit. ETMv3 and PTM keep ETMCR in `config` and ETMIDR in `idr0`. */
#define FIELDS_trace_unit(F, T) \
    F(T, cpu, NUMBER, KEY) \
    F(T, protocol, NUMBER, KEY) /* enum trace_protocol */ \
    F(T, trace_id, HEX, KEY) \
    F(T, sink, NUMBER, KEY) \
    F(T, config, HEX, KEY) \
    F(T, idr0, HEX, KEY) \
    F(T, idr1, HEX, KEY) \
    F(T, idr2, HEX, KEY) \
    F(T, idr8, HEX, KEY) \
    F(T, devarch, HEX, KEY) \
    F(T, ccer, HEX, KEY) \
    F(T, on_perf_clock, NUMBER, KEY)

/* Turns counter ticks into the recording's nanoseconds. */
#define FIELDS_clock(F, T) \
    F(T, shift, NUMBER, KEY) \
    F(T, multiplier, NUMBER, KEY) \
    F(T, zero, NUMBER, KEY) \
    F(T, cycles, NUMBER, KEY) \
    F(T, mask, HEX, KEY) /* 0 unless the counter is short */

/* A `place` numbers the moments of a recording's history from 1, in order. */
#define FIELDS_task(F, T) \
    F(T, place, NUMBER, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, change, NUMBER, KEY) /* enum task_change */ \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, parent_pid, NUMBER, KEY) \
    F(T, parent_tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY)

#define FIELDS_map(F, T) \
    F(T, place, NUMBER, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, pid, NUMBER, KEY) /* NO_ID for the kernel */ \
    F(T, start, HEX, KEY) \
    F(T, size, HEX, KEY) \
    F(T, offset, HEX, KEY) \
    F(T, executable, NUMBER, KEY) \
    F(T, path, STRING, KEY) \
    F(T, build_id, STRING, KEY) \
    F(T, presumed_id, STRING, KEY) /* with no build ID: the identity of the file that seems to have run */ \
    F(T, doubt, NUMBER, KEY) /* enum map_doubt */ \
    F(T, boot, STRING, KEY) /* the ID of the boot whose kallsyms or perf map names this code */

/* A piece of a file that `tracemill pack` bundles. A file's pieces come in order. */
#define FIELDS_packed_file(F, T) \
    F(T, name, STRING, KEY) \
    F(T, size, NUMBER, KEY) \
    F(T, offset, NUMBER, KEY) \
    F(T, data, BYTES, KEY)

/* Trace that decodes alone. Its bytes are `data`, or else `size` bytes at `offset` in `file`. */
#define FIELDS_fragment(F, T) \
    F(T, format, NUMBER, KEY) /* enum fragment_format */ \
    F(T, since, NUMBER, KEY) /* it ran after this place */ \
    F(T, place, NUMBER, KEY) /* and before this one */ \
    F(T, time, NUMBER, KEY) \
    F(T, cpu, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, flags, HEX, KEY) /* enum fragment_flag */ \
    F(T, file, STRING, KEY) \
    F(T, offset, NUMBER, KEY) \
    F(T, size, NUMBER, KEY) \
    F(T, data, BYTES, KEY) \
    F(T, since_time, NUMBER, KEY) /* when its buffer's previous fragment ended; 0 if unknown */

/* The text of one `perf record --filter`. */
#define FIELDS_address_filter(F, T) \
    F(T, text, STRING, KEY)

/* In every record, `image` is an identity: see image_identity(). Addresses are the image's own. */
#define FIELDS_image(F, T) \
    F(T, image, STRING, KEY) \
    F(T, path, STRING, MIN) \
    F(T, build_id, STRING, MAX) /* as recorded */ \
    F(T, status, NUMBER, STATUS) /* enum image_status */ \
    F(T, is_kernel, NUMBER, MAX) \
    F(T, is_requested, NUMBER, MAX) /* named by --cover */ \
    F(T, detail, NUMBER, MAX) /* enum image_detail */ \
    F(T, found_at, STRING, MAX) /* only for `tracemill info` */ \
    F(T, is_from_kcore, NUMBER, MAX) \
    F(T, ran_as_32_bit, NUMBER, MAX) /* enum instruction_set; a raw image does not say itself */

/* The profile holds this share of a recording. A whole set of them is dropped when it is merged. */
#define FIELDS_shard(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, count, NUMBER, KEY) \
    F(T, number, NUMBER, KEY) \
    F(T, times, NUMBER, SUM)

/* How well an unverified image fits one recording's trace. Shards keep it until their set is whole. */
#define FIELDS_evidence(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, image, STRING, KEY) \
    F(T, path, STRING, KEY) \
    F(T, instructions, NUMBER, SUM) \
    F(T, contradictions, NUMBER, SUM) \
    F(T, is_of_snapshot, NUMBER, MAX) /* a debugger's snapshot folder, so perf is no remedy */

/* Where an image's file keeps its code. */
#define FIELDS_segment(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, offset, HEX, MAX) \
    F(T, size, NUMBER, MAX)

#define FIELDS_range(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, instructions, NUMBER, KEY) \
    F(T, width, NUMBER, KEY) /* bytes in each instruction */ \
    F(T, count, NUMBER, SUM)

/* The outcomes of a conditional branch. */
#define FIELDS_branch(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, taken, NUMBER, SUM) \
    F(T, not_taken, NUMBER, SUM)

/* A taken branch. `target_image` is empty where the target is not known. */
#define FIELDS_edge(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, target_image, STRING, KEY) \
    F(T, target, HEX, KEY) \
    F(T, kind, NUMBER, KEY) /* enum edge_kind */ \
    F(T, count, NUMBER, SUM)

/* Where something happened to the flow. */
#define FIELDS_site(F, T) \
    F(T, kind, NUMBER, KEY) /* enum site_kind */ \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, detail, STRING, KEY) \
    F(T, count, NUMBER, SUM)

/* One step of the flow, in order. `start` and `end` are run-time addresses. */
#define FIELDS_flow(F, T) \
    F(T, kind, NUMBER, KEY) /* enum flow_kind */ \
    F(T, cpu, NUMBER, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, start, HEX, KEY) \
    F(T, end, HEX, KEY) \
    F(T, detail, STRING, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) /* `start` inside the image */ \
    F(T, instruction_set, NUMBER, KEY) /* enum instruction_set */ \
    F(T, taken, NUMBER, KEY) /* the range ends in a taken branch */

/* Code that some recording's trace could have shown. The rest of the image is "not traced". */
#define FIELDS_traced(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, end, HEX, KEY)

/* An image's functions tile its code. Code that no symbol names has an empty `name`. */
#define FIELDS_function(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, size, NUMBER, MAX) \
    F(T, name, STRING, MAX) /* demangled */ \
    F(T, origin, STRING, MAX) /* the linkage name of the source function that it is a copy of */ \
    F(T, file, STRING, MAX) \
    F(T, line, NUMBER, MAX) \
    F(T, role, NUMBER, MIN) /* enum function_role */ \
    F(T, instruction_set, NUMBER, MAX) \
    F(T, instructions, NUMBER, MAX) \
    F(T, branches, NUMBER, MAX) /* conditional ones */ \
    F(T, code, BYTES, MAX) /* empty if the report will not look inside */ \
    F(T, filler, BYTES, MAX) /* a bit for each word of `code` that is data or padding */ \
    F(T, producer, NUMBER, MAX) /* enum producer */ \
    F(T, is_folded, NUMBER, MAX) /* the linker made it serve for several functions of the source */

/* A row of the line table. Its size is 0 if the next row has the same address. */
#define FIELDS_row(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, size, SMALL, KEY) \
    F(T, file, STRING, KEY) \
    F(T, line, SMALL, KEY) \
    F(T, is_statement, SMALL, MAX) \
    F(T, column, SMALL, KEY) /* in bytes, from 1; 0 if unknown */ \
    F(T, view, SMALL, MAX) /* its place among the rows of that address, from 0 */ \
    F(T, discriminator, SMALL, MAX)

/* One stretch of an inlined copy. Depth 1 is inlined straight into the function. `name` may be
 * empty for a function of a system header that is inlined only where nothing was recorded. */
#define FIELDS_inlined(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, depth, SMALL, KEY) \
    F(T, size, SMALL, KEY) \
    F(T, origin, STRING, KEY) \
    F(T, call_file, STRING, KEY) \
    F(T, call_line, SMALL, KEY) \
    F(T, name, STRING, MAX) \
    F(T, file, STRING, MAX) \
    F(T, line, SMALL, MAX) \
    F(T, entry, HEX, MAX) /* where the copy is entered; set on one of its stretches */ \
    F(T, call_column, SMALL, KEY)

#define FIELDS_source(F, T) \
    F(T, file, STRING, KEY) \
    F(T, text, BYTES, MAX)

/* An --include or --exclude pattern that the profile was made with. */
#define FIELDS_scope(F, T) \
    F(T, is_exclusion, NUMBER, KEY) \
    F(T, pattern, STRING, KEY)

/* The figures that end a coverage record. `executed` counts instructions each time they ran. */
#define COVERAGE_FIELDS(F, T) \
    F(T, in_scope, NUMBER, MAX) \
    F(T, executed, NUMBER, SUM) \
    F(T, instructions_hit, NUMBER, SUM) \
    F(T, instructions_total, NUMBER, SUM) \
    F(T, instructions_not_traced, NUMBER, SUM) \
    F(T, branches_hit, NUMBER, SUM) \
    F(T, branches_total, NUMBER, SUM) \
    F(T, lines_hit, NUMBER, SUM) \
    F(T, lines_total, NUMBER, SUM) \
    F(T, functions_hit, NUMBER, SUM) \
    F(T, functions_total, NUMBER, SUM) \
    F(T, entries, NUMBER, SUM) /* only of a function */ \
    F(T, lines_unsure, NUMBER, SUM) \
    F(T, functions_unsure, NUMBER, SUM) \
    F(T, branches_unsure, NUMBER, SUM) \
    F(T, machine_branches_hit, NUMBER, SUM) /* every copy counts */ \
    F(T, machine_branches_total, NUMBER, SUM) \
    F(T, rules, NUMBER, MAX) /* enum coverage_rules; only at LEVEL_TOTAL */ \
    F(T, lines_from_table, NUMBER, SUM) /* of `lines_total`; only of files and the total */

/* The coverage of one thing; `level` says which of the other keys name it. */
#define FIELDS_coverage(F, T) \
    F(T, level, NUMBER, KEY) /* enum coverage_level */ \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, file, STRING, KEY) \
    COVERAGE_FIELDS(F, T)

/* A function as the source has it: its copies, inlined or not, in all images. */
#define FIELDS_source_function(F, T) \
    F(T, file, STRING, KEY) \
    F(T, origin, STRING, KEY) \
    F(T, name, STRING, MIN) \
    F(T, line, NUMBER, MAX) \
    F(T, in_scope, NUMBER, MAX) \
    F(T, ran, NUMBER, MAX) \
    F(T, entries, NUMBER, SUM) \
    F(T, executed, NUMBER, SUM) \
    F(T, out_of_line_copies, NUMBER, SUM) \
    F(T, unsure, NUMBER, MAX) /* enum unsure_reason; then it is in no total */ \
    F(T, last_line, NUMBER, MAX) /* 0 if the source has not told */

#define FIELDS_line(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, is_counted, NUMBER, MAX) /* it ran, or surely never did */ \
    F(T, count, NUMBER, SUM) \
    F(T, executed, NUMBER, SUM) \
    F(T, instructions_hit, NUMBER, SUM) \
    F(T, instructions_total, NUMBER, SUM) \
    F(T, instructions_not_traced, NUMBER, SUM) \
    F(T, unsure, NUMBER, MAX) /* enum unsure_reason; then it is not counted */ \
    F(T, is_not_traced, NUMBER, MAX) /* it has a statement, but only outside the address filter */ \
    F(T, is_outlined, NUMBER, MAX) /* the text decided it, and not the line table alone */

/* A conditional branch of a source line, whether it ran or not. */
#define FIELDS_line_branch(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, taken, NUMBER, SUM) \
    F(T, not_taken, NUMBER, SUM)

/* An address that other records put figures on, and that therefore needs a name. */
#define FIELDS_spot(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, is_data, NUMBER, KEY)

/* The thread left or entered the CPU. Only system-wide recordings name the other thread. */
#define FIELDS_context_switch(F, T) \
    F(T, time, NUMBER, KEY) \
    F(T, cpu, NUMBER, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, is_out, NUMBER, KEY) \
    F(T, is_preempted, NUMBER, KEY) \
    F(T, other_pid, NUMBER, KEY) \
    F(T, other_tid, NUMBER, KEY)

/* The kernel changed its own code during the recording. */
#define FIELDS_text_poke(F, T) \
    F(T, address, HEX, KEY) \
    F(T, size, NUMBER, KEY)

/* A name that the recording itself gives to code. `offset` is in the file, or for the kernel and
 * its extensions a run-time address. */
#define FIELDS_symbol(F, T) \
    F(T, path, STRING, KEY) \
    F(T, offset, HEX, KEY) \
    F(T, size, NUMBER, KEY) \
    F(T, name, STRING, KEY)

/* A word in a function that ran, which the kernel had changed from what its file holds. */
#define FIELDS_patch(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, original, HEX, MAX)

/* R(name, NAME, number, class). Numbers 0 to 3 frame the stream itself: see framing.h.
 *   PASSING: consumed on the way, or streamed in order
 *   FACT:    kept in a profile, and merged
 *   DERIVED: worked out from the facts, and again at each merge */
#define RECORD_TYPES(R) \
    R(part, PART, 4, PASSING) \
    R(recording, RECORDING, 5, FACT) \
    R(event, EVENT, 6, FACT) \
    R(problem, PROBLEM, 7, FACT) \
    R(counter, COUNTER, 8, FACT) \
    R(trace_unit, TRACE_UNIT, 9, PASSING) \
    R(clock, CLOCK, 10, PASSING) \
    R(task, TASK, 11, PASSING) \
    R(map, MAP, 12, PASSING) \
    R(fragment, FRAGMENT, 13, PASSING) \
    R(address_filter, ADDRESS_FILTER, 14, PASSING) \
    R(image, IMAGE, 15, FACT) \
    R(range, RANGE, 16, FACT) \
    R(branch, BRANCH, 17, FACT) \
    R(edge, EDGE, 18, FACT) \
    R(site, SITE, 19, FACT) \
    R(flow, FLOW, 20, PASSING) \
    R(traced, TRACED, 21, FACT) \
    R(function, FUNCTION, 22, FACT) \
    R(row, ROW, 23, FACT) \
    R(inlined, INLINED, 24, FACT) \
    R(source, SOURCE, 25, FACT) \
    R(scope, SCOPE, 26, FACT) \
    R(coverage, COVERAGE, 27, DERIVED) \
    R(source_function, SOURCE_FUNCTION, 28, DERIVED) \
    R(line, LINE, 29, DERIVED) \
    R(line_branch, LINE_BRANCH, 30, DERIVED) \
    R(spot, SPOT, 31, PASSING) \
    R(context_switch, CONTEXT_SWITCH, 32, PASSING) \
    R(text_poke, TEXT_POKE, 33, PASSING) \
    R(symbol, SYMBOL, 34, PASSING) \
    R(patch, PATCH, 35, FACT) \
    R(segment, SEGMENT, 36, FACT) \
    R(shard, SHARD, 37, FACT) \
    R(evidence, EVIDENCE, 38, FACT) \
    SPE_RECORD_TYPES(R) \
    STACK_RECORD_TYPES(R) \
    RUN_RECORD_TYPES(R) \
    SOURCE_RECORD_TYPES(R) \
    TIME_RECORD_TYPES(R) \
    CALL_RECORD_TYPES(R) \
    NIGHT_RECORD_TYPES(R) \
    DATA_TYPE_RECORD_TYPES(R) \
    R(decode_option, DECODE_OPTION, 180, FACT) \
    R(packed_file, PACKED_FILE, 181, PASSING)

/* clang-format on */

#endif
