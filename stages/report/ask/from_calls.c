/* The figures of call paths, and the calls that trace counts. */
#include "pipeline/analysis/lookup.h"
#include "pipeline/base/intern.h"
#include "stages/report/ask/sources.h"

struct step {
    const struct step *parent;
    const char *comm;
    struct labels labels;
    size_t row;
    bool is_thread, has_row;
};

struct walk {
    struct answer *answer;
    struct step *steps;
    struct table steps_by_frame;
    struct table latest_paths; /* by row and sum, so that recursion counts a sample once */
};

static struct labels labels_at(const struct answer *answer, const char *image, uint64_t address) {
    struct image_code code = lookup_code(answer->profile, image);
    const struct row_record *row = lookup_row_in(code.rows, address);
    struct labels labels = {0};
    sources_label_place(answer,
                        (struct place){image, row ? row->file : NULL,
                                       lookup_function_in(code.functions, address), address,
                                       row ? row->line : 0},
                        &labels);
    return labels;
}

/* With a callee among the keys, the place is that of the call. Otherwise it is the callee's. */
static size_t row_of_call(struct answer *answer, const struct labels *caller,
                          const struct labels *callee, const char *comm) {
    struct labels labels = answer->question->needed & KEY(CALLEE) ? *caller : *callee;
    labels.text[KEY_CALLER] = caller->text[KEY_FUNCTION];
    labels.text[KEY_CALLEE] = callee->text[KEY_FUNCTION];
    labels.text[KEY_COMM] = comm;
    return sources_row(answer, &labels);
}

static struct step *step_of(const struct walk *walk, uint64_t frame) {
    const struct table_entry *entry = table_find(&walk->steps_by_frame, frame, 0);
    return entry ? entry->pointer : NULL;
}

/* A frame's parent comes before it, so that not even a damaged stream makes a loop. */
static void link_frames(struct walk *walk) {
    struct frame_slice frames = profile_all(walk->answer->profile, frame);
    struct step *step = walk->steps = memory_zeroed(frames.count + 1, sizeof *walk->steps);
    slice_each (frame, frames) {
        step->parent = frame->depth ? step_of(walk, frame->parent) : NULL;
        step->comm = step->parent ? step->parent->comm : frame->name;
        step->is_thread = frame->kind == FRAME_THREAD;
        if (frame->kind == FRAME_CODE)
            step->labels = labels_at(walk->answer, frame->name, frame->address);
        else if (frame->kind == FRAME_UNNAMED)
            sources_label_place(walk->answer,
                                (struct place){frame->name, .address = frame->address},
                                &step->labels);
        else if (!step->is_thread)
            step->labels.text[KEY_FUNCTION] = frame->name;
        table_at(&walk->steps_by_frame, frame->id, 0)->pointer = step++;
    }
}

static size_t row_of(struct walk *walk, const struct step *given) {
    struct step *step = &walk->steps[given - walk->steps];
    if (step->has_row)
        return step->row;
    bool is_called = step->parent && !step->parent->is_thread;
    struct labels nobody = {.text[KEY_FUNCTION] = intern("[no caller]")};
    step->has_row = true;
    return step->row = row_of_call(walk->answer, is_called ? &step->parent->labels : &nobody,
                                   &step->labels, step->comm);
}

/* Where a path's two figures go. */
struct targets {
    enum sum samples, period, children_samples, children_period;
};

static void add_paths(struct walk *walk, struct path_slice paths, const char *part,
                      struct targets to) {
    struct answer *answer = walk->answer;
    if (paths.count && !walk->steps)
        link_frames(walk);
    slice_each (path, paths) {
        const struct step *step = step_of(walk, path->frame);
        if (!step || (part && path->part != part))
            continue;
        if (to.period) {
            sources_add(answer, row_of(walk, step), to.samples, (double)path->samples);
            sources_add(answer, row_of(walk, step), to.period, (double)path->period);
        }
        for (; to.children_period && step && !step->is_thread; step = step->parent) {
            size_t row = row_of(walk, step);
            struct table_entry *latest = table_at(&walk->latest_paths, row, to.children_period);
            if (latest->pointer == path)
                continue;
            latest->pointer = path;
            sources_add(answer, row, to.children_samples, (double)path->samples);
            sources_add(answer, row, to.children_period, (double)path->period);
        }
    }
}

/* A jump to the start of another function is a tail call. */
static void add_edges(struct answer *answer, const struct profile *facts) {
    profile_each (edge, facts, edge) {
        const struct function_record *target =
            lookup_function(answer->profile, edge->target_image, edge->target);
        if (edge->kind != EDGE_CALL &&
            (edge->kind != EDGE_JUMP || !target || target->address != edge->target ||
             target == lookup_function(answer->profile, edge->image, edge->address) ||
             lookup_source_name(target->name, target->origin) != target->name))
            continue;
        struct labels caller = labels_at(answer, edge->image, edge->address),
                      callee = labels_at(answer, edge->target_image, edge->target);
        sources_add(answer, row_of_call(answer, &caller, &callee, NULL), SUM_CALLS,
                    (double)edge->count);
    }
}

void sources_add_calls(struct answer *answer, const struct profile *facts) {
    unsigned needed = answer->question->needed;
    if (needed & CALL_KEYS && sources_suffice(answer, PLACE_KEYS | CALL_KEYS))
        add_edges(answer, facts);
    struct walk walk = {answer};
    const struct measure_record *measure = answer->sampled.measure;
    if (measure && sources_suffice(answer, PLACE_KEYS | CALL_KEYS | KEY(COMM)))
        add_paths(&walk, profile_match(facts, path, 1, measure->event),
                  answer->sampled.part ? answer->sampled.part->part : NULL,
                  (struct targets){SUM_SAMPLES, SUM_PERIOD, SUM_CHILDREN_SAMPLES,
                                   measure->has_chains ? SUM_CHILDREN_PERIOD : SUM_NONE});
    /* A traced frame stands for its whole function. */
    if (sources_suffice(answer, KEY(IMAGE) | KEY(FUNCTION) | CALL_KEYS | KEY(COMM)) &&
        !answer->question->filters_paths) {
        /* Otherwise other records give what a function ran itself. */
        bool has_self = needed & (CALL_KEYS | KEY(COMM));
        add_paths(&walk, profile_match(facts, path, 1, intern(TRACE_EVENT)), NULL,
                  (struct targets){.period = has_self ? SUM_INSTRUCTIONS : SUM_NONE,
                                   .children_period = SUM_CHILDREN_INSTRUCTIONS});
        add_paths(&walk, profile_match(facts, path, 1, intern(TRACE_CYCLES_EVENT)), NULL,
                  (struct targets){.period = has_self ? SUM_CYCLES : SUM_NONE,
                                   .children_period = SUM_CHILDREN_CYCLES});
    }
    free(walk.steps);
    table_free(&walk.steps_by_frame);
    table_free(&walk.latest_paths);
}
