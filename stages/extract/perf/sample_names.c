#include "stages/extract/perf/sample_names.h"

#include "pipeline/base/intern.h"
#include "pipeline/stream/schema_stacks.h"

#include <inttypes.h>

/* PMU/EVENT,TERMS/MODIFIERS becomes what perf calls it on a machine with one kind of core. A code,
 * as in PMU/event=0x11/, may mean something else on each kind. */
static struct sample_name split_name(const char *name) {
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (first == last)
        return (struct sample_name){0};
    const char *event = first + 1, *end = event + strcspn(event, ",/="),
               *modifiers = last + 1 + (last[1] == ':');
    if (end == event || *end == '=')
        return (struct sample_name){0};
    int size = (int)(end - event);
    return (struct sample_name){
        end < last ? intern_format("%.*s/%s", size, event, end + 1)
                   : intern_format("%.*s%s%s", size, event, *modifiers ? ":" : "", modifiers),
        name, intern_format("%.*s", (int)(first - name), name)};
}

static struct sample_name name_on_one_core(const struct perf_event *event) {
    const char *name = intern(perf_event_name(event));
    struct sample_name split = split_name(name);
    if (split.whole || !perf_event_core_pmu(event))
        return split;
    const char *core = intern_format("pmu%" PRIu32, perf_event_core_pmu(event));
    return (struct sample_name){name, intern_format("%s/%s/", core, name), core};
}

struct sample_name *sample_names_find(const struct perf_events *events) {
    struct sample_name *names = memory_zeroed(events->all.count + 1, sizeof *names);
    struct table seen = {0}, cores = {0};
    for (size_t i = 0; i < events->all.count; i++) {
        names[i] = name_on_one_core(&events->all.items[i]);
        if (!table_at(&seen, table_key(names[i].whole), table_key(names[i].core))->number++)
            table_at(&cores, table_key(names[i].whole), 0)->number++;
    }
    for (size_t i = 0; i < events->all.count; i++) {
        const struct perf_event *event = &events->all.items[i];
        if (perf_event_is_off_cpu(event))
            names[i] = (struct sample_name){intern(OFF_CPU_EVENT), perf_event_name(event)};
        else if (table_at(&cores, table_key(names[i].whole), 0)->number < 2)
            names[i] = (struct sample_name){0};
    }
    table_free(&seen);
    table_free(&cores);
    return names;
}
