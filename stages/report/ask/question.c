#include "stages/report/ask/question.h"

#include "pipeline/analysis/data_accesses.h"
#include "pipeline/analysis/lookup.h"
#include "pipeline/analysis/scope.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <inttypes.h>

const char *const key_names[KEY_COUNT] = {"image",  "file",     "function", "line", "instruction",
                                          "run",    "thread",   "comm",     "pid",  "caller",
                                          "callee", "variable", "type",     "field"};

enum key key_find(const char *name) {
    enum key key = 0;
    while (key < KEY_COUNT && !string_equals(key_names[key], name))
        key++;
    return key;
}

static bool read_key(const char *option, const char *name, enum key *key, struct error *error) {
    *key = key_find(name);
    if (*key < KEY_COUNT)
        return true;
    const char *names = key_names[0];
    for (size_t i = 1; i < KEY_COUNT; i++)
        names = intern_format("%s, %s", names, key_names[i]);
    return fail(error, "%s: there is no key '%.100s'; choose from: %s", option, name, names);
}

void question_add_key(struct question *question, enum key key) {
    if (!(question->keys >> key & 1))
        question->by[question->key_count++] = key;
    question->keys |= 1U << key;
    question->needed |= 1U << key;
}

void question_add_filter(struct question *question, struct filter filter) {
    vec_push(&question->filters, filter);
    if (filter.key < KEY_COUNT)
        question->needed |= 1U << filter.key;
    else
        question->filters_paths = true;
}

static void add_filters(struct question *question, const struct words *globs, enum key key,
                        bool excludes) {
    vec_each (glob, globs)
        question_add_filter(question, (struct filter){key, *glob, excludes});
}

static bool read_condition(struct question *question, const char *text, struct error *error) {
    int size = (int)strcspn(text, "=");
    if (!text[size])
        return fail(error, "--where %.200s: write KEY=GLOB or KEY!=GLOB, as in function='parse*'",
                    text);
    struct filter filter = {.glob = text + size + 1, .excludes = size && text[size - 1] == '!'};
    if (!read_key("--where", intern_format("%.*s", size - filter.excludes, text), &filter.key,
                  error))
        return false;
    question_add_filter(question, filter);
    return true;
}

bool question_read(struct question *question, const struct options *options, struct error *error) {
    *question = (struct question){.event = options->event};
    vec_each (name, &options->by) {
        enum key key;
        if (!read_key("--by", *name, &key, error))
            return false;
        question_add_key(question, key);
    }
    if (!question->key_count)
        question_add_key(question, KEY_FUNCTION);
    /* An address means nothing without its image. */
    if (question->keys & KEY(INSTRUCTION)) {
        question_add_key(question, KEY_IMAGE);
        question_add_key(question, KEY_FUNCTION);
    }
    vec_each (condition, &options->filters)
        if (!read_condition(question, *condition, error))
            return false;
    add_filters(question, &options->functions, KEY_FUNCTION, false);
    add_filters(question, &options->files, KEY_FILE, false);
    add_filters(question, &options->includes, KEY_COUNT, false);
    add_filters(question, &options->excludes, KEY_COUNT, true);
    if (options->image)
        question_add_filter(question, (struct filter){KEY_IMAGE, options->image});
    return true;
}

static const char *label_of(const struct labels *labels, enum key key, unsigned other_keys) {
    const char *text = labels->text[key], *file = labels->text[KEY_FILE];
    if (key == KEY_INSTRUCTION)
        text = intern_format("0x%" PRIx64, labels->address);
    else if (key == KEY_LINE && file && labels->line)
        text = other_keys & KEY(FILE) ? intern_format("%" PRIu64, labels->line)
                                      : intern_format("%s:%" PRIu64, file, labels->line);
    else if (key == KEY_FIELD && !(other_keys & KEY(TYPE)) && labels->text[KEY_TYPE])
        text = data_field_name(labels->text[KEY_TYPE], text);
    /* A scalar has no field to know. */
    bool may_be_empty = key == KEY_FIELD && labels->text[KEY_TYPE] && *labels->text[KEY_TYPE];
    return text && (*text || may_be_empty) ? text : intern("[unknown]");
}

const char *question_label(const struct question *question, const struct labels *labels,
                           enum key key) {
    return label_of(labels, key, question->keys);
}

static bool matches_path(const char *glob, const char *path) {
    return path &&
           (string_equals(glob, path) || scope_globs_match(&(struct words){&glob, 1}, path));
}

static bool matches(const struct filter *filter, const struct labels *labels) {
    const char *glob = filter->glob;
    if (filter->key == KEY_COUNT)
        return matches_path(glob, labels->text[KEY_FILE]) ||
               matches_path(glob, labels->text[KEY_IMAGE]);
    const char *whole = label_of(labels, filter->key, 0);
    switch (filter->key) {
    case KEY_IMAGE:
    case KEY_FILE:
        return matches_path(glob, whole);
    case KEY_LINE:
        return matches_path(glob, whole) ||
               lookup_name_matches(glob, label_of(labels, KEY_LINE, KEY(FILE)));
    case KEY_FIELD:
        return lookup_name_matches(glob, whole) ||
               lookup_name_matches(glob, label_of(labels, KEY_FIELD, KEY(TYPE)));
    case KEY_THREAD:
        return lookup_name_matches(glob, whole) ||
               lookup_name_matches(intern_format("%s:*", glob), whole) ||
               lookup_name_matches(glob, label_of(labels, KEY_COMM, 0));
    default:
        return lookup_name_matches(glob, whole);
    }
}

bool question_keeps(struct question *question, const struct labels *labels) {
    unsigned asked = 0, met = 0;
    bool is_excluded = false;
    vec_each (filter, &question->filters) {
        bool is_match = matches(filter, labels);
        filter->has_matched |= is_match;
        is_excluded |= filter->excludes && is_match;
        asked |= (unsigned)!filter->excludes << filter->key;
        met |= (unsigned)(!filter->excludes && is_match) << filter->key;
    }
    return !is_excluded && asked == met &&
           (!question->keeps || question->keeps(question->context, labels));
}

void question_free(struct question *question) {
    vec_free(&question->filters);
}
