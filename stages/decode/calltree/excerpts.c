#include "stages/decode/calltree/excerpts.h"

#include "stages/decode/calltree/tracker.h"

/* Windows nest, so the trace is summed once, from each of their edges to the next. */
struct reader {
    struct excerpts *excerpts;
    uint64_t start, edge; /* of the stretch at hand */
    bool is_wanted;       /* some window holds it */
    struct table stretch; /* (block, thread): a struct excerpt_sums */

    const struct turns *turns;
    size_t *followers;   /* beside the turns: the next of the same fragment and CPU */
    struct table places; /* (fragment, cpu): a struct place */
    struct place *place; /* of the last block; NULL at the start of a fragment */
    uint32_t cpu;        /* the same */
};

/* How far one CPU's part of a fragment has been read. */
struct place {
    size_t turn;
    uint64_t blocks;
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

/* Adds the stretch at hand to its windows, and starts the one that holds that block. */
static void move_to(struct reader *reader, uint64_t blocks) {
    uint64_t start = 0, edge = UINT64_MAX;
    reader->is_wanted = false;
    vec_each (excerpt, reader->excerpts) {
        const struct window *window = &excerpt->window;
        if (window->from <= reader->start && reader->start < window->to)
            add_stretch(excerpt, &reader->stretch);
        if (blocks < window->from) {
            edge = min_u64(edge, window->from);
        } else if (blocks < window->to) {
            start = max_u64(start, window->from);
            edge = min_u64(edge, window->to);
            reader->is_wanted = true;
        } else {
            start = max_u64(start, window->to);
        }
    }
    table_free_pointers(&reader->stretch);
    reader->start = start;
    reader->edge = edge;
}

static uint64_t end_of(const struct turns *turns, size_t turn) {
    return turn + 1 < turns->count ? turns->items[turn + 1].first : UINT64_MAX;
}

static bool take_event(void *owner, const struct dated_event *dated,
                       const struct replay_source *source) {
    struct reader *reader = owner;
    const struct flow_event *event = &dated->event;
    if (!tracker_takes(event))
        return true;
    if (!reader->place || reader->cpu != source->cpu) {
        const struct table_entry *entry =
            table_find(&reader->places, table_key(source->fragment), source->cpu);
        if (!entry) /* the file has changed */
            return false;
        reader->place = entry->pointer;
        reader->cpu = source->cpu;
    }
    struct place *place = reader->place;
    if (place->blocks == end_of(reader->turns, place->turn)) {
        place->turn = reader->followers[place->turn];
        place->blocks = reader->turns->items[place->turn].first;
    }
    if (place->blocks < reader->start || place->blocks >= reader->edge)
        move_to(reader, place->blocks);
    place->blocks++;
    if (reader->is_wanted)
        excerpt_add(sums_at(&reader->stretch, table_key(event->block),
                            thread_key(dated->tid, replay_own_cpu(dated->tid, source->cpu))),
                    &(struct excerpt_sums){block_instructions(event->block), event->millicycles});
    return true;
}

static bool is_touched(const struct excerpts *excerpts, uint64_t from, uint64_t to) {
    vec_each (excerpt, excerpts)
        if (excerpt->window.from < to && from < excerpt->window.to)
            return true;
    return false;
}

void excerpts_read(struct excerpts *excerpts, const struct turns *turns,
                   const struct replay *replay) {
    struct reader reader = {excerpts, .turns = turns, memory_zeroed(turns->count, sizeof(size_t))};
    struct table touched = {0};
    for (size_t i = turns->count; i--;) {
        const struct turn *turn = &turns->items[i];
        struct table_entry *entry = table_at(&reader.places, table_key(turn->fragment), turn->cpu);
        if (!entry->pointer)
            entry->pointer = memory_zeroed(1, sizeof(struct place));
        struct place *place = entry->pointer;
        reader.followers[i] = place->turn;
        *place = (struct place){i, turn->first};
        if (is_touched(excerpts, turn->first, end_of(turns, i)))
            table_at(&touched, table_key(turn->fragment), 0);
    }
    struct replay one = *replay;
    for (one.count = 1; one.pieces < replay->pieces + replay->count; one.pieces++) {
        reader.place = NULL;
        if (table_find(&touched, table_key(&(*one.pieces)->fragment), 0))
            replay_run(&one, take_event, &reader);
    }
    move_to(&reader, 0);
    table_free(&touched);
    table_free_pointers(&reader.places);
    free(reader.followers);
}

void excerpts_free(struct excerpts *excerpts) {
    vec_each (excerpt, excerpts)
        table_free_pointers(&excerpt->blocks);
    vec_free(excerpts);
}
