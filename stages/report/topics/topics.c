#include "stages/report/topics/topics.h"

/* In the order of their parts of each page. */
/* clang-format off */
#define TOPICS(T) \
    T(endings) T(trust) T(recording) T(provenance) T(source_text) T(runs) T(execution) \
    T(cycles) T(coverage) T(untested) T(misses) T(data_types) T(data_side) T(call_graph) \
    T(durations) T(counters) T(metrics) T(exceptions) T(patches) T(code_map) T(comparison) \
    T(suite) T(trends) T(gates) T(search)
/* clang-format on */

#define DECLARE_TOPIC(name) extern const struct topic name##_topic;
TOPICS(DECLARE_TOPIC)

#define LIST_TOPIC(name) &name##_topic,
const struct topic *const topics[] = {TOPICS(LIST_TOPIC) NULL};
