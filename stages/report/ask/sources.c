#include "stages/report/ask/sources.h"

#include "pipeline/analysis/lookup.h"

size_t sources_row(struct answer *answer, struct labels *labels) {
    struct question *question = answer->question;
    labels->text[KEY_RUN] = answer->run;
    if (!question_keeps(question, labels))
        return NO_ROW;
    const char *texts[KEY_COUNT];
    for (size_t i = 0; i < question->key_count; i++)
        texts[i] = question_label(question, labels, question->by[i]);
    return answer_row_of(answer, texts);
}

void sources_label_place(const struct answer *answer, struct place place, struct labels *labels) {
    const struct image_record *image =
        place.image ? profile_find(answer->profile, image, 1, place.image) : NULL;
    const char *path = image ? image->path : place.image;
    labels->text[KEY_IMAGE] = answer->question->names_builds ? place.image : path;
    labels->text[KEY_FILE] = place.file;
    labels->line = place.line;
    labels->address = place.address;
    if (!path || !*path || !(answer->question->needed & (KEY(FUNCTION) | CALL_KEYS)))
        return;
    labels->text[KEY_FUNCTION] = !place.function ? lookup_image_label(path)
                                 : *place.function->name
                                     ? place.function->name
                                     : lookup_bare_name(path, place.function->address);
}
