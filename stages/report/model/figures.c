#include "stages/report/model/figures.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <math.h>

/* It takes interned strings. */
static uint64_t place_key(unsigned level, const char *image, const char *file) {
    return table_hash(table_hash(level, *file ? 0 : table_key(image)), table_key(file));
}

static void add_image(struct figures *figures, struct target *target, const char *image) {
    if (image == target->image || !*image ||
        table_at(&figures->holders, table_key(target), table_key(image))->number++)
        return;
    table_at(&figures->holders, table_key(target), table_key(target->image))->number = 1;
    bool is_first = strcmp(image, target->image) < 0;
    vec_push(&target->other_images, is_first ? target->image : image);
    target->image = is_first ? image : target->image;
}

struct target *figures_target(struct figures *figures, unsigned level, const char *image,
                              const char *file, const char *name) {
    struct target wanted = {level, intern(image), intern(file), intern(name),
                            figures->targets.count};
    struct table_entry *entry = table_at(
        &figures->by_name, place_key(level, wanted.image, wanted.file), table_key(wanted.name));
    if (!entry->pointer) {
        entry->pointer = memory_copy(&wanted, sizeof wanted);
        vec_push(&figures->targets, entry->pointer);
    }
    add_image(figures, entry->pointer, wanted.image);
    return entry->pointer;
}

struct target *figures_adopt(struct figures *figures, const struct target *other) {
    struct target *target =
        figures_target(figures, other->level, other->image, other->file, other->name);
    target->subject = target->subject ? target->subject : other->subject;
    target->line = target->line ? target->line : other->line;
    target->has_names |= other->has_names;
    return target;
}

const struct target *figures_same(const struct figures *figures, const struct target *other) {
    const struct table_entry *entry =
        table_find(&figures->by_name, place_key(other->level, other->image, other->file),
                   table_key(other->name));
    return entry ? entry->pointer : NULL;
}

const struct target *figures_find(const struct figures *figures, unsigned level, const char *image,
                                  const char *file, const char *name) {
    return figures_same(figures,
                        &(struct target){level, intern(image), intern(file), intern(name)});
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

struct reading *figures_total_reading(const struct figures *figures, const struct metric *metric,
                                      const char *source) {
    return target_reading(figures->targets.items[0], metric, source);
}

struct reading *target_add(struct target *target, const struct metric *metric, const char *source,
                           struct amount amount) {
    if (amount.whole <= 0)
        return NULL;
    struct reading *reading = target_reading(target, metric, source);
    if (reading) {
        reading->amount = metric_merge(metric, reading->amount, amount);
        return reading;
    }
    vec_push(&target->readings,
             (struct reading){metric, intern(metric->source ? metric->source : source), amount});
    return vec_last(&target->readings);
}

/* Welch and Satterthwaite. */
double freedom_of_sum(double left, double left_freedom, double right, double right_freedom) {
    if (left <= 0 || right <= 0 || left_freedom <= 0 || right_freedom <= 0)
        return left > 0    ? left_freedom
               : right > 0 ? right_freedom
                           : fmax(left_freedom, right_freedom);
    return pow(left + right, 2) / (left * left / left_freedom + right * right / right_freedom);
}

void target_add_reading(struct target *target, const struct reading *reading) {
    struct reading *sum = target_add(target, reading->metric, reading->source, reading->amount);
    if (!sum)
        return;
    /* A ratio is the mean of its parts, each weighed by its whole. */
    double share =
               reading->metric->merge == MERGE_BOTH ? reading->amount.whole / sum->amount.whole : 1,
           added = share * share,
           kept = reading->metric->merge == MERGE_BOTH ? pow(1 - share, 2) : 1;
    struct scatter old = sum->scatter, new = reading->scatter;
    sum->scatter = (struct scatter){
        kept * old.variance + added * new.variance, kept *old.single + added *new.single,
        kept *old.paced_variance + added *new.paced_variance,
        freedom_of_sum(kept * old.variance, old.freedom, added * new.variance, new.freedom)};
}

const struct reading *target_lead(const struct target *target) {
    const struct reading *lead = NULL;
    vec_each (reading, &target->readings)
        if (metric_is_sum(reading->metric) && reading->metric != &metrics[METRIC_CALLS] &&
            (!lead || reading->metric < lead->metric))
            lead = reading;
    return lead;
}

static double weight_of(const struct target *target) {
    const struct reading *lead = target_lead(target);
    return lead ? lead->amount.part : 0;
}

static int compare_targets(const void *left_item, const void *right_item) {
    const struct target *left = *(struct target *const *)left_item,
                        *right = *(struct target *const *)right_item;
    int order = compare_doubles(&(double){weight_of(right)}, &(double){weight_of(left)});
    return order ? order : compare_u64(left->index, right->index);
}

void figures_rank_from(struct figures *figures, size_t first) {
    if (first < figures->targets.count)
        memory_sort(figures->targets.items + first, figures->targets.count - first,
                    sizeof(struct target *), compare_targets);
    for (size_t i = first; i < figures->targets.count; i++)
        figures->targets.items[i]->index = i;
}

const char *target_title(const struct target *target) {
    return target->level >= LEVEL_FUNCTION ? target->name
           : target->level == LEVEL_FILE   ? path_basename(target->file)
           : target->level == LEVEL_IMAGE  ? path_basename(target->image)
                                           : "the whole run";
}

const char *target_level_name(unsigned level) {
    static const char *const names[LEVEL_COUNT] = {
        [LEVEL_TOTAL] = "total",       [LEVEL_IMAGE] = "image", [LEVEL_FILE] = "file",
        [LEVEL_FUNCTION] = "function", [LEVEL_RUN] = "run",     [LEVEL_TYPE] = "type",
        [LEVEL_FIELD] = "field"};
    return names[level];
}

bool figures_repeat_total(const struct figures *figures, const struct target *target,
                          const struct reading *reading) {
    if (target->level == LEVEL_RUN)
        return figures->run_count < 2;
    const struct reading *total = figures_total_reading(figures, reading->metric, reading->source);
    return target->level == LEVEL_IMAGE && total && total->amount.part == reading->amount.part &&
           total->amount.whole == reading->amount.whole;
}

bool figures_are_filtered(const struct figures *figures, const struct metric *metric) {
    return figures->is_spe_filtered && metric->source && string_equals(metric->source, SPE_SOURCE);
}

enum shortfall figures_shortfall(const struct figures *figures, const struct target *target,
                                 const struct metric *metric, const char *source) {
    if (metric_is_sampled(metric))
        return LACKS_NOTHING;
    if (!string_equals(source, TRACE_SOURCE))
        return figures->lacks_samples ? LACKS_SAMPLES : LACKS_NOTHING;
    const struct target *run =
        target && target->level == LEVEL_RUN ? figures_same(figures, target) : NULL;
    if (run ? run->has_gaps : figures->has_gaps)
        return LACKS_TRACE;
    return !run && figures->lacks_runs && metric->kind == KIND_COVERAGE ? LACKS_RUNS
                                                                        : LACKS_NOTHING;
}

void figures_free(struct figures *figures) {
    vec_each (target, &figures->targets) {
        vec_free(&(*target)->readings);
        vec_free(&(*target)->other_images);
    }
    table_free_pointers(&figures->by_name);
    table_free(&figures->holders);
    vec_free(&figures->targets);
    vec_free(&figures->setups);
}
