#include "stages/report/ask/answer.h"

const struct row *answer_find(const struct answer *answer, const char *const *labels) {
    uint64_t branch = 0;
    for (size_t i = 0; i < answer->question->key_count; i++) {
        const struct table_entry *entry =
            table_find(&answer->branches, branch << 4 | i, table_key(labels[i]));
        if (!entry)
            return NULL;
        branch = entry->number;
    }
    return answer->rows.count ? &answer->rows.items[branch ? branch - 1 : 0] : NULL;
}

/* A branch has the number of the first row below it. */
size_t answer_row_of(struct answer *answer, const char *const *labels) {
    _Static_assert(KEY_COUNT <= 16, "a key's place takes four bits");
    uint64_t branch = 0;
    for (size_t i = 0; i < answer->question->key_count; i++) {
        struct table_entry *entry =
            table_at(&answer->branches, branch << 4 | i, table_key(labels[i]));
        if (!entry->number)
            entry->number = answer->rows.count + 1;
        branch = entry->number;
    }
    size_t index = branch ? branch - 1 : 0;
    if (index == answer->rows.count) {
        vec_push(&answer->rows, (struct row){0});
        memcpy(vec_last(&answer->rows)->labels, labels,
               answer->question->key_count * sizeof *labels);
    }
    return index;
}

void answer_free(struct answer *answer) {
    vec_free(&answer->rows);
    table_free(&answer->branches);
}
