#include "stages/report/topics/time_axis.h"

#include <inttypes.h>

struct time_axis time_axis_over(const char *recording, uint64_t first, uint64_t last,
                                uint64_t shift) {
    struct time_axis axis = {recording, first, 1ULL << (shift & 63)};
    while ((last - first) / axis.width >= MOST_COLUMNS)
        axis.width *= 2;
    axis.columns = (last - first) / axis.width + 1;
    return axis;
}

size_t time_axis_column(const struct time_axis *axis, uint64_t time) {
    return min_u64((time - axis->start) / axis->width, axis->columns - 1);
}

cJSON *time_axis_describe(struct report *report, const struct time_axis *axis, cJSON *plot,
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
        profile_find(report->profile, recording, 1, axis->recording);
    if (recording && profile_all(report->profile, recording).count > 1)
        view_text(caption, "recording", recording->name);
    return caption;
}
