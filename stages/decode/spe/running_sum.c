#include "stages/decode/spe/running_sum.h"

struct wide_sum lanes_widen(const struct lanes *lanes) {
    uint64_t words[LANE_WRITES + LATENCY_LANES];
    for (size_t lane = 0; lane < LANE_WRITES; lane++)
        words[lane] = lanes_count(lanes, lane);
    for (size_t lane = 0; lane < LATENCY_LANES; lane++)
        words[LANE_WRITES + lane] = lanes->latencies[lane];
    struct wide_sum sum = {.writes = lanes_count(lanes, LANE_WRITES),
                           .from_peer = lanes_count(lanes, LANE_FROM_PEER)};
    memcpy(&sum.figures, words, sizeof words);
    return sum;
}

static void add_wide(struct wide_sum *sum, const struct wide_sum *part) {
    spe_figures_add(&sum->figures, &part->figures);
    sum->writes += part->writes;
    sum->from_peer += part->from_peer;
}

void running_sum_spill(struct running_sum *sum, const struct wide_sum *part) {
    struct wide_sum whole = running_sum_take(sum);
    add_wide(&whole, part);
    sum->spilled = memory_copy(&whole, sizeof whole);
}

struct wide_sum running_sum_take(struct running_sum *sum) {
    struct wide_sum whole = lanes_widen(&sum->lanes);
    if (sum->spilled) {
        add_wide(&whole, sum->spilled);
        free(sum->spilled);
    }
    *sum = (struct running_sum){0};
    return whole;
}
