#include "stages/decode/calltree/slow_calls.h"

#include "stages/decode/calltree/excerpts.h"

/* Functions and exceptions each have this many outliers at most. */
enum { MOST_OUTLIERS = 20 };
/* With fewer calls, none is usual. */
enum { FEWEST_CALLS = 5 };
enum { MOST_SLOW_CODE = 6 };

struct outlier {
    uint64_t excess; /* over the median */
    size_t order;
    const struct timed *timed;
    const struct single_call *call;
};

struct outliers {
    struct outlier *items;
    size_t count, capacity;
};

static int compare_outliers(const void *left_item, const void *right_item) {
    const struct outlier *left = left_item, *right = right_item;
    int order = compare_u64(left->timed->unit, right->timed->unit);
    order = order ? order : compare_u64(right->excess, left->excess);
    return order ? order : compare_u64(right->order, left->order);
}

static bool holds(const struct window *outer, const struct window *inner) {
    return outer->tid == inner->tid && outer->own_cpu == inner->own_cpu &&
           outer->from <= inner->from && inner->to <= outer->to;
}

/* One delay makes every call around it slow, and is worth one place. That goes to the outermost
 * call that it explains, which shows the most of what led to it. */
static void offer(struct outliers *chosen, size_t first, const struct outlier *outlier) {
    for (size_t i = first; i < chosen->count; i++) {
        struct outlier *other = &chosen->items[i];
        bool is_outer = holds(&outlier->call->window, &other->call->window);
        if (outlier->excess < other->excess / 2 ||
            (!is_outer && !holds(&other->call->window, &outlier->call->window)))
            continue;
        if (is_outer)
            *other = (struct outlier){other->excess, other->order, outlier->timed, outlier->call};
        return;
    }
    if (chosen->count - first < MOST_OUTLIERS)
        vec_push(chosen, *outlier);
}

static void choose(const struct durations *durations, bool of_exceptions, struct outliers *chosen) {
    struct outliers all = {0};
    vec_each (item, &durations->all) {
        const struct timed *timed = *item;
        if (timed->count < FEWEST_CALLS || timed->dispatches ||
            of_exceptions != (timed->exception != NULL))
            continue;
        uint64_t usual = timed_median(timed)->most;
        for (const struct single_call *call = timed->slowest; call < timed->slowest + SLOWEST_KEPT;
             call++)
            if (call->duration / 2 >= max_u64(usual, 1))
                vec_push(&all, (struct outlier){call->duration - usual, all.count, timed, call});
    }
    vec_sort(&all, compare_outliers);
    size_t first = chosen->count;
    vec_each (outlier, &all)
        offer(chosen, first, outlier);
    vec_free(&all);
}

struct publishing {
    struct call_tracker *tracker;
    struct modules *modules;
    const char *recording;
    struct profile *out;
    uint64_t number; /* of the call at hand */
};

/* What the two calls ran of one function. */
struct difference {
    struct location at;     /* the block that adds the most */
    uint64_t added, excess; /* by that block, and by all */
    bool is_new;
    struct excerpt_sums slow, usual;
};

static int compare_locations(struct location left, struct location right) {
    int order = strcmp(left.module->finding.identity, right.module->finding.identity);
    return order ? order : compare_u64(left.address, right.address);
}

static int compare_differences(const void *left_item, const void *right_item) {
    const struct difference *left = left_item, *right = right_item;
    int order = compare_u64(right->excess, left->excess);
    return order ? order : compare_locations(left->at, right->at);
}

static uint64_t excess_of(struct excerpt_sums slow, struct excerpt_sums usual, bool by_cycles) {
    return by_cycles ? slow.millicycles - min_u64(slow.millicycles, usual.millicycles)
                     : slow.instructions - min_u64(slow.instructions, usual.instructions);
}

static struct difference *difference_at(struct table *functions, struct layouts *layouts,
                                        struct location at) {
    struct table_entry *entry =
        table_at(functions, table_key(at.module), layouts_function_at(layouts, at).start);
    if (!entry->pointer)
        entry->pointer = memory_copy(&(struct difference){at}, sizeof(struct difference));
    return entry->pointer;
}

static void publish_code(struct publishing *publishing, const struct excerpt *slow,
                         const struct excerpt *usual, bool by_cycles) {
    struct table functions = {0};
    struct layouts *layouts = &publishing->tracker->layouts;
    for (const struct table_entry *entry = NULL; (entry = table_next(&usual->blocks, entry));)
        excerpt_add(&difference_at(&functions, layouts, excerpt_location(entry))->usual,
                    entry->pointer);
    for (const struct table_entry *entry = NULL; (entry = table_next(&slow->blocks, entry));) {
        struct location at = excerpt_location(entry);
        struct difference *function = difference_at(&functions, layouts, at);
        const struct table_entry *twin = table_find(&usual->blocks, entry->first, entry->second);
        const struct excerpt_sums *own = entry->pointer, *other = twin ? twin->pointer : NULL;
        uint64_t added = excess_of(*own, other ? *other : (struct excerpt_sums){0}, by_cycles);
        excerpt_add(&function->slow, own);
        if (added > function->added ||
            (added && added == function->added && at.address < function->at.address))
            *function = (struct difference){at, added, 0, !twin, function->slow, function->usual};
    }
    VEC(struct difference) ranked = {0};
    for (const struct table_entry *entry = NULL; (entry = table_next(&functions, entry));) {
        struct difference *function = entry->pointer;
        function->excess = excess_of(function->slow, function->usual, by_cycles);
        if (function->excess)
            vec_push(&ranked, *function);
    }
    vec_sort(&ranked, compare_differences);
    for (size_t i = 0; i < min_u64(ranked.count, MOST_SLOW_CODE); i++) {
        const struct difference *function = &ranked.items[i];
        const char *image =
            modules_publish(publishing->modules, function->at, false, publishing->out);
        profile_add(publishing->out, slow_code, publishing->recording, publishing->number, i, image,
                    function->at.address, function->is_new, function->slow.instructions,
                    function->usual.instructions, function->slow.millicycles / CYCLE_PARTS,
                    function->usual.millicycles / CYCLE_PARTS);
    }
    vec_free(&ranked);
    table_free_pointers(&functions);
}

static void publish_path(struct publishing *publishing, uint32_t caller) {
    const struct paths *paths = &publishing->tracker->paths;
    uint64_t depth = 0;
    for (uint32_t node = caller; node; node = paths->nodes.items[node - 1].parent)
        depth++;
    /* The root is the thread. */
    for (uint32_t node = caller; depth-- > 1; node = paths->nodes.items[node - 1].parent) {
        struct frame_record frame = paths_describe(paths, paths->nodes.items[node - 1].step,
                                                   publishing->modules, publishing->out);
        profile_add(publishing->out, trail, publishing->recording, TRAIL_SLOW_CALL,
                    publishing->number, depth, depth, frame.kind, frame.name, frame.address);
    }
}

/* `excerpts` are of the call and of a usual one, or NULL. */
static void publish_call(struct publishing *publishing, const struct timed *timed,
                         const struct single_call *call, const struct excerpt *excerpts) {
    publishing->number++;
    const char *image = timed_publish(timed, publishing->modules, publishing->out);
    profile_add(publishing->out, slow_call, timed->exception, timed->system_call, image,
                timed->function.address, timed->unit, publishing->recording, publishing->number,
                call->duration, call->cpu, call->pid, call->window.tid, call->comm, call->time,
                call->ticks, excerpts != NULL, excerpts ? excerpts[0].instructions : 0,
                excerpts ? excerpts[1].instructions : 0);
    if (excerpts || timed->exception)
        publish_path(publishing, call->caller);
    if (excerpts)
        publish_code(publishing, &excerpts[0], &excerpts[1], timed->unit == UNIT_CYCLES);
}

void slow_calls_publish(const struct durations *durations, struct call_tracker *tracker,
                        const struct replay *replay, struct profile *out) {
    struct outliers outliers = {0};
    choose(durations, false, &outliers);
    choose(durations, true, &outliers);
    struct excerpts excerpts = {0};
    struct table chosen = {0};
    vec_each (outlier, &outliers) {
        vec_push(&excerpts, (struct excerpt){outlier->call->window});
        vec_push(&excerpts, (struct excerpt){timed_median(outlier->timed)->example});
        table_at(&chosen, table_key(outlier->call), 0);
    }
    excerpts_read(&excerpts, &durations->turns, replay);
    struct publishing publishing = {tracker, &replay->context->modules,
                                    replay->context->recording.id, out};
    for (size_t i = 0; i < outliers.count; i++)
        publish_call(&publishing, outliers.items[i].timed, outliers.items[i].call,
                     &excerpts.items[2 * i]);
    vec_each (timed, &durations->all)
        if (!table_find(&chosen, table_key((*timed)->slowest), 0))
            publish_call(&publishing, *timed, (*timed)->slowest, NULL);
    table_free(&chosen);
    excerpts_free(&excerpts);
    vec_free(&outliers);
}
