#include "stages/decode/calltree/excerpts.h"

#include "stages/decode/calltree/tracker.h"

/* Windows nest, so the trace is summed once, from each of their edges to the next. */
struct reader {
    struct excerpts *excerpts;
    uint64_t blocks, start, edge;
    bool is_wanted;       /* some window holds the stretch from `start` to `edge` */
    struct table stretch; /* (block, thread): a struct excerpt_sums */
};

static uint64_t thread_key(uint32_t tid, uint32_t own_cpu) {
    return (uint64_t)own_cpu << 32 | tid;
}

static struct excerpt_sums *sums_at(struct table *table, uint64_t first, uint64_t second) {
    struct table_entry *entry = table_at(table, first, second);
    if (!entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct excerpt_sums));
    return entry->pointer;
}

static void add_stretch(struct excerpt *excerpt, const struct table *stretch) {
    for (const struct table_entry *entry = NULL; (entry = table_next(stretch, entry));) {
        const struct block *block = table_pointer(entry->first);
        const struct excerpt_sums *sums = entry->pointer;
        if (entry->second != thread_key(excerpt->window.tid, excerpt->window.own_cpu))
            continue;
        excerpt_add(sums_at(&excerpt->blocks, table_key(block->module), block->address), sums);
        excerpt->instructions += sums->instructions;
    }
}

/* False if no window is left. */
static bool pass_edge(struct reader *reader) {
    uint64_t now = reader->blocks;
    reader->edge = UINT64_MAX;
    reader->is_wanted = false;
    vec_each (excerpt, reader->excerpts) {
        const struct window *window = &excerpt->window;
        if (window->from <= reader->start && reader->start < window->to)
            add_stretch(excerpt, &reader->stretch);
        if (window->from == window->to || window->to <= now)
            continue;
        reader->is_wanted |= window->from <= now;
        reader->edge = min_u64(reader->edge, window->from > now ? window->from : window->to);
    }
    table_free_pointers(&reader->stretch);
    reader->start = now;
    return reader->edge != UINT64_MAX;
}

static bool take_event(void *owner, const struct dated_event *dated,
                       const struct replay_source *source) {
    struct reader *reader = owner;
    const struct flow_event *event = &dated->event;
    if (!tracker_takes(event))
        return true;
    if (reader->is_wanted)
        excerpt_add(sums_at(&reader->stretch, table_key(event->block),
                            thread_key(dated->tid, replay_own_cpu(dated->tid, source->cpu))),
                    &(struct excerpt_sums){block_instructions(event->block), event->millicycles});
    return ++reader->blocks != reader->edge || pass_edge(reader);
}

void excerpts_read(struct excerpts *excerpts, const struct replay *replay) {
    struct reader reader = {excerpts};
    if (pass_edge(&reader))
        replay_run(replay, take_event, &reader);
    table_free_pointers(&reader.stretch);
}

void excerpts_free(struct excerpts *excerpts) {
    vec_each (excerpt, excerpts)
        table_free_pointers(&excerpt->blocks);
    vec_free(excerpts);
}
