/* The data structures of systems code in C. */
#include "log.h"

#define NEW(type, count)                                                                           \
    ((type *)log_objects(calloc(count, sizeof(type)), sizeof(type), count, #type, ""))
#define CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

typedef struct hook {
    struct hook *next, *previous;
} hook;
typedef struct {
    float x, y, z;
} vector;
typedef struct task {
    uint32_t id;
    unsigned state : 3, priority : 5, is_pinned : 1;
    char name[70];
    hook ready;
    uint64_t runtime;
    hook all;
    struct task *parent;
} task;
typedef struct page {
    uint16_t count;
    uint32_t keys[15];
    struct page *children[16];
} page;
typedef struct edge {
    struct vertex *to;
    float weight;
} edge;
typedef struct vertex {
    edge *edges;
    uint32_t degree;
    char label[60];
    double rank, next_rank;
} vertex;
typedef struct slot {
    uint64_t hash;
    uint32_t hits, is_used;
    void *value;
} slot;
typedef struct term {
    enum { NUMBER, SUM, NEGATION } kind;
    union {
        int64_t number;
        struct {
            struct term *left, *right;
        } sum;
        struct term *operand;
    } as;
} term;
typedef struct body {
    vector position, velocity;
    char spare[40];
    float mass;
    uint32_t flags[4];
} body;
typedef struct timer {
    uint64_t due;
    void (*fire)(void *);
    void *argument;
} timer;

APART uint64_t run_ready(hook *head) {
    uint64_t sum = 0;
    for (hook *at = head->next; at != head; at = at->next) {
        task *each = CONTAINER(at, task, ready);
        each->runtime += each->priority;
        sum += each->parent ? each->parent->id : each->state;
    }
    return sum;
}

APART page *grow(unsigned depth, uint32_t low, uint32_t step) {
    page *made = NEW(page, 1);
    made->count = 15;
    for (unsigned i = 0; i < 15; i++)
        made->keys[i] = low + (i + 1) * step;
    for (unsigned i = 0; depth && i < 16; i++)
        made->children[i] = grow(depth - 1, low + i * step, step / 16);
    return made;
}

APART int contains(const page *at, uint32_t key) {
    while (at) {
        unsigned i = 0;
        while (i < at->count && at->keys[i] < key)
            i++;
        if (i < at->count && at->keys[i] == key)
            return 1;
        at = at->children[i];
    }
    return 0;
}

APART void spread(vertex *vertices, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < vertices[i].degree; j++)
            vertices[i].edges[j].to->next_rank += vertices[i].rank * vertices[i].edges[j].weight;
    for (vertex *at = vertices; at < vertices + count; at++)
        at->rank = at->next_rank, at->next_rank = 0;
}

static inline slot *probe(slot *slots, size_t count, uint64_t hash) {
    size_t at = hash % count;
    while (slots[at].is_used && slots[at].hash != hash)
        at = at + 1 == count ? 0 : at + 1;
    return &slots[at];
}

APART term *compose(unsigned size) {
    term *made = NEW(term, 1);
    made->kind = size < 2 ? NUMBER : draw() % 4 ? SUM : NEGATION;
    if (made->kind == SUM)
        made->as.sum.left = compose(size / 2), made->as.sum.right = compose(size / 2);
    else if (made->kind == NEGATION)
        made->as.operand = compose(size - 1);
    else
        made->as.number = (int64_t)(draw() % 10);
    return made;
}

APART int64_t evaluate(const term *at) {
    switch (at->kind) {
    case SUM:
        return evaluate(at->as.sum.left) + evaluate(at->as.sum.right);
    case NEGATION:
        return -evaluate(at->as.operand);
    default:
        return at->as.number;
    }
}

static inline void add_scaled(vector *sum, const vector *part, float factor) {
    sum->x += part->x * factor, sum->y += part->y * factor, sum->z += part->z * factor;
}

APART void move(body *bodies, int count, float step) {
    for (int i = count - 1; i >= 0; i--) {
        add_scaled(&bodies[i].position, &bodies[i].velocity, step / (bodies[i].mass + 1));
        bodies[i].flags[i % 4]++;
    }
}

static void charge(void *argument) {
    ((task *)argument)->runtime++;
}

static int compare_timers(const void *left, const void *right) {
    const timer *a = *(timer *const *)left, *b = *(timer *const *)right;
    return (a->due > b->due) - (a->due < b->due);
}

APART void fire_all(timer **timers, size_t count) {
    qsort(timers, count, sizeof(timer *), compare_timers);
    while (count--)
        timers[count]->fire(timers[count]->argument);
}

int main(int argc, char **argv) {
    size_t count = strtoul(argv[argc - 1], NULL, 10);
    uint64_t total = 0;
    LOG_MEMBER(task, ready, hook), LOG_MEMBER(task, all, hook);
    LOG_MEMBER(body, position, vector), LOG_MEMBER(body, velocity, vector);
    hook head = {&head, &head};
    timer **timers = calloc(count, sizeof(timer *));
    vertex *vertices = NEW(vertex, count);
    slot *slots = NEW(slot, 2 * count);
    body *bodies = NEW(body, count);
    for (size_t i = 0; i < count; i++) {
        task *made = NEW(task, 1);
        made->id = (uint32_t)i, made->priority = (uint32_t)draw(),
        made->ready = (hook){head.next, &head};
        made->parent = i ? timers[draw() % i]->argument : NULL;
        head.next = &made->ready;
        timers[i] = NEW(timer, 1);
        *timers[i] = (timer){draw(), charge, made};
        vertices[i].degree = 1 + draw() % 5;
        vertices[i].edges = NEW(edge, vertices[i].degree);
        for (uint32_t j = 0; j < vertices[i].degree; j++)
            vertices[i].edges[j] = (edge){&vertices[draw() % count], 0.25F};
    }
    page *root = grow(count > 1000 ? 3 : 1, 0, 1 << 16);
    term *formula = compose((unsigned)count);
    for (int round = 0; round < 3; round++) {
        total += run_ready(&head) + (uint64_t)evaluate(formula);
        spread(vertices, count);
        move(bodies, (int)count, (float)total);
        for (size_t i = 0; i < count; i++) {
            uint64_t hash = draw() % count * 0x9e3779b97f4a7c15;
            slot *found = probe(slots, 2 * count, hash);
            found->hash = hash, found->is_used = 1, found->hits++;
            total += (uint64_t)contains(root, draw() % (1 << 20));
        }
    }
    fire_all(timers, count);
    return write_log(argv[1]) || total == 1;
}
