#include "stages/decode/pool.h"

#include "pipeline/base/memory.h"

#include <pthread.h>

enum { QUEUED_PER_JOB = 16 };

struct pool {
    pool_task *task;
    void *context;
    size_t jobs;
    VEC(pthread_t) threads;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_room;
    void **queue;
    size_t capacity, added, taken, numbered;
    bool is_closed;
};

static void *work(void *argument) {
    struct pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    size_t worker = pool->numbered++;
    for (;;) {
        while (pool->taken == pool->added && !pool->is_closed)
            pthread_cond_wait(&pool->has_work, &pool->lock);
        if (pool->taken == pool->added)
            break;
        void *item = pool->queue[pool->taken++ % pool->capacity];
        /* Waking the caller for each free slot would take a core from the workers each time. */
        if (pool->added - pool->taken == pool->capacity / 2)
            pthread_cond_signal(&pool->has_room);
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, worker, item);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_new(size_t jobs, pool_task *task, void *context) {
    struct pool model = {task,
                         context,
                         jobs,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_work = PTHREAD_COND_INITIALIZER,
                         .has_room = PTHREAD_COND_INITIALIZER,
                         .capacity = jobs * QUEUED_PER_JOB};
    model.queue = memory_zeroed(model.capacity, sizeof *model.queue);
    return memory_copy(&model, sizeof model);
}

void pool_add(struct pool *pool, void *item) {
    /* Threads start as work comes. If none can, the caller does the work. */
    pthread_t thread;
    if (pool->jobs > 1 && pool->threads.count < pool->jobs) {
        if (pthread_create(&thread, NULL, work, pool) == 0)
            vec_push(&pool->threads, thread);
        else
            pool->jobs = pool->threads.count;
    }
    if (!pool->threads.count) {
        pool->task(pool->context, 0, item);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    while (pool->added - pool->taken == pool->capacity)
        pthread_cond_wait(&pool->has_room, &pool->lock);
    pool->queue[pool->added++ % pool->capacity] = item;
    pthread_cond_signal(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
}

void pool_finish(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_closed = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    vec_each (thread, &pool->threads)
        pthread_join(*thread, NULL);
    vec_free(&pool->threads);
    free(pool->queue);
    free(pool);
}
