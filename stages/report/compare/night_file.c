/* One night as JSON. Version 1 must be read for ever. */
#include "pipeline/base/intern.h"
#include "stages/report/compare/history.h"
#include "stages/report/render/view.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <xxhash.h>

enum { NIGHT_FORMAT = 1, LONGEST_LABEL = 200 };

/* Only the heaviest are kept, so that a year of a kernel's nights stays small. */
static const size_t most_targets[] = {
    [LEVEL_TOTAL] = 1,  [LEVEL_IMAGE] = 50, [LEVEL_FILE] = 150, [LEVEL_FUNCTION] = 500,
    [LEVEL_RUN] = 1000, [LEVEL_TYPE] = 50,  [LEVEL_FIELD] = 150};

/* Of the values and not of their spelling, so that a formatter or a checkout may respell them. */
static uint64_t checksum_of(const cJSON *node, uint64_t sum) {
    char digits[DBL_MAX_10_EXP + 3];
    bool is_number = cJSON_IsNumber(node) || cJSON_IsRaw(node);
    if (is_number)
        snprintf(digits, sizeof digits, "%.0f", node->valuedouble);
    const char *value = is_number              ? digits
                        : cJSON_IsString(node) ? node->valuestring
                        : cJSON_IsTrue(node)   ? "true"
                                               : "";
    sum = XXH3_64bits_withSeed(value, strlen(value), sum);
    uint64_t members = 0;
    for (const cJSON *child = node->child; child; child = child->next)
        if (child->string)
            members += checksum_of(child, XXH3_64bits(child->string, strlen(child->string)));
        else
            sum = checksum_of(child, sum);
    return sum + members;
}

static const char *checksum_text(const cJSON *run) {
    return intern_format("%016" PRIx64, checksum_of(run, 0));
}

static void add_whole_number(cJSON *array, double value) {
    view_number(array, NULL, value < 0x1p64 ? (uint64_t)value : UINT64_MAX);
}

static const char *name_key(unsigned level) {
    return level > LEVEL_FUNCTION ? "name" : "function";
}

static void print_target(const struct target *target, cJSON *item) {
    view_verbatim(item, "level", target_level_name(target->level));
    view_text(item, "image", target->image);
    view_text(item, "file", target->file);
    view_text(item, name_key(target->level), target->name);
    if (target->has_gaps)
        view_flag(item, "has_gaps", true);
    cJSON *readings = view_array(item, "readings");
    vec_each (reading, &target->readings) {
        cJSON *values = view_array(readings, NULL);
        view_verbatim(values, NULL, reading->metric->name);
        view_text(values, NULL, *reading->source ? reading->source : "?");
        add_whole_number(values, reading->amount.part);
        add_whole_number(values, reading->amount.whole);
        if (reading->metric->kind == KIND_MEAN)
            add_whole_number(values, reading->amount.squares);
        else if (reading->metric->kind == KIND_COST)
            add_whole_number(values, sqrt(reading->amount.squares));
    }
}

/* Returns its checksum. */
static const char *print_run(const struct figures *figures, cJSON *run) {
    view_flag(run, "has_gaps", figures->has_gaps);
    if (figures->lacks_samples)
        view_flag(run, "lacks_samples", true);
    view_text(run, "runs", figures->run_set);
    if (figures->rules)
        view_number(run, "rules", figures->rules);
    cJSON *setups = view_array(run, "setups"), *targets = view_array(run, "targets");
    vec_each (setup, &figures->setups) {
        cJSON *item = view_object(setups, NULL);
        view_text(item, "source", setup->source);
        view_text(item, "cpu", setup->cpu);
        view_text(item, "period", setup->period);
        view_text(item, "filters", setup->filters);
    }
    size_t counts[COUNT_OF(most_targets)] = {0};
    vec_each (target, &figures->targets)
        if ((*target)->readings.count &&
            counts[(*target)->level]++ < most_targets[(*target)->level])
            print_target(*target, view_object(targets, NULL));
    return checksum_text(run);
}

const char *night_kept_label(const char *label) {
    struct text printable = {0};
    text_add_printable(&printable, label);
    label = intern_format("%.*s", LONGEST_LABEL, text_string(&printable));
    text_free(&printable);
    return label;
}

void night_print(const struct night *night, const struct figures *figures, struct text *out) {
    cJSON *file = view_object(NULL, NULL);
    view_number(file, "tracemill_history", NIGHT_FORMAT);
    view_text(file, "label", night->label);
    view_verbatim(file, "checksum", print_run(figures, view_object(file, "run")));
    char *json = cJSON_PrintUnformatted(file);
    text_format(out, "%s\n", json ? json : "");
    cJSON_free(json);
    view_release(file);
}

static const char *text_of(const cJSON *parent, const char *key) {
    return intern(cJSON_GetStringValue(view_member(parent, key)));
}

static double count_of(const cJSON *node) {
    return cJSON_IsNumber(node) && node->valuedouble >= 0 && node->valuedouble <= 0x1p64
               ? floor(node->valuedouble)
               : 0;
}

static double count_at(const cJSON *values, int index) {
    return count_of(cJSON_GetArrayItem(values, index));
}

/* Levels and metrics that a later version adds are passed over. */
static void parse_target(struct figures *figures, const cJSON *item) {
    unsigned level = LEVEL_TOTAL;
    while (!string_equals(target_level_name(level), text_of(item, "level")))
        if (++level == LEVEL_COUNT)
            return;
    struct target *target = figures_target(figures, level, text_of(item, "image"),
                                           text_of(item, "file"), text_of(item, name_key(level)));
    target->has_gaps = cJSON_IsTrue(view_member(item, "has_gaps"));
    figures->run_count += level == LEVEL_RUN;
    const cJSON *values;
    cJSON_ArrayForEach (values, view_member(item, "readings")) {
        const struct metric *metric =
            metric_find(intern(cJSON_GetStringValue(cJSON_GetArrayItem(values, 0))));
        struct amount amount = {count_at(values, 2), count_at(values, 3), count_at(values, 4)};
        const char *source = intern(cJSON_GetStringValue(cJSON_GetArrayItem(values, 1)));
        if (metric && metric->kind == KIND_COST)
            amount.squares *= amount.squares;
        /* The oldest nights have a function once for each image that holds it. */
        if (metric && (metric_is_sum(metric) || !target_reading(target, metric, source)) &&
            (!metric_is_proportion(metric) || amount.part <= amount.whole))
            target_add(target, metric, source, amount);
    }
}

static const char *parse_file(struct night *night, const cJSON *file) {
    const cJSON *format = view_member(file, "tracemill_history"), *run = view_member(file, "run"),
                *item;
    if (cJSON_IsNumber(format) && format->valuedouble > NIGHT_FORMAT)
        return "a newer Tracemill wrote it";
    if (!cJSON_IsNumber(format) || !run)
        return "it is cut short or damaged";
    if (checksum_text(run) != text_of(file, "checksum"))
        return "its figures do not match its checksum";
    night->label = night_kept_label(text_of(file, "label"));
    night->figures.has_gaps = cJSON_IsTrue(view_member(run, "has_gaps"));
    night->figures.lacks_samples = cJSON_IsTrue(view_member(run, "lacks_samples"));
    night->figures.run_set = *text_of(run, "runs") ? text_of(run, "runs") : NULL;
    night->figures.rules = (uint64_t)fmin(count_of(view_member(run, "rules")), UINT32_MAX);
    cJSON_ArrayForEach (item, view_member(run, "setups")) {
        vec_push(&night->figures.setups,
                 (struct setup){text_of(item, "source"), text_of(item, "cpu"),
                                text_of(item, "period"), text_of(item, "filters")});
    }
    cJSON_ArrayForEach (item, view_member(run, "targets")) {
        parse_target(&night->figures, item);
    }
    return NULL;
}

const char *night_parse(struct night *night, struct bytes content) {
    cJSON *file = cJSON_ParseWithLength((const char *)content.data, content.size);
    const char *fault = parse_file(night, file);
    cJSON_Delete(file);
    return fault;
}
