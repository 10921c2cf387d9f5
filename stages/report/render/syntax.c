#include "stages/report/render/syntax.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"

enum { MOST_NESTING = 32, MOST_WIDTH = 100000 };

struct parser {
    struct templates *templates;
    struct steps *steps;
    struct error *error;
    unsigned nesting;
    bool is_inside_line; /* the latest tag shares its line */
};

struct source {
    const char *path, *text;
    const char *next, *tag; /* `tag` is the latest one, for messages */
};

static void find_source(const struct templates *templates, const char *name,
                        struct source *source) {
    vec_each (folder, &templates->folders) {
        const char *path = intern_format("%s/%s", *folder, name);
        struct bytes content;
        if (!file_map(path, &content))
            continue;
        const char *text = content.size ? intern_bytes(content) : "";
        file_unmap(content);
        *source = (struct source){path, text, text, text};
        return;
    }
}

/* Pages share most of their parts, and most topics leave a slot empty, so each is sought once. */
static bool load(struct templates *templates, const char *name, struct source *source) {
    struct table_entry *entry = table_at(&templates->sources, table_key(intern(name)), 0);
    if (!entry->pointer) {
        entry->pointer = memory_zeroed(1, sizeof *source);
        find_source(templates, name, entry->pointer);
    }
    *source = *(struct source *)entry->pointer;
    return source->text;
}

static bool mistake(const struct parser *parser, const struct source *source, const char *cause) {
    size_t line = 1;
    for (const char *at = source->text; at < source->tag; at++)
        line += *at == '\n';
    return fail(parser->error, "%s:%zu: %s; correct the template", source->path, line, cause);
}

static void add_text(struct parser *parser, const char *start, const char *end) {
    if (start < end)
        vec_push(parser->steps, (struct step){STEP_TEXT, start, (size_t)(end - start)});
}

static const char *slice(const char *start, size_t size) {
    return intern_bytes((struct bytes){(const uint8_t *)start, size});
}

static bool parse_filter(struct step *step, const char *word) {
    static const char *const names[] = {
        [FILTER_GROUPED] = "grouped",
        [FILTER_PERCENT] = "percent",
        [FILTER_HUNDREDTHS] = "hundredths",
        [FILTER_BASENAME] = "basename",
        [FILTER_PLURAL] = "s",
    };
    for (size_t filter = FILTER_GROUPED; filter < COUNT_OF(names); filter++) {
        if (string_equals(word, names[filter])) {
            step->filter = (enum filter)filter;
            return true;
        }
    }
    char *end;
    step->number = strtol(word, &end, 10);
    return end != word && !*end && step->number > -MOST_WIDTH && step->number < MOST_WIDTH;
}

/* Reads NAME|FILTER|... into a new step. */
static bool add_step(struct parser *parser, const struct source *source, enum step_kind kind,
                     const char *words) {
    size_t size = strcspn(words, "|");
    struct step step = {kind, slice(words, size), .from_root = *words == '$'};
    for (const char *at = step.text + step.from_root; *at; at += *at == '.') {
        size_t length = strcspn(at, ".");
        if (step.key_count == MOST_KEYS)
            return mistake(parser, source, "the name has too many dots");
        if (length)
            step.keys[step.key_count++] = slice(at, length);
        at += length;
    }
    for (words += size; *words; words += size) {
        size = strcspn(++words, "|");
        if (!parse_filter(&step, slice(words, size)))
            return mistake(parser, source,
                           intern_format("unknown filter '%s'", slice(words, size)));
    }
    vec_push(parser->steps, step);
    return true;
}

static bool parse_until(struct parser *parser, struct source *source, const char *section);

/* A file of one line is a piece of a line, unless its tag stands alone. */
static void drop_line_end(struct source *source) {
    const char *end = strchr(source->text, '\n');
    if (end && !end[1])
        source->text = source->next = source->tag =
            slice(source->text, (size_t)(end - source->text));
}

static bool parse_file(struct parser *parser, const char *name, bool is_optional) {
    struct source source;
    if (!load(parser->templates, name, &source))
        return is_optional ||
               fail(parser->error,
                    "%s/%s: the template is missing; build or install Tracemill again",
                    *vec_last(&parser->templates->folders), name);
    if (parser->is_inside_line)
        drop_line_end(&source);
    if (!string_ends_with(name, ".css") && !string_ends_with(name, ".js"))
        return parse_until(parser, &source, NULL);
    add_text(parser, source.text, strchr(source.text, '\0'));
    return true;
}

static bool parse_section(struct parser *parser, struct source *source, enum step_kind kind,
                          const char *words) {
    size_t index = parser->steps->count;
    if (!add_step(parser, source, kind, words) ||
        !parse_until(parser, source, vec_last(parser->steps)->text))
        return false;
    parser->steps->items[index].end = parser->steps->count;
    return true;
}

static bool parse_slot(struct parser *parser, const char *name) {
    bool is_inside_line = parser->is_inside_line;
    vec_each (topic, &parser->templates->topics) {
        parser->is_inside_line = is_inside_line;
        if (!parse_file(parser, intern_format("%s/%s", *topic, name), true))
            return false;
    }
    return true;
}

static bool parse_tag(struct parser *parser, struct source *source, const char *tag) {
    switch (*tag) {
    case '!':
        return true;
    case '#':
        return parse_section(parser, source, STEP_EACH, tag + 1);
    case '?':
        return parse_section(parser, source, STEP_IF, tag + 1);
    case '^':
        return parse_section(parser, source, STEP_UNLESS, tag + 1);
    case '>':
        return parse_file(parser, tag + 1, false);
    case '*':
        return parse_slot(parser, tag + 1);
    case '&':
        return add_step(parser, source, STEP_MARKUP, tag + 1);
    default:
        return add_step(parser, source, STEP_VALUE, tag);
    }
}

/* Adds the text before a tag and steps over it. A tag that prints no value takes its line with it
 * if it stands alone there. */
static void pass_tag(struct parser *parser, struct source *source, const char *open,
                     const char *after) {
    const char *indent = open;
    while (indent > source->next && indent[-1] == ' ')
        indent--;
    bool is_alone = strchr("!#?^/>*", open[2]) && (indent == source->text || indent[-1] == '\n') &&
                    *after == '\n';
    add_text(parser, source->next, is_alone ? indent : open);
    source->next = after + is_alone;
    parser->is_inside_line = !is_alone;
}

static bool parse_tags(struct parser *parser, struct source *source, const char *section) {
    for (const char *open; (open = strstr(source->next, "{{"));) {
        source->tag = open;
        const char *close = strstr(open, "}}");
        if (!close)
            return mistake(parser, source, "the tag is not closed");
        pass_tag(parser, source, open, close + 2);
        const char *tag = slice(open + 2, (size_t)(close - open - 2));
        if (*tag == '/')
            return (section && string_equals(tag + 1, section)) ||
                   mistake(parser, source, intern_format("'%s' is not the open section", tag + 1));
        if (!parse_tag(parser, source, tag))
            return false;
    }
    add_text(parser, source->next, strchr(source->next, '\0'));
    return !section ||
           mistake(parser, source, intern_format("section '%s' is not closed", section));
}

/* Parses to the end of `section`, or of the file if that is NULL. */
static bool parse_until(struct parser *parser, struct source *source, const char *section) {
    if (parser->nesting == MOST_NESTING)
        return mistake(parser, source, "sections and partials nest too deeply");
    parser->nesting++;
    bool ok = parse_tags(parser, source, section);
    parser->nesting--;
    return ok;
}

bool syntax_parse(struct templates *templates, const char *name, struct steps *steps,
                  struct error *error) {
    return parse_file(&(struct parser){templates, steps, error}, name, false);
}
