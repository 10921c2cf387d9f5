#include "stages/decode/etm/flow/tally.h"

static void add_edge(struct tally *tally, struct waiting_edge edge) {
    struct table *edges = &tally->edges;
    struct waiting_edge *oldest = &tally->waiting[tally->edges_added++ % WAITING_EDGES];
    if (oldest->block)
        table_at(edges, oldest->block, oldest->target)->number += oldest->weight;
    *oldest = edge;
    if (edges->capacity)
        __builtin_prefetch(
            &edges->entries[table_hash(edge.block, edge.target) & (edges->capacity - 1)]);
}

void tally_settle(struct tally *tally) {
    for (size_t i = 0; i < WAITING_EDGES; i++)
        add_edge(tally, (struct waiting_edge){0});
}

static void add_cycles(struct block *block, uint64_t millicycles, uint64_t weight) {
    struct block_cycles *cycles = block_cycles(block);
    uint64_t instructions = block_instructions(block);
    cycles->each += millicycles / instructions * weight;
    cycles->rest += millicycles % instructions * weight;
    cycles->timed += weight;
}

void tally_add(struct tally *tally, const struct flow_event *event, uint64_t weight) {
    uint64_t block = table_key(event->block);
    switch (event->kind) {
    case EVENT_RANGE:
        event->block->count[event->detail] += weight;
        if (event->millicycles)
            add_cycles(event->block, event->millicycles, weight);
        break;
    case EVENT_CYCLES:
        tally->figures[FIGURE_UNKNOWN_COUNTS] += event->detail == CYCLES_UNKNOWN ? weight : 0;
        tally->figures[event->detail == CYCLES_AFTER_GAP ? FIGURE_CYCLES_AFTER_GAPS
                                                         : FIGURE_CYCLES_UNPLACED] +=
            event->value * weight;
        break;
    case EVENT_EDGE:
        add_edge(tally, (struct waiting_edge){block, table_key(event->target), weight});
        break;
    case EVENT_GAP:
        tally->figures[FIGURE_GAPS] += weight;
        break;
    case EVENT_CONTRADICTION:
        table_at(&tally->dropped, table_key(event->block->module), 0)->number +=
            event->value * weight;
        /* fall through */
    case EVENT_EXCEPTION:
    case EVENT_UNREADABLE:
    case EVENT_PATCHABLE:
        table_at(&tally->sites, block, site_key(event->kind, event->detail))->number += weight;
        break;
    default:
        break;
    }
}

void tally_note_space(struct tally *tally, const struct space *space, uint64_t place) {
    struct table_entry *entry = table_at(&tally->spaces, table_key(space), 0);
    if (!entry->number || place + 1 < entry->number)
        entry->number = place + 1;
}

void tally_free(struct tally *tally) {
    blocks_free(&tally->blocks);
    table_free(&tally->edges);
    table_free(&tally->sites);
    table_free(&tally->dropped);
    table_free(&tally->spaces);
    table_free(&tally->thresholds);
    table_free(&tally->watched.balances);
    table_free(&tally->watched.faults);
    table_free(&tally->watched.losses);
    table_free(&tally->watched.threads);
}
