#include "stages/report/render/syntax.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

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
    size_t first_line;
    const char *next, *tag; /* `tag` is the latest one, for messages */
};

static bool mistake(const struct parser *parser, const struct source *source, const char *cause) {
    size_t line = source->first_line;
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
        [FILTER_GROUPED] = "grouped",       [FILTER_PERCENT] = "percent",
        [FILTER_HUNDREDTHS] = "hundredths", [FILTER_BASENAME] = "basename",
        [FILTER_SHORT] = "short",           [FILTER_NAME] = "name",
        [FILTER_PROSE] = "prose",           [FILTER_PLURAL] = "s",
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
    enum origin origin = *words == '$' ? ORIGIN_ROOT : *words == '@' ? ORIGIN_CELL : ORIGIN_ITEM;
    struct step step = {kind, slice(words, size), .origin = origin};
    for (const char *at = step.text + (origin != ORIGIN_ITEM); *at; at += *at == '.') {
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

/* A template of one line is a piece of a line, unless its tag stands alone. */
static void drop_line_end(struct source *source) {
    const char *end = strchr(source->text, '\n');
    if (end && !end[1])
        source->text = source->next = source->tag =
            slice(source->text, (size_t)(end - source->text));
}

/* `user` is the template whose tag names this one, if any. */
static bool parse_file(struct parser *parser, const struct source *user, const char *name,
                       bool is_optional) {
    struct template_text found;
    if (!templates_find(parser->templates, name, &found, parser->error))
        return false;
    if (!found.text && is_optional)
        return true;
    if (!found.text && user)
        return mistake(parser, user, intern_format("there is no template '%s'", name));
    if (!found.text)
        return fail(parser->error,
                    "%s: the template '%s' is missing; build or install Tracemill again",
                    found.path ? found.path : *vec_last(&parser->templates->folders), name);
    struct source source = {found.path, found.text, found.first_line, found.text, found.text};
    if (parser->is_inside_line)
        drop_line_end(&source);
    if (!template_is_asset(name))
        return parse_until(parser, &source, NULL);
    add_text(parser, source.text, strchr(source.text, '\0'));
    /* The common style sheet and script bring those of the topics with them. */
    if (string_equals(name, "style.css") || string_equals(name, "tables.js"))
        vec_each (topic, &parser->templates->topics)
            if (!parse_file(parser, NULL, intern_format("%s%s", *topic, strchr(name, '.')), true))
                return false;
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
        if (!parse_file(parser, NULL, intern_format("%s/%s", *topic, name), true))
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
        return parse_file(parser, source, tag + 1, false);
    case '*':
        return parse_slot(parser, tag + 1);
    case '=':
        return mistake(parser, source, "a heading belongs at the start of a line in a .tmpl file");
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
    return parse_file(&(struct parser){templates, steps, error}, NULL, name, false);
}
