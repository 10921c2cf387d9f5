/* The figures that SPE records share, and the values that their fields take. */
#ifndef TRACEMILL_STREAM_SPE_FIGURES_H
#define TRACEMILL_STREAM_SPE_FIGURES_H

#include "pipeline/stream/record.h"

enum spe_operation { OPERATION_OTHER, OPERATION_LOAD, OPERATION_STORE, OPERATION_BRANCH };

enum spe_latency_kind { LATENCY_TOTAL, LATENCY_ISSUE, LATENCY_TRANSLATION, LATENCY_LOAD };

enum spe_field {
    HAS_PC = 1 << 0,
    HAS_TARGET = 1 << 1,
    HAS_DATA_ADDRESS = 1 << 2,
    HAS_PHYSICAL_ADDRESS = 1 << 3,
    HAS_PREVIOUS_TARGET = 1 << 4,
    HAS_TOTAL_LATENCY = 1 << 5,
    HAS_ISSUE_LATENCY = 1 << 6,
    HAS_TRANSLATION_LATENCY = 1 << 7,
    HAS_CONTEXT_EL1 = 1 << 8,
    HAS_CONTEXT_EL2 = 1 << 9,
    HAS_OPERATION = 1 << 10,
    HAS_EVENTS = 1 << 11,
    HAS_SOURCE = 1 << 12,
    HAS_TIMESTAMP = 1 << 13,
};

enum { CACHE_LINE_SHIFT = 6, DATA_PAGE_SHIFT = 12 };

/* These lie over the last fields of a record. */
struct __attribute__((may_alias)) spe_figures {
    SPE_FIGURES(DECLARE_FIELD, spe_figures)
};

struct __attribute__((may_alias)) touch_figures {
    SPE_TOUCH_FIGURES(DECLARE_FIELD, touch_figures)
};

#define spe_figures_of(record) ((struct spe_figures *)&(record)->samples)
#define touch_figures_of(record) ((struct touch_figures *)&(record)->samples)

#define ADD_SPE_FIGURE(type, name, kind, rule) sum->name += part->name;

static inline void spe_figures_add(struct spe_figures *restrict sum,
                                   const struct spe_figures *restrict part) {
    SPE_FIGURES(ADD_SPE_FIGURE, spe_figures)
}

static inline void touch_figures_add(struct touch_figures *restrict sum,
                                     const struct touch_figures *restrict part) {
    SPE_TOUCH_FIGURES(ADD_SPE_FIGURE, touch_figures)
}

/* Adds a record of the given keys and figures to a profile. */
#define profile_add_figures(profile, name, figures, ...)                                           \
    do {                                                                                           \
        struct name##_record added = {__VA_ARGS__};                                                \
        *spe_figures_of(&added) = *(figures);                                                      \
        profile_put(profile, RECORD_TYPE_OF(name), &added);                                        \
    } while (0)

/* The parts of an SPE event's configuration that drop samples by their outcome. */
struct spe_filters {
    uint64_t required_events, forbidden_events, minimum_latency, forbidden_sources;
};

static inline struct spe_filters spe_filters_of(const struct event_record *event) {
    /* To keep only what retired takes hits and misses alike, so it leaves the rates their meaning.
     */
    const uint64_t retired = 1 << 1;
    return (struct spe_filters){event->config1 & ~retired, event->config3, event->config2 & 0xffff,
                                event->config4};
}

static inline bool spe_event_is_filtered(const struct event_record *event) {
    struct spe_filters filters = spe_filters_of(event);
    return filters.required_events || filters.forbidden_events || filters.minimum_latency ||
           filters.forbidden_sources;
}

#endif
