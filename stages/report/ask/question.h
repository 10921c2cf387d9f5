/* What `query` and `annotate` ask of a profile: the keys to group by, and which rows to keep. */
#ifndef TRACEMILL_REPORT_ASK_QUESTION_H
#define TRACEMILL_REPORT_ASK_QUESTION_H

#include "pipeline/cli/options.h"

enum key {
    KEY_IMAGE,
    KEY_FILE,
    KEY_FUNCTION,
    KEY_LINE,
    KEY_INSTRUCTION,
    KEY_RUN,
    KEY_THREAD,
    KEY_COMM,
    KEY_PID,
    KEY_CALLER,
    KEY_CALLEE,
    KEY_VARIABLE,
    KEY_TYPE,
    KEY_FIELD,
    KEY_COUNT
};

#define KEY(name) (1U << KEY_##name)
enum {
    PLACE_KEYS = KEY(IMAGE) | KEY(FILE) | KEY(FUNCTION) | KEY(LINE) | KEY(INSTRUCTION),
    THREAD_KEYS = KEY(THREAD) | KEY(COMM) | KEY(PID),
    CALL_KEYS = KEY(CALLER) | KEY(CALLEE),
    TYPE_KEYS = KEY(TYPE) | KEY(FIELD),
};

extern const char *const key_names[KEY_COUNT];

/* What one fact belongs to. The strings are interned, or NULL where it has no such thing. */
struct labels {
    const char *text[KEY_COUNT]; /* but for the line and the instruction */
    uint64_t line, address;
};

struct filter {
    enum key key; /* KEY_COUNT for the path of the source or of the image */
    const char *glob;
    bool excludes, has_matched;
};

struct question {
    enum key by[KEY_COUNT];
    size_t key_count;
    unsigned keys, needed; /* a bit for each; `needed` has those of the filters too */
    VEC(struct filter) filters;
    bool filters_paths; /* by --include or --exclude */
    bool names_builds;  /* an image goes by its identity, not by its path */
    const char *event;
    /* A filter that no glob can express; may be NULL. */
    bool (*keeps)(void *context, const struct labels *labels);
    void *context;
};

/* Free the question even if this fails. */
bool question_read(struct question *question, const struct options *options, struct error *error);
void question_add_key(struct question *question, enum key key);
void question_add_filter(struct question *question, struct filter filter);
/* KEY_COUNT if there is none of that name. */
enum key key_find(const char *name);

/* Filters on one key are alternatives; those on different keys must all hold. */
bool question_keeps(struct question *question, const struct labels *labels);
/* Interned. A line or a field names its file or type, unless that is a key of its own. */
const char *question_label(const struct question *question, const struct labels *labels,
                           enum key key);
void question_free(struct question *question);

#endif
