#include "stages/report/model/measures.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <strings.h>

static unsigned rank_of(const struct measure_record *measure) {
    switch (measure->kind) {
    case MEASURE_TRACE:
        return measure_is_traced_cycles(measure) ? 1 : 0;
    case MEASURE_CLOCK:
        return 2;
    case MEASURE_COUNTER:
        return strstr(measure->event, "cycles") && !strstr(measure->event, "stalled") ? 2 : 3;
    case MEASURE_OFF_CPU:
        return 5;
    default:
        return 4;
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
    return measure->kind == MEASURE_TRACE
               ? measure_is_traced_cycles(measure) ? "cycle" : "instruction"
           : measure->kind == MEASURE_OFF_CPU ? "wait"
                                              : "sample";
}

bool measure_is_time(const struct measure_record *measure) {
    return measure->kind == MEASURE_CLOCK || measure->kind == MEASURE_OFF_CPU;
}

/* What follows the last colon or slash, or NULL. A tracepoint has a colon too. */
static const char *modifiers_of(const char *event) {
    const char *start = event + strlen(event);
    while (start > event && strchr("ukhIGHpPSDWebR", start[-1]))
        start--;
    return start > event && strchr(":/", start[-1]) ? start : NULL;
}

const char *measure_levels(const char *event) {
    const char *modifiers = modifiers_of(event);
    if (!modifiers || !strpbrk(modifiers, "ukh"))
        modifiers = "ukh";
    return intern_format("%s%s%s", strchr(modifiers, 'u') ? "u" : "",
                         strchr(modifiers, 'k') ? "k" : "", strchr(modifiers, 'h') ? "h" : "");
}

/* In PMU/EVENT/ the event comes second, and in EVENT/TERM=VALUE/ first. */
const char *measure_pmu(const char *event) {
    const char *inner = strchr(event, '/');
    bool has_pmu = inner && inner[1] != '/' && inner[1 + strcspn(inner + 1, ",/=")] != '=';
    return intern_format("%.*s", has_pmu ? (int)(inner - event) : 0, event);
}

const char *measure_plain_name(const char *event) {
    static const char *const synonyms[][2] = {{"cpu-cycles", "cycles"},
                                              {"cpu_cycles", "cycles"},
                                              {"raw-cpu-cycles", "cycles"},
                                              {"inst_retired", "instructions"},
                                              {"raw-inst-retired", "instructions"}};
    const char *inner = strchr(event, '/');
    bool has_pmu = *measure_pmu(event);
    const char *start = has_pmu ? inner + 1 : event, *modifiers = modifiers_of(start);
    size_t size = strcspn(start, ",/");
    if (inner && !has_pmu && string_starts_with(inner, "/event="))
        size = strlen(start);
    if (modifiers && modifiers[-1] == ':')
        size = min_u64(size, (size_t)(modifiers - 1 - start));
    const char *name = intern_bytes((struct bytes){(const uint8_t *)start, size});
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (!strcasecmp(name, synonyms[i][0]))
            return intern(synonyms[i][1]);
    return name;
}

bool measure_is_cycles(const struct measure_record *measure) {
    return measure->kind == MEASURE_COUNTER &&
           string_equals(measure_plain_name(measure->event), "cycles");
}

bool measure_is_traced_cycles(const struct measure_record *measure) {
    return measure->kind == MEASURE_TRACE && string_equals(measure->event, TRACE_CYCLES_EVENT);
}

struct measure_record measure_of_part(const struct measure_record *whole,
                                      const struct measure_part_record *part) {
    struct measure_record measure = *whole;
    measure.event = part->samples == whole->samples ? whole->event : part->part;
    measure.samples = part->samples;
    measure.period = part->period;
    return measure;
}

/* Loosely, "cycles" also names "cycles:u" and "cycles/period=1/". */
static bool is_called(const char *event, const char *wanted, bool loosely) {
    return string_equals(event, wanted) ||
           (loosely && string_starts_with(event, wanted) && strchr(":/", event[strlen(wanted)]));
}

static struct measure_choice choose(const struct profile *profile, struct measure_list measures,
                                    const char *wanted, bool loosely) {
    vec_each (measure, &measures)
        if (is_called((*measure)->event, wanted, loosely))
            return (struct measure_choice){*measure};
    profile_each (part, profile, measure_part) {
        const struct measure_record *whole = profile_find(profile, measure, 1, part->event);
        if (whole && part->samples && is_called(part->part, wanted, loosely))
            return (struct measure_choice){whole, part->samples == whole->samples ? NULL : part};
    }
    return (struct measure_choice){0};
}

struct measure_choice measures_choose(const struct profile *profile, const char *wanted) {
    struct measure_list measures = measures_ranked(profile);
    struct measure_choice choice = choose(profile, measures, wanted, false);
    if (!choice.measure)
        choice = choose(profile, measures, wanted, true);
    vec_free(&measures);
    return choice;
}

const char *measures_names(const struct profile *profile) {
    struct measure_list measures = measures_ranked(profile);
    struct text names = {0};
    vec_each (measure, &measures) {
        text_add(&names, names.size ? ", " : "");
        text_add_printable(&names, (*measure)->event);
    }
    profile_each (part, profile, measure_part)
        if (part->samples && *part->core) {
            text_add(&names, ", ");
            text_add_printable(&names, part->part);
        }
    const char *result = intern(text_string(&names));
    text_free(&names);
    vec_free(&measures);
    return result;
}
