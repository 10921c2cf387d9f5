#include "stages/report/topics/topics.h"

/* In the order of their parts of each page. */
/* clang-format off */
#define TOPICS(T) \
    T(trust) T(recording) T(source_text) T(runs) T(execution) T(coverage) T(untested) \
    T(misses) T(data_side) T(call_graph) T(metrics) T(exceptions) T(patches) T(code_map) \
    T(comparison) T(trends) T(gates)
/* clang-format on */

#define DECLARE_TOPIC(name) extern const struct topic name##_topic;
TOPICS(DECLARE_TOPIC)

#define LIST_TOPIC(name) &name##_topic,
const struct topic *const topics[] = {TOPICS(LIST_TOPIC) NULL};
