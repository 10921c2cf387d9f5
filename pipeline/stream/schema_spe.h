/* The records of Arm SPE, numbered from 40 to 59. See schema.h. */
#ifndef TRACEMILL_STREAM_SCHEMA_SPE_H
#define TRACEMILL_STREAM_SCHEMA_SPE_H

/* clang-format off */

/* One CPU that was sampled. `cpu` is NO_ID where the recording names one core for them all. */
#define FIELDS_spe_unit(F, T) \
    F(T, cpu, NUMBER, KEY) \
    F(T, midr, HEX, KEY) /* 0 if unknown */ \
    F(T, minimum_interval, NUMBER, KEY)

#define SPE_RECORD_TYPES(R) \
    R(spe_unit, SPE_UNIT, 40, PASSING)

/* clang-format on */

#endif
