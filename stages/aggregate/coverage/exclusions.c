#include "stages/aggregate/coverage/exclusions.h"

#define MARKER "LCOV_EXCL_"

static bool take_word(struct bytes *text, const char *word) {
    bool is_there = bytes_start_with(*text, word, strlen(word));
    if (is_there)
        *text = bytes_slice(*text, strlen(word), SIZE_MAX);
    return is_there;
}

struct scan {
    struct profile *profile;
    const char *file;
    struct file_exclusions *found;
    uint64_t open_since[2]; /* the line of a START, for all code and for branches; 0 if none */
};

static void exclude(struct scan *scan, bool only_branches, uint64_t first, uint64_t end) {
    if (first >= end)
        return;
    address_set_add(only_branches ? &scan->found->branches : &scan->found->lines, first, end);
    profile_add(scan->profile, exclusion, scan->file, first, end, only_branches);
}

/* As in lcov, a START's own line is excluded and a STOP's is not. */
static void take_marker(struct scan *scan, struct bytes rest, uint64_t line) {
    bool only_branches = take_word(&rest, "BR_");
    uint64_t *since = &scan->open_since[only_branches];
    if (take_word(&rest, "LINE")) {
        exclude(scan, only_branches, line, line + 1);
    } else if (!*since && take_word(&rest, "START")) {
        *since = line;
    } else if (*since && take_word(&rest, "STOP")) {
        exclude(scan, only_branches, *since, line);
        *since = 0;
    }
}

static void scan_text(struct scan *scan, struct bytes text) {
    uint64_t line = 1;
    for (const uint8_t *marker;
         text.size && (marker = memmem(text.data, text.size, MARKER, strlen(MARKER)));) {
        for (const uint8_t *at = text.data; at < marker; at++)
            line += *at == '\n';
        text = bytes_slice(text, (size_t)(marker - text.data) + strlen(MARKER), SIZE_MAX);
        take_marker(scan, text, line);
    }
    for (size_t i = 0; i < COUNT_OF(scan->open_since); i++)
        if (scan->open_since[i])
            exclude(scan, i, scan->open_since[i], EXCLUSION_NEVER_STOPS);
    address_set_join(&scan->found->lines);
    address_set_join(&scan->found->branches);
}

const struct file_exclusions *exclusions_of(struct exclusions *exclusions, const char *file) {
    struct table_entry *entry = table_at(&exclusions->files, table_key(file), 0);
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(1, sizeof(struct file_exclusions));
        const struct source_record *source = profile_find(exclusions->profile, source, 1, file);
        if (source)
            scan_text(&(struct scan){exclusions->profile, file, entry->pointer}, source->text);
    }
    return entry->pointer;
}

void exclusions_free(struct exclusions *exclusions) {
    for (struct table_entry *entry = NULL; (entry = table_next(&exclusions->files, entry));) {
        struct file_exclusions *file = entry->pointer;
        vec_free(&file->lines);
        vec_free(&file->branches);
    }
    table_free_pointers(&exclusions->files);
}
