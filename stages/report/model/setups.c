/* The CPU, period and filters of a run. Two runs are judged only where these agree. */
#include "pipeline/analysis/perf_filter.h"
#include "pipeline/base/intern.h"
#include "pipeline/stream/spe_figures.h"
#include "stages/report/model/costs.h"
#include "stages/report/model/facts.h"
#include "stages/report/model/figures.h"

#include <inttypes.h>

/* In the kernel's arm_spe event, the bits of `config` from here up choose the operations. */
enum { SPE_OPERATION_FILTER_SHIFT = 32 };

static int compare_words(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The distinct words, sorted, so that the number and order of the recordings do not matter. */
static const char *take_list(struct words *words) {
    vec_sort(words, compare_words);
    struct text list = {0};
    for (size_t i = 0; i < words->count; i++) {
        if (!*words->items[i] || (i && string_equals(words->items[i], words->items[i - 1])))
            continue;
        text_add(&list, list.size ? ", " : "");
        text_add_printable(&list, words->items[i]);
    }
    const char *result = intern(text_string(&list));
    text_free(&list);
    vec_free(words);
    return result;
}

/* The `u` of cs_etm//u or cycles:u. */
static const char *levels_of(const char *name) {
    const char *end = strchr(name, '\0'), *start = end;
    while (start > name && strchr("ukhpPGHIDSW", start[-1]))
        start--;
    if (start == name || !strchr("/:", start[-1]) || !strchr(start, 'u') == !strchr(start, 'k'))
        return "";
    return strchr(start, 'u') ? "user only" : "kernel only";
}

static void add_spe_filters(struct words *filters, const struct event_record *event) {
    struct spe_filters outcomes = spe_filters_of(event);
    const struct {
        const char *name;
        uint64_t value;
    } parts[] = {{"operations", event->config >> SPE_OPERATION_FILTER_SHIFT},
                 {"events", outcomes.required_events},
                 {"not events", outcomes.forbidden_events},
                 {"latency", outcomes.minimum_latency},
                 {"sources", outcomes.forbidden_sources}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].value)
            vec_push(filters, intern_format("%s 0x%" PRIx64, parts[i].name, parts[i].value));
}

/* A profile has the command as one line, so a filter is taken to reach to the next option.
 * Histories store this text, and later runs must match it. */
static void add_command_filters(struct words *filters, const char *command) {
    char *copy = memory_copy(command, strlen(command) + 1);
    struct words words = {0}, values = {0};
    for (char *rest = copy, *word; (word = strtok_r(rest, " ", &rest));)
        vec_push(&words, word);
    filters_in_command(&words, &values);
    vec_each (value, &values) {
        const char *start = command + (*value - copy), *end = strstr(start, " -");
        vec_push(filters, end ? intern_format("%.*s", (int)(end - start), start) : intern(start));
    }
    vec_free(&values);
    vec_free(&words);
    free(copy);
}

static void add_setup(struct figures *figures, const struct profile *profile,
                      enum event_source kind, const char *source) {
    struct words cpus = {0}, periods = {0}, filters = {0};
    profile_each (event, profile, event) {
        if (event->source != kind ||
            (kind == SOURCE_SAMPLED && !string_equals(event->name, source)))
            continue;
        const struct recording_record *recording =
            profile_find(profile, recording, 1, event->recording);
        if (recording) {
            vec_push(&cpus, recording->cpu_id);
            add_command_filters(&filters, recording->command);
        }
        if (kind != SOURCE_ETM && event->period)
            vec_push(&periods, intern_format("%" PRIu64 "%s", event->period,
                                             event->is_frequency ? " Hz" : ""));
        vec_push(&filters, levels_of(event->name));
        if (kind == SOURCE_SPE)
            add_spe_filters(&filters, event);
    }
    if (kind == SOURCE_ETM)
        profile_each (rule, profile, scope)
            vec_push(&filters, intern_format("--%s %s", rule->is_exclusion ? "exclude" : "include",
                                             rule->pattern));
    if (facts_have_selection(profile))
        vec_push(&filters, "chosen processes, threads, CPUs or times");
    struct setup setup = {intern(source), take_list(&cpus), take_list(&periods),
                          take_list(&filters)};
    if (kind == SOURCE_SPE) {
        /* On a machine with two kinds of core, what counts is where the samples were taken. */
        profile_each (cpu, profile, spe_cpu)
            if (cpu->midr && cpu->samples)
                vec_push(&cpus, intern_format("0x%016" PRIx64, cpu->midr));
        setup.cpu = cpus.count ? take_list(&cpus) : setup.cpu;
    }
    vec_push(&figures->setups, setup);
}

void figures_add_setups(struct figures *figures, const struct profile *profile) {
    if (facts_have_trace(profile))
        add_setup(figures, profile, SOURCE_ETM, TRACE_SOURCE);
    if (profile_all(profile, spe_total).count)
        add_setup(figures, profile, SOURCE_SPE, SPE_SOURCE);
    profile_each (measure, profile, measure)
        if (costs_metric_of(measure))
            add_setup(figures, profile, SOURCE_SAMPLED, measure->event);
}

const struct setup *figures_setup(const struct figures *figures, const char *source) {
    vec_each (setup, &figures->setups)
        if (string_equals(setup->source, source))
            return setup;
    return NULL;
}

static const char *difference(const char *what, const char *before, const char *after) {
    return intern_format("The %s: %s before, %s now.", what, *before ? before : "none",
                         *after ? after : "none");
}

const char *figures_mismatch(const struct figures *before, const struct figures *after,
                             const char *source) {
    const struct setup *old = figures_setup(before, source), *new = figures_setup(after, source);
    if (!old || !new)
        return old ? "This run does not hold it." : "The earlier run does not hold it.";
    if (*old->cpu && *new->cpu && old->cpu != new->cpu)
        return difference("CPU differs", old->cpu, new->cpu);
    if (old->period != new->period)
        return difference("period differs", old->period, new->period);
    return old->filters != new->filters ? difference("filters differ", old->filters, new->filters)
                                        : NULL;
}
