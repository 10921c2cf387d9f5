/* The plots over time. Recordings share no clock, so these show the one with the most samples. */
#include "pipeline/analysis/spe_limits.h"
#include "pipeline/base/intern.h"
#include "stages/report/topics/spe/parts.h"
#include "stages/report/topics/time_axis.h"

#include <inttypes.h>
#include <math.h>

struct axis {
    struct spe_moment_slice moments;
    struct time_axis time;
};

static struct axis find_axis(const struct profile *profile) {
    struct axis axis = {0};
    uint64_t most = 0;
    profile_each (recording, profile, recording) {
        struct spe_moment_slice moments = profile_match(profile, spe_moment, 1, recording->id);
        uint64_t samples = 0;
        slice_each (moment, moments)
            samples += moment->samples;
        if (samples > most) {
            most = samples;
            axis.moments = moments;
        }
    }
    const struct spe_moment_record *first = axis.moments.items;
    if (most)
        axis.time = time_axis_over(first->recording, first->time, vec_last(&axis.moments)->time,
                                   first->time_shift);
    return axis;
}

void timelines_plot_misses(struct report *report) {
    struct axis axis = find_axis(report->profile);
    if (!axis.time.columns)
        return;
    cJSON *lanes = view_array(NULL, NULL), *bars = view_array(NULL, NULL);
    size_t count = 0;
    /* The first lane has all samples, to tell a busy moment from one that misses. */
    for (size_t i = 0; i <= MISS_KINDS; i++) {
        uint64_t counts[MOST_COLUMNS] = {0}, most = 0;
        slice_each (moment, axis.moments) {
            uint64_t *sum = &counts[time_axis_column(&axis.time, moment->time)];
            *sum +=
                i ? figures_misses(spe_figures_of(moment), (enum miss)(i - 1)) : moment->samples;
            most = max_u64(most, *sum);
        }
        if (!most)
            continue;
        cJSON *lane = view_object(lanes, NULL);
        plots_label(&report->plots, lane, "name", i ? miss_kinds[i - 1].plural : "all samples",
                    LONGEST_LABEL);
        view_number(lane, "most", most);
        for (size_t column = 0; column < axis.time.columns; column++) {
            if (!counts[column])
                continue;
            cJSON *bar = view_object(bars, NULL);
            view_number(bar, "lane", count);
            view_number(bar, "column", column);
            view_share(bar, "height", counts[column], most);
        }
        count++;
    }
    cJSON *plot = plots_add(&report->plots, "misses-over-time", "misses/over_time.gp");
    time_axis_describe(report, &axis.time, plot, "miss_timeline");
    view_alias(plot, "lanes", lanes);
    view_alias(plot, "bars", bars);
    view_number(plot, "count", count);
}

struct block {
    uint64_t start;
    const struct spe_touch_record *worst; /* one of those with the most misses in it */
};

static const char *name_block(const struct profile *profile, const struct block *block) {
    const struct spe_touch_record *touch = block->worst;
    const struct variable_record *variable =
        touch ? lookup_variable(profile, touch->data_image, touch->data_address) : NULL;
    const char *name = variable                                            ? variable->name
                       : touch && !string_equals(touch->path, "[unknown]") ? touch->path
                                                                           : "";
    return intern_format("%.20s 0x%" PRIx64, strrchr(name, '/') ? strrchr(name, '/') + 1 : name,
                         block->start);
}

void timelines_plot_addresses(struct report *report) {
    struct axis axis = find_axis(report->profile);
    const char *recording = axis.time.columns ? axis.moments.items->recording : "";
    struct spe_cell_slice cells = profile_match(report->profile, spe_cell, 1, recording);
    if (!axis.time.columns || !cells.count)
        return;
    VEC(struct block) blocks = {0};
    uint64_t counts[MOST_CELL_ROWS][MOST_COLUMNS] = {{0}}, most = 0,
             size = 1ULL << (cells.items->address_shift & 63);
    slice_each (cell, cells) {
        if (!blocks.count ||
            (cell->address != vec_last(&blocks)->start && blocks.count < MOST_CELL_ROWS))
            vec_push(&blocks, (struct block){cell->address});
        uint64_t *sum = &counts[blocks.count - 1][time_axis_column(&axis.time, cell->time)];
        most = max_u64(most, *sum += cell->count);
    }
    struct spe_touch_slice touches = profile_match(report->profile, spe_touch, 1, recording);
    slice_each (touch, touches) {
        size_t rank = touch->l1d_miss ? vec_rank(&blocks, start, touch->start) : 0;
        struct block *block = rank ? &blocks.items[rank - 1] : NULL;
        if (block && touch->start - block->start < size &&
            (!block->worst || touch->l1d_miss > block->worst->l1d_miss))
            block->worst = touch;
    }
    cJSON *plot = plots_add(&report->plots, "address-by-time", "data_side/heat.gp");
    cJSON *caption = time_axis_describe(report, &axis.time, plot, "heat_map"),
          *rows = view_array(plot, "rows"), *points = view_array(plot, "cells");
    for (size_t row = 0; row < blocks.count; row++) {
        plots_label(&report->plots, view_object(rows, NULL), "name",
                    name_block(report->profile, &blocks.items[row]), 2 * (size_t)LONGEST_LABEL);
        for (size_t column = 0; column < axis.time.columns; column++) {
            if (!counts[row][column])
                continue;
            cJSON *point = view_object(points, NULL);
            view_number(point, "row", row);
            view_number(point, "column", column);
            view_real(point, "heat", log1p((double)counts[row][column]) / log1p((double)most));
        }
    }
    view_number(plot, "count", blocks.count);
    view_number(caption, "bytes", size);
    view_number(caption, "most", most);
    vec_free(&blocks);
}
