/* The C and C++ texts of a profile: their functions, where each is named, and the machine functions
 * that hold its code. */
#ifndef TRACEMILL_REPORT_SELECT_TEXTS_H
#define TRACEMILL_REPORT_SELECT_TEXTS_H

#include "pipeline/outline/outline.h"
#include "pipeline/outline/tokens.h"
#include "stages/report/model/catalog.h"

/* A text as it is written, with its directives and all groups of #if. */
struct spelling {
    struct file_subject *file;
    struct tokens tokens;
};

/* A function of the machine code. */
struct host {
    const struct image_subject *image;
    const struct function_record *record;
    uint64_t end;
    struct routine *own; /* that it is a copy or a piece of; may be NULL */
    bool has_calls_listed;
};

/* A routine's code in one host. */
struct presence {
    struct host *host;
    size_t copies; /* the host itself, and each inlined one; 0 if only rows tell of it */
};

/* A function of the source, with those that share its lines. */
struct routine {
    struct known_text *text;
    uint32_t function; /* in the outline */
    uint64_t first_line, last_line;
    VEC(struct presence) presences;
};

struct known_text {
    struct spelling spelling;
    struct address_set compiled; /* the lines that the debug information names */
    struct outline outline;
    VEC(struct routine) routines; /* by line */
    struct routine rest;          /* has the code of all other lines */
    bool is_header;               /* by its name */
    bool is_included;             /* a header, or named by an #include of another text */
    bool is_seen_elsewhere;       /* included, or inlined in another text as by LTO */
};

struct mention {
    struct known_text *text;
    const struct token *token;
    const char *macro; /* whose definition holds it; or NULL */
};

struct mentions {
    struct mention *items;
    size_t count, capacity;
    bool is_defined; /* as a function or a macro, by one of the texts */
};

struct known_texts {
    struct catalog *catalog;
    struct table by_path, mentions; /* the latter by name */
    struct table hosts;             /* by function record */
};

void spelling_read(struct spelling *spelling, struct file_subject *file);
struct bytes spelling_of(const struct spelling *spelling, const struct token *token);
/* The first token that starts there or later. */
const struct token *spelling_token_at(const struct spelling *spelling, struct position position);

static inline struct position token_position(const struct token *token) {
    return (struct position){token->line, token->column};
}

void known_texts_read(struct known_texts *texts, struct catalog *catalog);
/* NULL unless it is C or C++, and its text is at hand. */
struct known_text *known_text_of(const struct known_texts *texts, const char *path);
/* NULL outside all functions, and for a NULL text. */
struct routine *known_routine_at(struct known_text *text, uint64_t line);
struct mentions known_mentions(const struct known_texts *texts, const char *name);
void known_texts_free(struct known_texts *texts);

static inline const struct outline_function *routine_outline(const struct routine *routine) {
    return &routine->text->outline.functions.items[routine->function];
}

static inline const char *routine_path(const struct routine *routine) {
    return routine->text->spelling.file->is.name;
}

/* A host's rows and inlined copies. */
struct row_slice host_rows(const struct host *host);
struct inlined_slice host_copies(const struct host *host);

#endif
