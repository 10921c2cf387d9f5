/* Which recordings each kind of figure is from, where they are not the same for all kinds. */
#include "stages/report/html/report.h"

enum { MOST_NAMED = 3 };

static const char *const kinds[] = {
    [SOURCE_SAMPLED] = "samples", [SOURCE_ETM] = "trace", [SOURCE_SPE] = "spe"};

/* A bit for each of `kinds`. */
static unsigned kinds_in(const struct profile *profile, const struct recording_record *recording) {
    unsigned found = 0;
    struct event_slice events = profile_match(profile, event, 1, recording->id);
    slice_each (event, events)
        found |= event->source < COUNT_OF(kinds) ? 1U << event->source : 0;
    return found;
}

static int compare_names(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_kind(const struct profile *profile, unsigned kind, cJSON *item) {
    struct words names = {0};
    profile_each (recording, profile, recording)
        if (kinds_in(profile, recording) >> kind & 1)
            vec_push(&names, recording->name);
    vec_sort(&names, compare_names);
    cJSON *list = view_array(item, "recordings");
    for (size_t i = 0; i < min_u64(names.count, MOST_NAMED); i++) {
        cJSON *row = view_object(list, NULL);
        view_text(row, "name", names.items[i]);
        view_flag(row, "follows", i > 0);
    }
    view_number(item, "others", names.count - min_u64(names.count, MOST_NAMED));
    vec_free(&names);
}

static bool describe(struct report *report) {
    unsigned in_any = 0, in_all = ~0U;
    profile_each (recording, report->profile, recording) {
        unsigned found = kinds_in(report->profile, recording);
        in_any |= found;
        in_all &= found ? found : ~0U;
    }
    if (!(in_any & ~in_all))
        return true;
    cJSON *provenance = view_object(report->view, "provenance");
    for (unsigned kind = 0; kind < COUNT_OF(kinds); kind++)
        if (in_any >> kind & 1)
            add_kind(report->profile, kind, view_object(provenance, kinds[kind]));
    return true;
}

const struct topic provenance_topic = {"provenance", .describe = describe};
