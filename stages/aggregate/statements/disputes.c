#include "stages/aggregate/statements/disputes.h"

#include "stages/aggregate/statements/weights.h"

#define NONE UINT32_MAX

/* A node's place in the tree of the ways that go against the least evidence. */
struct way_to {
    uint32_t edge; /* NONE at a root */
    int cost;      /* the evidence against that step */
    int gain;      /* the evidence for it and for all that lies behind it */
    bool is_reached, is_believed;
};

struct offer {
    uint32_t node, edge;
};

struct search {
    struct flow_graph *graph;
    bool is_forward;
    struct way_to *ways;
    VEC(uint32_t) order; /* as they were reached */
};

static int against(int weight) {
    return weight < 0 ? -weight : 0;
}

/* Statements in a row lose their code together, so each further one adds little. */
static int cost_of(const struct search *search, uint32_t node, uint32_t edge) {
    const struct flow_graph *graph = search->graph;
    int own = against(graph->nodes.items[node].weight);
    if (edge == NONE)
        return own;
    const struct flow_edge *way = &graph->edges.items[edge];
    int before = way->way == WAY_NEXT
                     ? against(graph->nodes.items[search->is_forward ? way->from : way->to].weight)
                     : 0;
    return against(way->weight) + (!own                           ? 0
                                   : own > before + WEIGHT_SLIGHT ? own - before
                                                                  : WEIGHT_SLIGHT + 1);
}

static uint32_t parent_of(const struct search *search, uint32_t node) {
    const struct flow_edge *edge = &search->graph->edges.items[search->ways[node].edge];
    return search->is_forward ? edge->from : edge->to;
}

/* Dijkstra's search, with a bucket for each of the few costs that one step can have. */
static void find_ways(struct search *search) {
    enum { BUCKETS = 2 * WEIGHT_SURE + 1 };
    const struct flow_graph *graph = search->graph;
    VEC(struct offer) buckets[BUCKETS] = {{0}};
    size_t waiting = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct flow_node *node = &graph->nodes.items[i];
        if (search->is_forward ? !i || node->is->flags & NODE_IS_OPEN
                               : !graph_goes_on(graph, node)) {
            vec_push(&buckets[cost_of(search, i, NONE)], (struct offer){i, NONE});
            waiting++;
        }
    }
    for (int cost = 0; waiting; cost = (cost + 1) % BUCKETS)
        for (; buckets[cost].count; waiting--) {
            struct offer offer = buckets[cost].items[--buckets[cost].count];
            const struct flow_node *node = &graph->nodes.items[offer.node];
            if (search->ways[offer.node].is_reached)
                continue;
            search->ways[offer.node] = (struct way_to){
                offer.edge, cost_of(search, offer.node, offer.edge), .is_reached = true};
            vec_push(&search->order, offer.node);
            for (uint32_t i = 0; i < graph_side_count(node, !search->is_forward); i++, waiting++) {
                uint32_t edge = graph_side_edge(graph, node, !search->is_forward, i);
                uint32_t next = search->is_forward ? graph->edges.items[edge].to
                                                   : graph->edges.items[edge].from;
                vec_push(&buckets[(cost + cost_of(search, next, edge)) % BUCKETS],
                         (struct offer){next, edge});
            }
        }
    for (size_t i = 0; i < BUCKETS; i++)
        vec_free(&buckets[i]);
}

/* Shared code gives several nodes their signs at once, so each further one adds little. */
static int joined(int left, int right) {
    return left <= 0 ? right : right <= 0 ? left : (left > right ? left : right) + 1;
}

static void add_up_gains(struct search *search) {
    const struct flow_graph *graph = search->graph;
    for (size_t i = search->order.count; i--;) {
        uint32_t node = search->order.items[i];
        struct way_to *way = &search->ways[node];
        way->gain = joined(graph->nodes.items[node].weight, way->gain);
        if (way->edge == NONE)
            continue;
        way->gain = joined(graph->edges.items[way->edge].weight, way->gain);
        struct way_to *parent = &search->ways[parent_of(search, node)];
        parent->gain = joined(way->gain - way->cost, parent->gain);
    }
}

static void judge(struct search *search) {
    struct flow_graph *graph = search->graph;
    vec_each (index, &search->order) {
        struct way_to *way = &search->ways[*index];
        struct flow_node *node = &graph->nodes.items[*index];

        way->is_believed =
            (way->edge == NONE || search->ways[parent_of(search, *index)].is_believed) &&
            (!way->cost || way->gain > way->cost);
        if (way->is_believed) {
            node->weight += against(node->weight);
            if (way->edge != NONE)
                graph->edges.items[way->edge].weight +=
                    against(graph->edges.items[way->edge].weight);
        } else if (node->weight > 0) {
            node->unsure = node->weight >= WEIGHT_STRONG ? UNSURE_MERGED : SURE;
            node->weight = 0;
        }
    }
    vec_each (edge, &graph->edges) {
        const struct way_to *far = &search->ways[search->is_forward ? edge->from : edge->to];
        if (far->is_reached && !far->is_believed && edge->weight > 0)
            edge->weight = 0;
    }
}

static void settle(struct flow_graph *graph, bool is_forward) {
    struct search search = {graph, is_forward,
                            memory_zeroed(graph->nodes.count, sizeof *search.ways)};
    find_ways(&search);
    add_up_gains(&search);
    judge(&search);
    free(search.ways);
    vec_free(&search.order);
}

void disputes_settle(struct flow_graph *graph) {
    settle(graph, true);
    settle(graph, false);
}
