#include "stages/report/model/excerpt.h"

#include "pipeline/image/a64.h"

enum { CONTEXT_BYTES = 2 * A64_WIDTH, POINT_BYTES = 8 * A64_WIDTH };

static int compare_density(const void *left_item, const void *right_item) {
    const struct mark *left = left_item, *right = right_item;
    double difference = right->weight / (double)(right->end - right->address) -
                        left->weight / (double)(left->end - left->address);
    return difference != 0 ? difference < 0 ? -1 : 1 : compare_u64(left->address, right->address);
}

static void keep_densest(struct function_subject *function, uint64_t room) {
    vec_sort(&function->marks, compare_density);
    size_t chosen = 0;
    for (; chosen < function->marks.count && room; chosen++) {
        struct mark *mark = &function->marks.items[chosen];
        mark->end = min_u64(mark->end, span_end(mark->address, room));
        room -= min_u64(room, mark->end - mark->address + A64_WIDTH);
    }
    function->marks.count = chosen;
}

static void add_points(struct function_subject *function) {
    const struct function_record *record = function->record;
    /* Thumb code cannot be read backwards. */
    uint64_t lead = record->instruction_set == SET_T32 ? 0 : POINT_BYTES;
    vec_each (point, &function->points)
        vec_push(&function->marks, (struct mark){*point - min_u64(*point - record->address, lead),
                                                 span_end(*point, POINT_BYTES)});
}

void excerpt_choose(struct function_subject *function, uint64_t most_whole, uint64_t most) {
    const struct function_record *record = function->record;
    uint64_t end = span_end(record->address, record->code.size);
    if (record->code.size <= most_whole * A64_WIDTH) {
        vec_push(&function->windows, (struct mark){record->address, end});
        return;
    }
    keep_densest(function, most * A64_WIDTH);
    add_points(function);
    vec_sort(&function->marks, compare_leading_u64);
    vec_each (mark, &function->marks) {
        uint64_t until = min_u64(span_end(mark->end, CONTEXT_BYTES), end);
        struct mark *last = function->windows.count ? vec_last(&function->windows) : NULL;
        if (last && mark->address <= span_end(last->end, CONTEXT_BYTES))
            last->end = max_u64(last->end, until);
        else if (mark->address < until)
            vec_push(&function->windows, (struct mark){mark->address, until});
    }
}

bool excerpt_shows(const struct function_subject *function, uint64_t address) {
    const struct function_record *record = function->record;
    size_t rank = vec_rank(&function->windows, address, address);
    return rank && address < function->windows.items[rank - 1].end &&
           (record->instruction_set == SET_T32 || !((address - record->address) % A64_WIDTH));
}
