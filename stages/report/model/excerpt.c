#include "stages/report/model/excerpt.h"

#include "pipeline/image/a64.h"

enum { CONTEXT_BYTES = 2 * A64_WIDTH, POINT_BYTES = 8 * A64_WIDTH };

static const double HOT_SHARE = 0.95;

struct marks {
    struct mark *items;
    size_t count, capacity;
};

static int compare_density(const void *left_item, const void *right_item) {
    const struct mark *left = left_item, *right = right_item;
    double difference = right->weight / (double)(right->end - right->address) -
                        left->weight / (double)(left->end - left->address);
    return difference != 0 ? difference < 0 ? -1 : 1 : compare_u64(left->address, right->address);
}

/* `room` grows, up to the longest listing, until the marks have nearly all of the weight. */
static void choose_densest(struct function_subject *function, uint64_t room, struct marks *chosen) {
    vec_sort(&function->marks, compare_density);
    double weight = 0;
    uint64_t used = 0;
    vec_each (mark, &function->marks) {
        uint64_t most =
            weight < HOT_SHARE * function->is.weight ? (uint64_t)LONGEST_LISTING * A64_WIDTH : room;
        if (used >= most)
            break;
        struct mark part = {mark->address,
                            min_u64(mark->end, span_end(mark->address, most - used))};
        vec_push(chosen, part);
        used += part.end - part.address + A64_WIDTH;
        weight += mark->weight;
    }
}

static void add_points(const struct function_subject *function, struct marks *chosen) {
    const struct function_record *record = function->record;
    /* Thumb code cannot be read backwards. */
    uint64_t lead = record->instruction_set == SET_T32 ? 0 : POINT_BYTES;
    vec_each (point, &function->points)
        vec_push(chosen, (struct mark){*point - min_u64(*point - record->address, lead),
                                       span_end(*point, POINT_BYTES)});
}

void excerpt_choose(struct function_subject *function, uint64_t most_whole, uint64_t most) {
    const struct function_record *record = function->record;
    uint64_t end = span_end(record->address, record->code.size);
    if (record->code.size <= most_whole * A64_WIDTH) {
        vec_push(&function->windows, (struct mark){record->address, end});
        return;
    }
    struct marks chosen = {0};
    choose_densest(function, most * A64_WIDTH, &chosen);
    add_points(function, &chosen);
    vec_sort(&chosen, compare_leading_u64);
    vec_each (mark, &chosen) {
        uint64_t until = min_u64(span_end(mark->end, CONTEXT_BYTES), end);
        struct mark *last = function->windows.count ? vec_last(&function->windows) : NULL;
        if (last && mark->address <= span_end(last->end, CONTEXT_BYTES))
            last->end = max_u64(last->end, until);
        else if (mark->address < until)
            vec_push(&function->windows, (struct mark){mark->address, until});
    }
    vec_free(&chosen);
}

bool excerpt_shows(const struct function_subject *function, uint64_t address) {
    const struct function_record *record = function->record;
    size_t rank = vec_rank(&function->windows, address, address);
    return rank && address < function->windows.items[rank - 1].end &&
           (record->instruction_set == SET_T32 || !((address - record->address) % A64_WIDTH));
}
