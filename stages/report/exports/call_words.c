#include "stages/report/exports/call_words.h"

#include "pipeline/analysis/lookup.h"
#include "pipeline/base/file.h"

#include <inttypes.h>

enum { NANOSECONDS = 1000000000 };

const char *call_words_frame(const struct profile *profile, uint64_t kind, const char *name,
                             uint64_t address) {
    const struct image_record *image =
        kind == FRAME_MARK ? NULL : profile_find(profile, image, 1, name);
    if (!image)
        return name;
    const char *path = path_basename(image->path);
    const struct function_record *function =
        kind == FRAME_CODE ? lookup_function(profile, name, address) : NULL;
    if (!function)
        return lookup_image_label(path);
    return *function->name ? function->name : lookup_bare_name(path, function->address);
}

const char *call_words_unit(uint64_t unit) {
    static const char *const words[UNIT_COUNT] = {[UNIT_UNKNOWN] = "unit",
                                                  [UNIT_CYCLES] = "cycle",
                                                  [UNIT_NANOSECONDS] = "nanosecond",
                                                  [UNIT_TICKS] = "tick",
                                                  [UNIT_INSTRUCTIONS] = "instruction"};
    return words[unit < UNIT_COUNT ? unit : UNIT_UNKNOWN];
}

void call_words_add_moment(struct text *out, uint64_t time, uint64_t ticks) {
    if (time)
        text_format(out, "%" PRIu64 ".%09" PRIu64, time / NANOSECONDS, time % NANOSECONDS);
    else if (ticks)
        text_format(out, "tick %" PRIu64, ticks);
}
