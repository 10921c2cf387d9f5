#include "pipeline/analysis/execution.h"

struct range_edge {
    uint64_t address, count, density;
};

static uint64_t executed_up_to(const struct step *step, uint64_t address) {
    uint64_t bytes = address - step->address;
    return step->executed_before + bytes / 4 * step->density + bytes % 4 * step->density / 4;
}

/* An end is a start with its figures negated. */
static void add_edge(struct execution *execution, struct range_edge edge) {
    struct step step = *vec_last(&execution->steps);
    if (edge.address != step.address) {
        step.executed_before = executed_up_to(&step, edge.address);
        step.address = edge.address;
        vec_push(&execution->steps, step);
    }
    vec_last(&execution->steps)->count += edge.count;
    vec_last(&execution->steps)->density += edge.density;
}

static uint64_t density_of(const struct range_record *range) {
    return range->width == 2 ? 2 * range->count : range->count;
}

void execution_sum(struct execution *execution, struct range_slice ranges) {
    VEC(struct range_edge) ends = {0};
    slice_each (range, ranges)
        vec_push(&ends,
                 (struct range_edge){span_end(range->address, range->instructions * range->width),
                                     -range->count, -density_of(range)});
    vec_sort(&ends, compare_leading_u64);
    vec_push(&execution->steps, (struct step){0});
    size_t next = 0;
    vec_each (end, &ends) {
        for (; next < ranges.count && ranges.items[next].address <= end->address; next++) {
            const struct range_record *range = &ranges.items[next];
            add_edge(execution,
                     (struct range_edge){range->address, range->count, density_of(range)});
        }
        add_edge(execution, *end);
    }
    vec_free(&ends);
}

void execution_free(struct execution *execution) {
    vec_free(&execution->steps);
}

static const struct step *step_at(struct execution *execution, uint64_t address) {
    const struct step *steps = execution->steps.items;
    size_t at = execution->recent, last = execution->steps.count - 1;
    if (at < last && steps[at + 1].address <= address)
        at++;
    if (steps[at].address > address || (at < last && steps[at + 1].address <= address))
        at = vec_rank(&execution->steps, address, address) - 1;
    execution->recent = at;
    return &steps[at];
}

uint64_t execution_count_at(struct execution *execution, uint64_t address) {
    return step_at(execution, address)->count;
}

uint64_t execution_between(struct execution *execution, uint64_t start, uint64_t end) {
    uint64_t before = executed_up_to(step_at(execution, start), start);
    return executed_up_to(step_at(execution, end), end) - before;
}
