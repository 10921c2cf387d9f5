#include "pipeline/base/wording.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

const char *wording_count(uint64_t count, const char *unit) {
    struct text words = {0};
    text_add_grouped(&words, count);
    text_format(&words, " %s", unit);
    if (count != 1 && string_ends_with(unit, "ry")) {
        words.size--;
        text_add(&words, "ies");
    } else if (count != 1) {
        text_add(&words, string_ends_with(unit, "ch") || string_ends_with(unit, "s") ? "es" : "s");
    }
    const char *result = intern(text_string(&words));
    text_free(&words);
    return result;
}

const char *wording_percent(double fraction) {
    if (fraction == 0 || fraction == 1)
        return intern(fraction == 0 ? "0%" : "100%");
    if (fraction > 0 && fraction < 0.0005)
        return intern("<0.1%");
    return intern_format("%.1f%%", fraction > 0.999 && fraction < 1 ? 99.9 : fraction * 100);
}
