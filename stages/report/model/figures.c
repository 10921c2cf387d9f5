#include "stages/report/model/figures.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

static uint64_t place_key(enum coverage_level level, const char *image, const char *file) {
    return table_key(intern_format("%d %zu %s%s", (int)level, strlen(image), image, file));
}

struct target *figures_target(struct figures *figures, enum coverage_level level, const char *image,
                              const char *file, const char *function) {
    struct table_entry *entry =
        table_at(&figures->by_name, place_key(level, image, file), table_key(intern(function)));
    if (!entry->pointer) {
        struct target target = {level, intern(image), intern(file), intern(function),
                                figures->targets.count};
        entry->pointer = memory_copy(&target, sizeof target);
        vec_push(&figures->targets, entry->pointer);
    }
    return entry->pointer;
}

const struct target *figures_find(const struct figures *figures, enum coverage_level level,
                                  const char *image, const char *file, const char *function) {
    const struct table_entry *entry =
        table_find(&figures->by_name, place_key(level, image, file), table_key(intern(function)));
    return entry ? entry->pointer : NULL;
}

struct reading *target_reading(const struct target *target, const struct metric *metric,
                               const char *source) {
    if (!target)
        return NULL;
    vec_each (reading, &target->readings)
        if (reading->metric == metric && (metric->source || reading->source == source))
            return reading;
    return NULL;
}

void target_add(struct target *target, const struct metric *metric, const char *source,
                struct amount amount) {
    if (amount.whole <= 0)
        return;
    struct reading *reading = target_reading(target, metric, source);
    if (!reading)
        vec_push(
            &target->readings,
            (struct reading){metric, intern(metric->source ? metric->source : source), amount});
    else
        reading->amount = metric_merge(metric, reading->amount, amount);
}

const char *target_title(const struct target *target) {
    return target->level == LEVEL_FUNCTION ? target->function
           : target->level == LEVEL_FILE   ? path_basename(target->file)
           : target->level == LEVEL_IMAGE  ? path_basename(target->image)
                                           : "the whole run";
}

const char *target_level_name(enum coverage_level level) {
    static const char *const names[] = {[LEVEL_TOTAL] = "total",
                                        [LEVEL_IMAGE] = "image",
                                        [LEVEL_FILE] = "file",
                                        [LEVEL_FUNCTION] = "function"};
    return names[level];
}

bool figures_repeat_total(const struct figures *figures, const struct target *target,
                          const struct reading *reading) {
    const struct reading *total =
        target_reading(figures->targets.items[0], reading->metric, reading->source);
    return target->level == LEVEL_IMAGE && total && total->amount.part == reading->amount.part &&
           total->amount.whole == reading->amount.whole;
}

bool figures_are_filtered(const struct figures *figures, const struct metric *metric) {
    return figures->is_spe_filtered && metric->source && string_equals(metric->source, SPE_SOURCE);
}

void figures_free(struct figures *figures) {
    vec_each (target, &figures->targets)
        vec_free(&(*target)->readings);
    table_free_pointers(&figures->by_name);
    vec_free(&figures->targets);
    vec_free(&figures->setups);
}
