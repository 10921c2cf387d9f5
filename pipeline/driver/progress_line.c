#include "pipeline/driver/progress_line.h"

#include "pipeline/cli/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* A quick run shows nothing. */
static const double first_delay = 0.5, redraw_delay = 0.1;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_line_show(int descriptor) {
    double start = seconds_now(), next_draw = start + first_delay, total = 0, done = 0;
    bool drawn = false;
    struct progress step;
    while (read(descriptor, &step, sizeof step) == sizeof step) {
        total += (double)step.total_bytes / 1e6;
        done += (double)step.done_bytes / 1e6;
        double now = seconds_now();
        if (now < next_draw || done <= 0 || done > total)
            continue;
        fprintf(stderr, "\r\033[KDecoding: %.0f%% of %.1f MB, %.0f s left\r", 100 * done / total,
                total, (total - done) * (now - start) / done);
        drawn = true;
        next_draw = now + redraw_delay;
    }
    if (drawn)
        fputs("\r\033[K", stderr);
}
