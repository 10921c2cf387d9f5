#include "pipeline/analysis/cycles.h"

#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

bool cycles_are_counted(const struct profile *profile) {
    return profile_counter(profile, COUNTER_CYCLES) ||
           profile_counter(profile, COUNTER_UNKNOWN_COUNTS) || cycles_threshold(profile);
}

uint64_t cycles_threshold(const struct profile *profile) {
    uint64_t most = 0;
    profile_each (counter, profile, counter)
        if (string_starts_with(counter->name, COUNTER_THRESHOLD_PREFIX))
            most =
                max_u64(most, strtoull(counter->name + strlen(COUNTER_THRESHOLD_PREFIX), NULL, 10));
    return most;
}
