#include "stages/decode/etm/fast/legs.h"

#include "stages/decode/etm/flow/huge_pages.h"

/* When the scripts have this many words, all legs are counted and forgotten. */
enum { MOST_SCRIPT_WORDS = 128 << RUN_BITS };
enum { MOST_HELD = 256 };

/* A script starts with these words. Then come the addresses that stay pushed, a block for each
 * step, with its outcome in the lowest bit, and two blocks for each edge. */
enum { SCRIPT_BLOCK, SCRIPT_BIAS, SCRIPT_STEPS, SCRIPT_EDGES, SCRIPT_PUSHES };

/* The tag of the entries that follow one that asks. No view has it. */
enum { TAG_OF_ANSWERS = 1 };

/* What the flow has not been told yet. */
struct recalled {
    const struct leg *last; /* NULL if there is nothing to tell */
    size_t held;            /* the first this many `legs` wait for an address to confirm them */
    struct leg *legs[MOST_HELD];
};

struct legs *legs_new(void) {
    return huge_pages_zeroed(sizeof(struct legs));
}

void legs_free(struct legs *legs) {
    if (legs)
        vec_free(&legs->scripts);
    free(legs);
}

static struct step step_in(union script_word word) {
    uint64_t taken = word.number & 1;
    word.number -= taken;
    return (struct step){word.block, taken};
}

static struct flow_event edge_in(const union script_word *words) {
    return (struct flow_event){EVENT_EDGE, .block = words[0].block, .target = words[1].block};
}

static void flush(const struct legs *legs, struct leg *leg, struct tally *tally) {
    if (!leg->count)
        return;
    const union script_word *script = legs->scripts.items + leg->script,
                            *word = script + SCRIPT_PUSHES + leg->pushes;
    for (uint64_t i = 0; i < script[SCRIPT_STEPS].number; i++, word++)
        step_in(*word).block->count[step_in(*word).taken] += leg->count;
    for (uint64_t i = 0; i < script[SCRIPT_EDGES].number; i++, word += 2) {
        struct flow_event edge = edge_in(word);
        tally_add(tally, &edge, leg->count);
    }
    leg->count = 0;
}

void legs_flush(struct legs *legs, struct tally *tally) {
    for (size_t set = 0; set < COUNT_OF(legs->sets); set++)
        for (size_t way = 0; way < RUN_WAYS; way++)
            flush(legs, &legs->sets[set][way], tally);
}

static uint64_t position_of(const struct flow *flow) {
    return flow->block ? flow->block->address + flow->bias
                       : (flow->open_branch->address + flow->bias) | 1;
}

static inline struct leg *set_of(struct legs *legs, struct leg_key key) {
    bool is_stride = !key.to && key.tag != TAG_OF_ANSWERS;
    return legs_set(legs, is_stride ? 0 : key.position, key.packets, key.to);
}

static inline bool has_key(const struct leg *leg, struct leg_key key) {
    return ((leg->key.packets ^ key.packets) | (leg->key.position ^ key.position) |
            (leg->key.to ^ key.to) | (leg->key.tag ^ key.tag)) == 0;
}

static inline struct leg *find(struct legs *legs, struct leg_key key) {
    struct leg *leg = set_of(legs, key);
    return has_key(leg, key) || has_key(++leg, key) ? leg : NULL;
}

static inline struct leg_key answer(const struct leg *asker, uint64_t address) {
    return (struct leg_key){asker->after, address, 0, TAG_OF_ANSWERS};
}

/* Finds the leg and does to the stack what it does. NULL, with no change, if there is none. */
static inline __attribute__((always_inline)) struct leg *
recall(struct legs *legs, struct return_stack *stack, struct leg_key key) {
    struct leg *leg = find(legs, key);
    unsigned pops = 0;
    for (; leg && leg->asks; pops++)
        leg = pops < stack->depth ? find(legs, answer(leg, return_stack_peek(stack, pops))) : NULL;
    if (!leg)
        return NULL;
    unsigned top = stack->top - pops, pushes = leg->pushes;
    for (unsigned i = 0; i + 1 < pushes; i++)
        stack->addresses[(top + i) % RETURN_STACK_SIZE] =
            legs->scripts.items[leg->script + SCRIPT_PUSHES + i].number;
    uint64_t *newest = &stack->addresses[(top + pushes - 1) % RETURN_STACK_SIZE], unused;
    *(pushes ? newest : &unused) = leg->top;
    stack->top = top + pushes;
    stack->depth = (unsigned)min_u64(stack->depth - pops + pushes, leg->most_depth);
    return leg;
}

/* Leaves the flow as if it had walked the legs itself. */
static void catch_up(const struct legs *legs, struct flow *flow, struct recalled *recalled) {
    for (size_t held = 0; held < recalled->held; held++) {
        const struct leg *leg = recalled->legs[held];
        const union script_word *script = legs->scripts.items + leg->script,
                                *word = script + SCRIPT_PUSHES + leg->pushes;
        for (uint64_t i = 0; i < script[SCRIPT_STEPS].number; i++, word++)
            pending_add_step(&flow->pending, step_in(*word).block, step_in(*word).taken);
        for (uint64_t i = 0; i < script[SCRIPT_EDGES].number; i++, word += 2)
            pending_add_event(&flow->pending, edge_in(word));
    }
    if (recalled->last) {
        const union script_word *script = legs->scripts.items + recalled->last->script;
        struct step at = step_in(script[SCRIPT_BLOCK]);
        flow_resume_at(flow, at.block, at.taken, script[SCRIPT_BIAS].number);
    }
    recalled->held = 0;
    recalled->last = NULL;
}

/* The rarer of a set's two entries makes room. */
static struct leg *make_room(struct legs *legs, struct leg_key key, struct tally *tally) {
    struct leg *set = set_of(legs, key), *leg = find(legs, key);
    if (!leg && set[0].key.tag && !set[0].asks && (set[1].asks || set[1].count > set[0].count)) {
        flush(legs, &set[0], tally);
        set[0] = set[1];
        set[1].count = 0;
    }
    leg = leg ? leg : set + (set[0].key.tag != 0);
    flush(legs, leg, tally);
    *leg = (struct leg){key};
    return leg;
}

/* The flow before a walk. */
struct mark {
    struct leg_key key;
    size_t steps, events;
    bool awaits_target;
    struct return_stack returns;
};

/* How far above its first height the stack was, at the least, at the most and in the end. */
struct heights {
    int low, high, last;
};

static struct heights heights_since(const struct mark *mark, const struct pending *pending) {
    struct heights heights = {0};
    bool pops = mark->awaits_target;
    for (size_t i = mark->steps; i < pending->steps.count; i++) {
        struct step step = pending->steps.items[i];
        heights.last -= pops;
        heights.low -= heights.last < heights.low;
        heights.last += step.taken && step.block->is_call;
        heights.high += heights.last > heights.high;
        pops = step.taken && step.block->exit == EXIT_INDIRECT;
    }
    return heights;
}

static void write_script(struct legs *legs, const struct flow *flow, const struct mark *mark,
                         unsigned pushes) {
    const struct pending *pending = &flow->pending;
    size_t steps = pending->steps.count - mark->steps, edges = 0;
    vec_reserve(&legs->scripts, legs->scripts.count + SCRIPT_PUSHES + pushes + steps +
                                    2 * (pending->events.count - mark->events));
    union script_word *script = legs->scripts.items + legs->scripts.count,
                      *word = script + SCRIPT_PUSHES;
    while (pushes)
        word++->number = return_stack_peek(&flow->returns, --pushes);
    for (size_t i = mark->steps; i < pending->steps.count; i++)
        word++->number = table_key(pending->steps.items[i].block) + pending->steps.items[i].taken;
    for (size_t i = mark->events; i < pending->events.count; i++) {
        const struct flow_event *event = &pending->events.items[i].event;
        if (event->kind != EVENT_EDGE)
            continue;
        word++->block = event->block;
        word++->block = event->target;
        edges++;
    }
    script[SCRIPT_BLOCK].number =
        flow->block ? table_key(flow->block) : table_key(flow->open_branch) + 1;
    script[SCRIPT_BIAS].number = flow->bias;
    script[SCRIPT_STEPS].number = steps;
    script[SCRIPT_EDGES].number = edges;
    legs->scripts.count = (size_t)(word - legs->scripts.items);
}

static void remember(struct legs *legs, const struct flow *flow, const struct mark *mark) {
    struct heights heights = heights_since(mark, &flow->pending);
    if (heights.high - heights.low > RETURN_STACK_SIZE)
        return;
    struct tally *tally = flow->publisher.tally;
    if (legs->scripts.count > MOST_SCRIPT_WORDS) {
        legs_flush(legs, tally);
        memset(legs->sets, 0, sizeof legs->sets);
        legs->scripts.count = 0;
    }
    struct leg_key key = mark->key;
    for (int pop = 0; pop < -heights.low; pop++) {
        struct leg *asker = find(legs, key);
        if (!asker || !asker->asks) {
            asker = make_room(legs, key, tally);
            asker->asks = true;
            asker->after = ++legs->askers;
        }
        key = answer(asker, return_stack_peek(&mark->returns, (unsigned)pop));
    }
    struct leg *leg = make_room(legs, key, tally);
    leg->after = position_of(flow);
    leg->top = return_stack_peek(&flow->returns, 0);
    leg->script = (uint32_t)legs->scripts.count;
    leg->pushes = (uint8_t)(heights.last - heights.low);
    leg->most_depth = (uint8_t)(RETURN_STACK_SIZE - (heights.high - heights.last));
    write_script(legs, flow, mark, leg->pushes);
}

static bool may_recall(const struct flow *flow) {
    return (flow->block || flow->open_branch) && flow_only_counts(flow);
}

/* `to` is NULL for a stride. */
static void walk_and_remember(struct legs *legs, struct flow *flow, uint64_t packets,
                              const uint64_t *to) {
    bool is_plain = packets && may_recall(flow) && (!to || *to);
    uint64_t remaps = flow->view.remaps;
    struct mark mark = {
        {packets, is_plain ? position_of(flow) : 0, to ? *to : 0, flow->view.tags[USER_HALF]},
        flow->pending.steps.count,
        flow->pending.events.count,
        !flow->block,
        flow->returns};
    is_plain &= runs_walk(flow, packets) != UINT64_MAX;
    if (to && !flow->open_branch) {
        flow_address(flow, *to);
        return;
    }
    if (to)
        flow_jump(flow, *to);
    if (is_plain && flow->view.remaps == remaps)
        remember(legs, flow, &mark);
    if (to)
        flow_confirm(flow);
}

/* Takes runs for as long as their legs are remembered. Returns the first that is not wholly taken,
 * and sets `*rest` to the start of the packets that are left of it. */
static const struct traced_run *recall_runs(struct legs *legs, struct flow *flow,
                                            const struct traced_run *traced,
                                            const struct traced_run *end, const uint8_t **rest) {
    struct recalled recalled;
    struct leg *leg, *last = NULL;
    uint64_t position = position_of(flow), tag = flow->view.tags[USER_HALF],
             weight = flow->publisher.weight;
    const uint8_t *at = *rest;
    size_t held = 0;
    for (;; at = traced->strides) {
        for (; at < traced->ending; at += STRIDE_SIZE) {
            struct leg_key key = {load_u64(at), position, 0, tag};
            if (held == MOST_HELD || !(leg = recall(legs, &flow->returns, key)))
                break;
            recalled.legs[held++] = last = leg;
            position = leg->after;
        }
        struct leg_key key = {traced->packets, position, traced->to, tag};
        if (at < traced->ending || !traced->to || !(leg = recall(legs, &flow->returns, key)))
            break;
        last = leg;
        position = traced->to;
        leg->count += weight;
        while (held)
            recalled.legs[--held]->count += weight;
        if (flow->pending.steps.count | flow->pending.events.count)
            flow_confirm(flow);
        if (++traced == end)
            break;
    }
    recalled.last = last;
    recalled.held = held;
    catch_up(legs, flow, &recalled);
    *rest = at;
    return traced;
}

void legs_take(struct legs *legs, struct flow *flow, const struct traced_run *traced,
               size_t count) {
    if (!count)
        return;
    const struct traced_run *end = traced + count;
    for (const uint8_t *at = traced->strides; traced < end;) {
        if (may_recall(flow) && (traced = recall_runs(legs, flow, traced, end, &at)) == end)
            return;
        if (at < traced->ending) {
            walk_and_remember(legs, flow, load_u64(at), NULL);
            at += STRIDE_SIZE;
        } else {
            walk_and_remember(legs, flow, traced->packets, &traced->to);
            if (++traced < end)
                at = traced->strides;
        }
    }
}
