/* The plots over time. Recordings share no clock, so these show the one with the most samples. */
#include "pipeline/analysis/spe_limits.h"
#include "pipeline/base/intern.h"
#include "stages/report/topics/spe/parts.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_COLUMNS = 160, LONGEST_LABEL = 36 };

struct axis {
    struct spe_moment_slice moments;
    uint64_t start, width, columns; /* the first two in nanoseconds */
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
    if (!most)
        return axis;
    axis.start = axis.moments.items->time;
    uint64_t span = vec_last(&axis.moments)->time - axis.start;
    for (axis.width = 1ULL << (axis.moments.items->time_shift & 63);
         span / axis.width >= MOST_COLUMNS;)
        axis.width *= 2;
    axis.columns = span / axis.width + 1;
    return axis;
}

static size_t column_of(const struct axis *axis, uint64_t time) {
    return min_u64((time - axis->start) / axis->width, axis->columns - 1);
}

/* Adds the plot, and to the view under `key` what its caption says. */
static cJSON *start_plot(struct report *report, const struct axis *axis, cJSON *plot,
                         const char *key) {
    double span = (double)axis->width * (double)axis->columns, unit = span >= 2e9   ? 1e9
                                                                      : span >= 2e6 ? 1e6
                                                                                    : 1e3;
    const char *unit_name = unit == 1e9 ? "s" : unit == 1e6 ? "ms" : "µs";
    view_real(plot, "width", (double)axis->width / unit);
    view_number(plot, "columns", axis->columns);
    view_flag(plot, "in_seconds", unit == 1e9);
    view_flag(plot, "in_milliseconds", unit == 1e6);
    view_flag(plot, "in_microseconds", unit == 1e3);
    cJSON *caption = view_object(report->view, key);
    view_format(caption, "step", "%.3g %s", (double)axis->width / unit, unit_name);
    view_format(caption, "start", "%" PRIu64 ".%06" PRIu64, axis->start / 1000000000,
                axis->start / 1000 % 1000000);
    const struct recording_record *recording =
        profile_find(report->profile, recording, 1, axis->moments.items->recording);
    if (recording && profile_all(report->profile, recording).count > 1)
        view_text(caption, "recording", recording->name);
    return caption;
}

void timelines_plot_misses(struct report *report) {
    struct axis axis = find_axis(report->profile);
    if (!axis.columns)
        return;
    cJSON *lanes = view_array(NULL, NULL), *bars = view_array(NULL, NULL);
    size_t count = 0;
    /* The first lane has all samples, to tell a busy moment from one that misses. */
    for (size_t i = 0; i <= MISS_KINDS; i++) {
        uint64_t counts[MOST_COLUMNS] = {0}, most = 0;
        slice_each (moment, axis.moments) {
            uint64_t *sum = &counts[column_of(&axis, moment->time)];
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
        for (size_t column = 0; column < axis.columns; column++) {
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
    start_plot(report, &axis, plot, "miss_timeline");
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
        touch ? variable_at(profile, touch->data_image, touch->data_address) : NULL;
    const char *name = variable                                            ? variable->name
                       : touch && !string_equals(touch->path, "[unknown]") ? touch->path
                                                                           : "";
    return intern_format("%.20s 0x%" PRIx64, strrchr(name, '/') ? strrchr(name, '/') + 1 : name,
                         block->start);
}

void timelines_plot_addresses(struct report *report) {
    struct axis axis = find_axis(report->profile);
    const char *recording = axis.columns ? axis.moments.items->recording : "";
    struct spe_cell_slice cells = profile_match(report->profile, spe_cell, 1, recording);
    if (!axis.columns || !cells.count)
        return;
    VEC(struct block) blocks = {0};
    uint64_t counts[MOST_CELL_ROWS][MOST_COLUMNS] = {{0}}, most = 0,
             size = 1ULL << (cells.items->address_shift & 63);
    slice_each (cell, cells) {
        if (!blocks.count ||
            (cell->address != vec_last(&blocks)->start && blocks.count < MOST_CELL_ROWS))
            vec_push(&blocks, (struct block){cell->address});
        uint64_t *sum = &counts[blocks.count - 1][column_of(&axis, cell->time)];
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
    cJSON *caption = start_plot(report, &axis, plot, "heat_map"), *rows = view_array(plot, "rows"),
          *points = view_array(plot, "cells");
    for (size_t row = 0; row < blocks.count; row++) {
        plots_label(&report->plots, view_object(rows, NULL), "name",
                    name_block(report->profile, &blocks.items[row]), 2 * (size_t)LONGEST_LABEL);
        for (size_t column = 0; column < axis.columns; column++) {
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
