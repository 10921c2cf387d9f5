#include "stages/aggregate/call_graph/call_graph.h"

#include "stages/aggregate/call_graph/call_tree.h"

/* A frame record, and what the event at hand has made of it. */
struct link {
    const struct frame_record *frame;
    struct link *parent;
    uint32_t site;        /* numbers its image and address */
    uint32_t round, node; /* `node` is of that round's tree */
};

struct site {
    struct sample_spot_record spot;
    const struct path_record *last; /* so that a path counts once, however often it passes here */
};

struct graph {
    struct call_names names;
    struct link *links;
    struct table links_by_id;
    VEC(struct site) sites;
    VEC(struct link *) unplaced;
    uint32_t round;
    struct profile derived;
};

static struct link *link_of(const struct graph *graph, uint64_t id) {
    const struct table_entry *entry = table_find(&graph->links_by_id, id, 0);
    return entry ? entry->pointer : NULL;
}

/* A frame's parent comes before it, so that not even a damaged stream makes a loop. */
static void link_frames(struct graph *graph, struct frame_slice frames) {
    struct link *link = graph->links = memory_zeroed(frames.count + 1, sizeof *graph->links);
    struct table site_numbers = {0};
    slice_each (frame, frames) {
        struct table_entry *site = table_at(&site_numbers, table_key(frame->name), frame->address);
        if (!site->number) {
            vec_push(&graph->sites,
                     (struct site){{.image = frame->name, .address = frame->address}});
            site->number = graph->sites.count;
        }
        *link = (struct link){frame, frame->depth ? link_of(graph, frame->parent) : NULL,
                              (uint32_t)site->number - 1};
        table_at(&graph->links_by_id, frame->id, 0)->pointer = link++;
    }
    table_free(&site_numbers);
}

/* A traced frame stands for its whole function, so it has no inlined ones. */
static uint32_t place(struct graph *graph, struct call_tree *tree,
                      const struct measure_record *measure, struct link *link) {
    for (; link && link->round != graph->round; link = link->parent)
        vec_push(&graph->unplaced, link);
    uint32_t node = link ? link->node : 0;
    while (graph->unplaced.count) {
        link = graph->unplaced.items[--graph->unplaced.count];
        struct name_run run = call_names_of(&graph->names, link->frame);
        for (uint32_t i = 0; i < (measure->kind == MEASURE_TRACE ? 1 : run.count); i++)
            node = call_tree_child(tree, node, graph->names.runs.items[run.first + i]);
        link->round = graph->round;
        link->node = node;
    }
    return node;
}

static void add_to_sites(struct graph *graph, const struct path_record *path,
                         const struct link *innermost) {
    if (innermost->frame->kind == FRAME_CODE || innermost->frame->kind == FRAME_UNNAMED) {
        graph->sites.items[innermost->site].spot.self_samples += path->samples;
        graph->sites.items[innermost->site].spot.self_period += path->period;
    }
    for (const struct link *link = innermost->parent; link; link = link->parent) {
        struct site *site = &graph->sites.items[link->site];
        if (site->last == path || link->frame->kind != FRAME_CODE)
            continue;
        site->last = path;
        site->spot.callee_samples += path->samples;
        site->spot.callee_period += path->period;
    }
}

/* `part` is NULL for the whole event. */
static void derive_event(struct graph *graph, const struct measure_record *measure,
                         const char *part) {
    graph->round++;
    struct call_tree tree = {0};
    struct path_slice paths = profile_match(graph->names.profile, path, 1, measure->event);
    slice_each (path, paths) {
        struct link *link = link_of(graph, path->frame);
        if (!link || (part && path->part != part))
            continue;
        uint32_t node = place(graph, &tree, measure, link);
        struct call_figures *self = &tree.nodes.items[node - 1].self;
        *self = (struct call_figures){self->samples + path->samples, self->period + path->period,
                                      self->calls + path->calls};
        if (measure->kind != MEASURE_TRACE && !part)
            add_to_sites(graph, path, link);
    }
    call_tree_finish(&tree, &graph->names, part ? part : measure->event, &graph->derived);
    for (size_t i = 0; paths.count && i < graph->sites.count; i++) {
        struct sample_spot_record *spot = &graph->sites.items[i].spot;
        spot->event = measure->event;
        if (spot->self_samples || spot->callee_samples)
            profile_put(&graph->derived, RECORD_SAMPLE_SPOT, spot);
        *spot = (struct sample_spot_record){.image = spot->image, .address = spot->address};
    }
}

void derive_call_graph(struct profile *profile) {
    if (!profile_all(profile, path).count)
        return;
    profile_merge(profile);
    struct graph graph = {{profile}};
    link_frames(&graph, profile_all(profile, frame));
    profile_each (measure, profile, measure) {
        derive_event(&graph, measure, NULL);
        struct measure_part_slice parts = profile_match(profile, measure_part, 1, measure->event);
        slice_each (part, parts)
            if (part->samples != measure->samples && !profile_find(profile, measure, 1, part->part))
                derive_event(&graph, measure, part->part);
    }
    profile_absorb(profile, &graph.derived);
    call_names_free(&graph.names);
    free(graph.links);
    table_free(&graph.links_by_id);
    vec_free(&graph.sites);
    vec_free(&graph.unplaced);
}
