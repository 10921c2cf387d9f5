#include "stages/report/model/costs.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "stages/report/model/measures.h"

/* Bounds the work on a forged record. */
enum { LONGEST_RANGE = 1 << 16 };

struct walk {
    const struct spending *spending;
    cost_handler *handle;
    void *context;
    size_t turn;
};

const struct metric *costs_metric_of(const struct measure_record *measure) {
    if (measure->kind >= MEASURE_TRACE || string_equals(measure->event, OFF_CPU_BOUND_EVENT))
        return NULL;
    return &metrics[measure_is_time(measure)     ? METRIC_TIME
                    : measure_is_cycles(measure) ? METRIC_CYCLES
                                                 : METRIC_EVENTS];
}

double costs_spe_period(const struct profile *facts) {
    struct amount period = {0};
    profile_each (cpu, facts, spe_cpu) {
        if (!cpu->period)
            return 0;
        period = amount_sum(period, (struct amount){(double)cpu->samples * (double)cpu->period,
                                                    (double)cpu->samples});
    }
    return amount_value(period);
}

static void spend_on_each(struct walk *walk, const struct range_record *range, double value) {
    const struct image_subject *image = catalog_image(walk->spending->catalog, range->image);
    for (uint64_t i = 0; i < min_u64(range->instructions, LONGEST_RANGE); i++)
        walk->handle(walk->context, &(struct cost){image, range->address + i * range->width, value,
                                                   .turn = ++walk->turn});
}

static void each_traced(struct walk *walk) {
    const struct profile *facts = walk->spending->facts;
    if (walk->spending->metric == &metrics[METRIC_CYCLES])
        profile_each (timing, facts, timing)
            spend_on_each(walk,
                          &(struct range_record){timing->image, timing->address,
                                                 timing->instructions, timing->width},
                          (double)timing->millicycles / CYCLE_PARTS);
    else
        profile_each (range, facts, range)
            spend_on_each(walk, range, (double)range->count);
}

static void each_miss(struct walk *walk) {
    const struct spending *spending = walk->spending;
    double period = costs_spe_period(spending->facts);
    profile_each (row, spending->facts, spe_instruction) {
        double value = (double)metric_part(spending->metric, row) * period;
        if (value > 0)
            walk->handle(walk->context,
                         &(struct cost){catalog_image(spending->catalog, row->image), row->address,
                                        value, value * period, ++walk->turn});
    }
}

static const struct frame_record *frame_of(struct catalog *catalog, uint64_t id) {
    if (!catalog->frames_by_id.count)
        profile_each (frame, catalog->profile, frame)
            table_at(&catalog->frames_by_id, frame->id, 0)->pointer = frame;
    const struct table_entry *entry = table_find(&catalog->frames_by_id, id, 0);
    return entry ? entry->pointer : NULL;
}

static void spend_in(const struct walk *walk, const struct frame_record *frame, struct cost cost) {
    if (frame->kind != FRAME_CODE && frame->kind != FRAME_UNNAMED)
        return;
    cost.image = catalog_image(walk->spending->catalog, frame->name);
    cost.address = frame->address;
    walk->handle(walk->context, &cost);
}

static void each_path(struct walk *walk, bool takes_own, bool takes_calls) {
    const struct spending *spending = walk->spending;
    struct path_slice paths = profile_match(spending->facts, path, 1, spending->source);
    slice_each (path, paths) {
        const struct frame_record *frame = frame_of(spending->catalog, path->frame), *caller;
        double value =
            (double)(spending->metric == &metrics[METRIC_SHARE] ? path->samples : path->period);
        struct cost cost = {
            .value = value, value * value / (double)max_u64(path->samples, 1), ++walk->turn};
        if (frame && takes_own)
            spend_in(walk, frame, cost);
        /* The depths must fall, so that not even a damaged profile makes a loop. */
        for (; takes_calls && frame && (caller = frame_of(spending->catalog, frame->parent)) &&
               caller->depth < frame->depth;
             frame = caller) {
            cost.callee = frame;
            spend_in(walk, caller, cost);
        }
    }
}

void costs_each(const struct spending *spending, cost_handler *handle, void *context) {
    struct walk walk = {spending, handle, context};
    if (string_equals(spending->source, TRACE_SOURCE))
        each_traced(&walk);
    else if (string_equals(spending->source, SPE_SOURCE))
        each_miss(&walk);
    else
        each_path(&walk, true, string_equals(spending->source, OFF_CPU_EVENT));
}

void costs_each_call(const struct spending *spending, cost_handler *handle, void *context) {
    struct spending paths = *spending;
    if (spending->metric == &metrics[METRIC_CYCLES] &&
        string_equals(spending->source, TRACE_SOURCE))
        paths.source = intern(TRACE_CYCLES_EVENT);
    each_path(&(struct walk){&paths, handle, context}, false, true);
}
