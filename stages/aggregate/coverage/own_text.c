#include "stages/aggregate/coverage/own_text.h"

#include "pipeline/analysis/line_match.h"
#include "pipeline/base/memory.h"

struct own_text own_text_of(const struct profile *profile, const char *image, const char *file) {
    const struct source_record *shown = profile_find(profile, source, 1, file);
    struct image_text_slice used = profile_match(profile, image_text, 2, image, file);
    if (used.count && used.items->digest == NO_TEXT)
        used = (struct image_text_slice){used.items + 1, used.count - 1};
    if (!shown || !used.count)
        return (struct own_text){0};
    /* A file that was edited between two reports gives one image two texts: prefer the shown. */
    const struct other_text_record *other = NULL;
    slice_each (each, used)
        if (!(other = profile_find(profile, other_text, 2, file, each->digest)))
            break;
    if (!other)
        return (struct own_text){shown->text};
    struct own_text text = {other->text};
    text.shown_lines = line_match(shown->text, other->text, &text.line_count);
    return text;
}

void own_text_free(struct own_text *text) {
    free(text->shown_lines);
}
