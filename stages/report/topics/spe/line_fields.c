#include "stages/report/topics/spe/line_fields.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/table.h"
#include "pipeline/base/wording.h"
#include "pipeline/stream/spe_figures.h"

enum { MOST_NAMES = 3 };

const char *line_field_of(const struct lending *lending, const struct spe_touch_record *touch) {
    struct data_place place = lending_place_of_touch(lending, touch);
    return place.layout ? data_field_name(place.type, place.field) : NULL;
}

static const char *in_words(uint64_t threads) {
    static const char *const words[] = {"no thread", "one thread", "two threads"};
    return threads < COUNT_OF(words) ? words[threads] : wording_count(threads, "thread");
}

static const char *sentence_on(const char *names, size_t writers, size_t readers) {
    if (writers > 1)
        return intern_format("%s share a line, and %s write them.", names, in_words(writers));
    return writers && readers
               ? intern_format("%s share a line, which one thread writes while %s read%s it.",
                               names, in_words(readers), readers == 1 ? "s" : "")
               : NULL;
}

struct line_fields line_fields_of(const struct lending *lending,
                                  const struct spe_touch_record *const *touches, size_t count,
                                  uint64_t (*party_of)(const struct spe_touch_record *)) {
    VEC(const char *) names = {0};
    struct table seen = {0}, parties = {0};
    size_t writers = 0, places = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = line_field_of(lending, touches[i]);
        if (!name)
            continue;
        if (!table_at(&seen, table_key(name), UINT64_MAX)->number++)
            vec_push(&names, name);
        places += !table_at(&seen, 0, touches[i]->start % (1 << CACHE_LINE_SHIFT))->number++;
        struct table_entry *party = table_at(&parties, party_of(touches[i]), 0);
        writers += touches[i]->writes && !party->number++;
    }
    struct line_fields fields = {names.count ? *names.items : NULL};
    for (size_t i = 1; i < min_u64(names.count, MOST_NAMES + 1); i++)
        fields.names = intern_format(
            "%s%s%s", fields.names, i + 1 == names.count || i == MOST_NAMES ? " and " : ", ",
            i == MOST_NAMES && i + 1 < names.count ? "others" : names.items[i]);
    if (places > 1)
        fields.sentence = sentence_on(names.count > 1 ? fields.names
                                                      : intern_format("Copies of %s", fields.names),
                                      writers, parties.count - writers);
    vec_free(&names);
    table_free(&seen);
    table_free(&parties);
    return fields;
}
