/* A loop whose turns do not depend on each other, on several threads. */
#ifndef TRACEMILL_BASE_PARALLEL_H
#define TRACEMILL_BASE_PARALLEL_H

#include <stddef.h>

/* `worker` is below `jobs`, and no two turns have the same at once. */
typedef void parallel_task(void *context, size_t index, size_t worker);

/* Starts the turns in order, and returns when all are done. The caller's thread is worker 0. */
void parallel_for(size_t jobs, size_t count, parallel_task *task, void *context);

#endif
