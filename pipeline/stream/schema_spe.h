/* The records of Arm SPE, numbered from 40 to 59, and 179. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_SPE_H
#define TRACEMILL_STREAM_SCHEMA_SPE_H

/* clang-format off */

/* One CPU that was sampled. `cpu` is NO_ID where the recording names one core for them all. */
#define FIELDS_spe_unit(F, T) \
    F(T, cpu, NUMBER, KEY) \
    F(T, midr, HEX, KEY) /* 0 if unknown */ \
    F(T, minimum_interval, NUMBER, KEY) \
    F(T, is_on_other_clock, NUMBER, KEY) /* than the recording's other records */

/* What a set of samples adds up to. Each kind of miss is followed by its denominator, which is
 * never less. Latencies are sums of cycles.
 *
 * `filtered` counts the samples that had to pass an event, latency or data source filter. Unless it
 * is 0, the denominators lack what the filter removed, and no rate or mean may be worked out.
 * Load, store and branch filters do not count: they keep or drop a kind of operation whole.
 *
 * These fields end their records. spe_figures.h reads them as one struct. */
#define SPE_FIGURES(F, T) \
    F(T, samples, NUMBER, SUM) \
    F(T, filtered, NUMBER, SUM) \
    F(T, l1d_miss, NUMBER, SUM) \
    F(T, l1d_access, NUMBER, SUM) \
    F(T, llc_miss, NUMBER, SUM) \
    F(T, llc_access, NUMBER, SUM) \
    F(T, tlb_miss, NUMBER, SUM) \
    F(T, tlb_access, NUMBER, SUM) \
    F(T, branch_miss, NUMBER, SUM) \
    F(T, branches, NUMBER, SUM) \
    F(T, remote_access, NUMBER, SUM) \
    F(T, memory_access, NUMBER, SUM) \
    F(T, loads, NUMBER, SUM) \
    F(T, stores, NUMBER, SUM) \
    F(T, total_latency, NUMBER, SUM) \
    F(T, issue_latency, NUMBER, SUM) \
    F(T, translation_latency, NUMBER, SUM) \
    F(T, load_latency, NUMBER, SUM) /* the total latency of the loads alone */

/* One sample, in order. */
#define FIELDS_spe_sample(F, T) \
    F(T, present, HEX, KEY) /* enum spe_field: the packets that it had */ \
    F(T, cpu, NUMBER, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    F(T, time, NUMBER, KEY) /* nanoseconds; 0 if unknown */ \
    F(T, ticks, NUMBER, KEY) \
    F(T, image_path, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, level, NUMBER, KEY) \
    F(T, operation, NUMBER, KEY) /* enum spe_operation */ \
    F(T, detail, STRING, KEY) \
    F(T, events, HEX, KEY) \
    F(T, total_latency, NUMBER, KEY) \
    F(T, issue_latency, NUMBER, KEY) \
    F(T, translation_latency, NUMBER, KEY) \
    F(T, data_address, HEX, KEY) \
    F(T, physical_address, HEX, KEY) \
    F(T, target, HEX, KEY) \
    F(T, previous_target, HEX, KEY) \
    F(T, source, STRING, KEY) \
    F(T, image, STRING, KEY) /* its identity */ \
    F(T, recording, STRING, KEY)

#define FIELDS_spe_instruction(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    SPE_FIGURES(F, T)

/* Where an instruction's loads were served from, and roughly how long they took. */
#define FIELDS_spe_load(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, source, STRING, KEY) /* empty if the sample does not say */ \
    F(T, cycles, NUMBER, KEY) /* rounded down to three significant bits */ \
    F(T, count, NUMBER, SUM)

/* The sampled branches that retired. `target_image` is empty if the branch was not taken, or the
 * sample does not say where to. */
#define FIELDS_spe_branch(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, is_taken, NUMBER, KEY) \
    F(T, target_image, STRING, KEY) \
    F(T, target, HEX, KEY) \
    F(T, count, NUMBER, SUM) \
    F(T, mispredicted, NUMBER, SUM)

/* How many samples had exactly this latency. */
#define FIELDS_spe_latency(F, T) \
    F(T, kind, NUMBER, KEY) /* enum spe_latency_kind */ \
    F(T, source, STRING, KEY) /* only for LATENCY_LOAD */ \
    F(T, cycles, NUMBER, KEY) \
    F(T, count, NUMBER, SUM) \
    F(T, is_raw_source, NUMBER, MAX) /* `source` is a code whose meaning is not known */

#define FIELDS_spe_thread(F, T) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    SPE_FIGURES(F, T)

/* The same samples as those of SPE_INSTRUCTION and of SPE_THREAD. Older profiles lack it. */
#define FIELDS_spe_thread_instruction(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, comm, STRING, KEY) \
    SPE_FIGURES(F, T)

#define FIELDS_spe_cpu(F, T) \
    F(T, cpu, NUMBER, KEY) \
    F(T, midr, HEX, KEY) \
    F(T, core, STRING, KEY) /* empty if unknown */ \
    F(T, period, NUMBER, KEY) /* operations for each sample, as the kernel set it; 0 if unknown */ \
    SPE_FIGURES(F, T)

/* The 2^time_shift nanoseconds from `time`. spe_limits.h says how the shifts are chosen. */
#define FIELDS_spe_moment(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, time_shift, NUMBER, MAX) \
    SPE_FIGURES(F, T)

/* The L1D misses of one moment in the 2^address_shift bytes from a run-time address. */
#define FIELDS_spe_cell(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, time, NUMBER, KEY) \
    F(T, address_shift, NUMBER, MAX) \
    F(T, count, NUMBER, SUM)

/* What one instruction did to the variable, or the gap between variables, at `data_address`. */
#define FIELDS_spe_use(F, T) \
    F(T, data_image, STRING, KEY) \
    F(T, data_address, HEX, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    SPE_FIGURES(F, T)

/* The accesses to one map. `end` is 0 for those that no known map covers. */
#define FIELDS_spe_mapping(F, T) \
    F(T, pid, NUMBER, KEY) /* NO_ID for the kernel */ \
    F(T, start, HEX, KEY) \
    F(T, end, HEX, KEY) \
    F(T, path, STRING, KEY) \
    SPE_FIGURES(F, T)

/* The figures of the two tables that have a cap. spe_limits.h explains `heat`. */
#define SPE_TOUCH_FIGURES(F, T) \
    F(T, samples, NUMBER, SUM) \
    F(T, writes, NUMBER, SUM) \
    F(T, l1d_miss, NUMBER, SUM) \
    F(T, llc_miss, NUMBER, SUM) \
    F(T, tlb_miss, NUMBER, SUM) \
    F(T, from_peer, NUMBER, SUM) /* loads that another core's cache served */ \
    F(T, latency, NUMBER, SUM)

/* The accesses to the 4 KiB from a run-time address. */
#define FIELDS_spe_page(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, start, HEX, KEY) \
    F(T, path, STRING, KEY) /* of its map */ \
    F(T, heat, NUMBER, KEY) \
    SPE_TOUCH_FIGURES(F, T)

/* The accesses of one instruction, thread and CPU to one run-time address. */
#define FIELDS_spe_touch(F, T) \
    F(T, recording, STRING, KEY) \
    F(T, pid, NUMBER, KEY) \
    F(T, start, HEX, KEY) \
    F(T, physical_address, HEX, KEY) /* 0 if unknown */ \
    F(T, path, STRING, KEY) /* of its map */ \
    F(T, data_image, STRING, KEY) /* empty unless an image holds the address */ \
    F(T, data_address, HEX, KEY) \
    F(T, tid, NUMBER, KEY) \
    F(T, cpu, NUMBER, KEY) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, heat, NUMBER, KEY) \
    F(T, first_time, NUMBER, MIN) /* 0 if unknown */ \
    F(T, last_time, NUMBER, MAX) \
    SPE_TOUCH_FIGURES(F, T)

/* A table passed its cap, and its records with less heat than this were dropped. */
#define FIELDS_spe_floor(F, T) \
    F(T, type, NUMBER, KEY) /* the number of SPE_PAGE or SPE_TOUCH */ \
    F(T, heat, NUMBER, MAX)

/* What dropping one level of heat costs a table, whether or not it was dropped. */
#define FIELDS_spe_heat(F, T) \
    F(T, type, NUMBER, KEY) /* the number of SPE_PAGE or SPE_TOUCH */ \
    F(T, heat, NUMBER, KEY) \
    F(T, samples, NUMBER, SUM) \
    F(T, misses, NUMBER, SUM) /* summed up to a level: the most that one line or page can lose */

/* A global variable that was touched. Data that no symbol names has its section's name. */
#define FIELDS_variable(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    F(T, size, NUMBER, MAX) \
    F(T, name, STRING, MAX) \
    F(T, is_symbol, NUMBER, MAX)

/* The samples in the FUNCTION record with the same keys, code inlined into it included. */
#define FIELDS_spe_function(F, T) \
    F(T, image, STRING, KEY) \
    F(T, address, HEX, KEY) \
    SPE_FIGURES(F, T)

/* The samples of a line's own instructions, or of the code that is inlined at it. */
#define FIELDS_spe_line(F, T) \
    F(T, file, STRING, KEY) \
    F(T, line, NUMBER, KEY) \
    F(T, is_inlined, NUMBER, KEY) \
    SPE_FIGURES(F, T)

/* The samples of an image, or with an empty `image` all of them. */
#define FIELDS_spe_total(F, T) \
    F(T, image, STRING, KEY) \
    SPE_FIGURES(F, T)

#define SPE_RECORD_TYPES(R) \
    R(spe_unit, SPE_UNIT, 40, PASSING) \
    R(spe_sample, SPE_SAMPLE, 41, PASSING) \
    R(spe_instruction, SPE_INSTRUCTION, 42, FACT) \
    R(spe_load, SPE_LOAD, 43, FACT) \
    R(spe_latency, SPE_LATENCY, 44, FACT) \
    R(spe_thread, SPE_THREAD, 45, FACT) \
    R(spe_cpu, SPE_CPU, 46, FACT) \
    R(spe_moment, SPE_MOMENT, 47, FACT) \
    R(spe_cell, SPE_CELL, 48, FACT) \
    R(spe_use, SPE_USE, 49, FACT) \
    R(spe_mapping, SPE_MAPPING, 50, FACT) \
    R(spe_page, SPE_PAGE, 51, FACT) \
    R(spe_touch, SPE_TOUCH, 52, FACT) \
    R(spe_floor, SPE_FLOOR, 53, FACT) \
    R(variable, VARIABLE, 54, FACT) \
    R(spe_function, SPE_FUNCTION, 55, DERIVED) \
    R(spe_line, SPE_LINE, 56, DERIVED) \
    R(spe_total, SPE_TOTAL, 57, DERIVED) \
    R(spe_thread_instruction, SPE_THREAD_INSTRUCTION, 58, FACT) \
    R(spe_heat, SPE_HEAT, 59, FACT) \
    R(spe_branch, SPE_BRANCH, 179, FACT)

/* clang-format on */

#endif
