#include "stages/report/html/heat.h"

#include "stages/report/model/excerpt.h"

struct gathering {
    const struct function_subject *function;
    struct table places; /* by file and line: 1 + an index of `lines` */
    struct hot_lines lines;
};

static void add_mark(struct gathering *gathering, struct mark mark) {
    const struct function_record *record = gathering->function->record;
    const struct row_slice *rows = &gathering->function->image->rows;
    double density = mark.weight / (double)(mark.end - mark.address);
    uint64_t from = max_u64(mark.address, record->address),
             to = min_u64(mark.end, span_end(record->address, record->size));
    for (size_t i = max_u64(vec_rank(rows, address, from), 1) - 1;
         i < rows->count && rows->items[i].address < to; i++) {
        const struct row_record *row = &rows->items[i];
        uint64_t start = max_u64(row->address, from),
                 end = min_u64(span_end(row->address, row->size), to);
        if (start >= end || !row->line)
            continue;
        struct table_entry *place = table_at(&gathering->places, table_key(row->file), row->line);
        if (!place->number) {
            vec_push(&gathering->lines, (struct hot_line){row});
            place->number = gathering->lines.count;
        }
        struct hot_line *line = &gathering->lines.items[place->number - 1];
        line->weight += density * (double)(end - start);
        if (density > line->peak && excerpt_shows(gathering->function, start)) {
            line->peak = density;
            line->address = start;
        }
    }
}

static int compare_weights(const void *left_item, const void *right_item) {
    const struct hot_line *left = left_item, *right = right_item;
    return left->weight != right->weight ? left->weight > right->weight ? -1 : 1
                                         : compare_u64(left->row->address, right->row->address);
}

struct hot_lines heat_of_lines(const struct function_subject *function) {
    const struct function_record *record = function->record;
    struct gathering gathering = {function};
    struct spans spans = spans_within(&function->image->spans, record->address,
                                      span_end(record->address, record->size));
    vec_each (span, &spans) {
        uint64_t instructions = (span->end - span->address) / span->width;
        add_mark(&gathering, (struct mark){span->address, span->end,
                                           (double)span->count * (double)instructions});
    }
    for (size_t i = 0; !spans.count && i < function->marks.count; i++)
        add_mark(&gathering, function->marks.items[i]);
    table_free(&gathering.places);
    vec_sort(&gathering.lines, compare_weights);
    return gathering.lines;
}
