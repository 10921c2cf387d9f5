/* Works out, for every byte at once, how long a run that started there would be. Finding each run
 * then takes one load, not a chain of them that the core cannot overlap. */
#ifndef TRACEMILL_DECODE_ETM_FAST_RUN_SIZES_H
#define TRACEMILL_DECODE_ETM_FAST_RUN_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum vector_form { FORM_PORTABLE, FORM_AVX2, FORM_NEON, FORM_COUNT };

bool vector_form_works(enum vector_form form);
enum vector_form vector_form_best(void);

/* Sets sizes[i] for each i below `count`. It is right where bytes[i] starts at most eight atom
 * packets and then a plain address. Both arrays need room for 64 more bytes. */
void run_sizes_find(enum vector_form form, const uint8_t *bytes, size_t count, uint8_t *sizes);

#endif
