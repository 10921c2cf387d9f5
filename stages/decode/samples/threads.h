/* Each thread's samples, by instruction and by time. A zeroed one is empty. */
#ifndef TRACEMILL_DECODE_SAMPLES_THREADS_H
#define TRACEMILL_DECODE_SAMPLES_THREADS_H

#include "stages/decode/context/tasks.h"
#include "stages/decode/samples/paths.h"

/* One event of one thread, while it has one name. */
struct strand {
    const char *event, *comm;
    uint32_t pid, tid;
    uint32_t latest; /* its moment that was last added to, from 1 */
};

struct strand_sums {
    uint64_t at; /* a step, or a time without its low `time_shift` bits */
    uint32_t strand;
    uint64_t samples, period;
};

struct strand_table {
    VEC(struct strand_sums) sums;
    struct table numbers;
};

struct threads {
    VEC(struct strand) strands;
    struct table name_numbers, strand_numbers;
    struct strand_table by_step, by_time;
    uint64_t first_time, last_time;
    unsigned time_shift;
};

/* The index in `by_step.sums`. `event` is interned. */
uint32_t threads_sums_of(struct threads *threads, const char *event, const struct thread *thread,
                         uint32_t step);
/* The same thread and step as those sums have, for another event. */
uint32_t threads_sums_like(struct threads *threads, const char *event, uint32_t sums);
void threads_add(struct threads *threads, uint32_t sums, uint64_t period);
/* Call with the time of each sample, those of other shards too, so that all cut time alike. */
void threads_span(struct threads *threads, uint64_t time);
void threads_add_moment(struct threads *threads, uint32_t sums, uint64_t time, uint64_t period);
/* Adds the thread_sample and sample_moment records. */
void threads_publish(const struct threads *threads, const struct paths *paths,
                     struct modules *modules, const char *recording, struct profile *out);
void threads_free(struct threads *threads);

#endif
