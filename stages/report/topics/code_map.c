/* A plot of where in each image's code the execution lay. */
#include "pipeline/base/intern.h"
#include "stages/report/html/site.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_IMAGES = 6, COLUMNS = 200, LONGEST_LABEL = 24 };

/* The image's code, or without any knowledge of that, the part that ran. */
static struct mark extent_of(const struct image_subject *image) {
    struct mark extent = {image->spans.items->address, vec_last(&image->spans)->end};
    if (image->records.count) {
        const struct function_record *last = vec_last(&image->records);
        extent.address = min_u64(extent.address, image->records.items->address);
        extent.end = max_u64(extent.end, span_end(last->address, last->size));
    }
    return extent;
}

/* Each column stands for the busiest instruction in its part of the code. Returns the highest. */
static uint64_t add_columns(const struct image_subject *image, struct mark extent, size_t lane,
                            cJSON *columns) {
    uint64_t counts[COLUMNS] = {0}, most = 0;
    double scale = COLUMNS / (double)(extent.end - extent.address);
    vec_each (span, &image->spans) {
        double end = fmin((double)(span->end - extent.address) * scale, COLUMNS);
        for (size_t i = (size_t)((double)(span->address - extent.address) * scale); (double)i < end;
             i++)
            counts[i] = max_u64(counts[i], span->count);
    }
    for (size_t i = 0; i < COLUMNS; i++) {
        if (!counts[i])
            continue;
        cJSON *column = view_object(columns, NULL);
        view_number(column, "lane", lane);
        view_real(column, "place", (double)i / COLUMNS);
        view_number(column, "count", counts[i]);
        most = max_u64(most, counts[i]);
    }
    return most;
}

static bool describe(struct report *report) {
    cJSON *lanes = view_array(NULL, NULL), *columns = view_array(NULL, NULL);
    size_t count = 0;
    uint64_t most = 0;
    vec_each (item, &report->catalog.ranked_images) {
        const struct image_subject *image = (struct image_subject *)*item;
        if (!image->spans.count || count == MOST_IMAGES)
            continue;
        struct mark extent = extent_of(image);
        cJSON *lane = view_object(lanes, NULL);
        plots_label(&report->plots, lane, "name", site_label(report, image->is.name),
                    LONGEST_LABEL);
        view_address(lane, "start", extent.address);
        view_address(lane, "end", extent.end);
        most = max_u64(most, add_columns(image, extent, count++, columns));
    }
    if (!columns->child)
        return true;
    cJSON *plot = plots_add(&report->plots, "code-map", "code_map/map.gp");
    view_alias(plot, "lanes", lanes);
    view_alias(plot, "columns", columns);
    view_number(plot, "count", count);
    view_real(plot, "column_width", 1.0 / COLUMNS);
    view_number(plot, "most", most);
    view_number(view_object(report->view, "code_map"), "most", most);
    return true;
}

const struct topic code_map_topic = {"code_map", .describe = describe};
