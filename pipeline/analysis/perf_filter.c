#include "pipeline/analysis/perf_filter.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#define OPTION "--filter"
#define SEPARATORS " ,\t\n"

void filters_in_command(const struct words *command, struct words *values) {
    for (size_t i = 0; i < command->count && !string_equals(command->items[i], "--"); i++) {
        if (string_starts_with(command->items[i], OPTION "="))
            vec_push(values, command->items[i] + strlen(OPTION "="));
        else if (string_equals(command->items[i], OPTION) && i + 1 < command->count)
            vec_push(values, command->items[++i]);
    }
}

static const char *take_word(const char **at, const char *enders) {
    *at += strspn(*at, SEPARATORS);
    size_t size = strcspn(*at, enders);
    *at += size;
    return intern_bytes((struct bytes){(const uint8_t *)*at - size, size});
}

static bool take_sign(const char **at, char sign) {
    *at += strspn(*at, SEPARATORS);
    return **at == sign && ++*at;
}

static struct filter_bound take_bound(const char **at) {
    struct filter_bound bound = {take_word(at, SEPARATORS "/@#")};
    if (take_sign(at, '#'))
        bound.ordinal = take_word(at, SEPARATORS "/@");
    return bound;
}

void filters_parse(struct address_filters *filters, const char *text) {
    for (;;) {
        const char *action = take_word(&text, SEPARATORS);
        bool is_trigger = string_equals(action, "start") || string_equals(action, "stop") ||
                          string_equals(action, "tracestop");
        if (!is_trigger && !string_equals(action, "filter"))
            return;
        struct address_filter filter = {take_bound(&text)};
        if (!*filter.start.word || strchr("=!<>&~", *filter.start.word))
            return;
        if (take_sign(&text, '/'))
            filter.size = take_bound(&text);
        if (take_sign(&text, '@'))
            filter.file = take_word(&text, SEPARATORS);
        if (is_trigger)
            filters->has_triggers = true;
        else
            vec_push(filters, filter);
    }
}
