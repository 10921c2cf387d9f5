#include "pipeline/base/parallel.h"

#include "pipeline/base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

struct loop {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next, workers;
};

static void take_turns(struct loop *loop, size_t worker) {
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->task(loop->context, index, worker);
}

static void *work(void *context) {
    struct loop *loop = context;
    take_turns(loop, ++loop->workers);
    return NULL;
}

void parallel_for(size_t jobs, size_t count, parallel_task *task, void *context) {
    struct loop loop = {task, context, count};
    VEC(pthread_t) threads = {0};
    pthread_t thread;
    while (threads.count + 1 < min_u64(jobs, count) && !pthread_create(&thread, NULL, work, &loop))
        vec_push(&threads, thread);
    take_turns(&loop, 0);
    vec_each (each, &threads)
        pthread_join(*each, NULL);
    vec_free(&threads);
}
