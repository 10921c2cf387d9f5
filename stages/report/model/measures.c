#include "stages/report/model/measures.h"

static unsigned rank_of(const struct measure_record *measure) {
    switch (measure->kind) {
    case MEASURE_TRACE:
        return 0;
    case MEASURE_CLOCK:
        return 1;
    case MEASURE_COUNTER:
        return strstr(measure->event, "cycles") && !strstr(measure->event, "stalled") ? 1 : 2;
    case MEASURE_OFF_CPU:
        return 4;
    default:
        return 3;
    }
}

static int compare_measures(const void *left_item, const void *right_item) {
    const struct measure_record *left = *(struct measure_record *const *)left_item,
                                *right = *(struct measure_record *const *)right_item;
    int order = compare_u64(rank_of(left), rank_of(right));
    order = order ? order : compare_u64(right->samples, left->samples);
    return order ? order : strcmp(left->event, right->event);
}

struct measure_list measures_ranked(const struct profile *profile) {
    struct measure_list list = {0};
    profile_each (measure, profile, measure)
        if (measure->samples)
            vec_push(&list, measure);
    memory_sort(list.items, list.count, sizeof(struct measure_record *), compare_measures);
    return list;
}

const char *measure_sample_unit(const struct measure_record *measure) {
    return measure->kind == MEASURE_TRACE     ? "instruction"
           : measure->kind == MEASURE_OFF_CPU ? "wait"
                                              : "sample";
}

bool measure_is_time(const struct measure_record *measure) {
    return measure->kind == MEASURE_CLOCK || measure->kind == MEASURE_OFF_CPU;
}
