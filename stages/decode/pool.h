/* Threads that take tasks from a short queue. With one job, tasks run in the caller's thread. */
#ifndef TRACEMILL_DECODE_POOL_H
#define TRACEMILL_DECODE_POOL_H

#include <stddef.h>

struct pool;

/* `worker` is below the number of jobs, and no two running tasks have the same. */
typedef void pool_task(void *context, size_t worker, void *item);

struct pool *pool_new(size_t jobs, pool_task *task, void *context);
/* Waits while the queue is full. */
void pool_add(struct pool *pool, void *item);
/* Waits for every task, and frees the pool. */
void pool_finish(struct pool *pool);

#endif
