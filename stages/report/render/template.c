#include "stages/report/render/template.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/wording.h"
#include "stages/report/render/namesakes.h"
#include "stages/report/render/short_name.h"
#include "stages/report/render/syntax.h"
#include "stages/report/render/view.h"

#include <ctype.h>

#define MARKUP_SIGNS "&<>\"'"
#define MARKDOWN_SIGNS "\\`*_[]|~$@"

/* In bytes of output. In a longer item, the loops inside it count instead. */
enum { SHORTEST_LIST = 20000, LONGEST_ITEM = 100000 };

typedef void escaper(struct text *out, const char *string);

struct found {
    const cJSON *node;
    bool is_known;
};

struct rendering {
    const struct step *steps;
    const cJSON *const *roots;
    escaper *escape;
    struct text *out;
    struct list_items *items;
    const struct table *namesakes;
    struct text value;
    struct found *found; /* for each step that starts at the roots */
};

/* The item of a # section, and those of the sections around it. */
struct scope {
    const cJSON *item; /* NULL outside all sections */
    struct scope *outer;
    const cJSON *cell; /* what @ gives here; valid if `has_cell` */
    bool has_cell;
};

static void add_entity(struct text *out, char character) {
    text_add(out, "&#");
    text_add_decimal(out, (uint8_t)character);
    text_add_char(out, ';');
}

void markup_add_text(struct text *out, const char *string) {
    for (;;) {
        size_t size = strcspn(string, MARKUP_SIGNS);
        text_add_bytes(out, string, size);
        if (!string[size])
            return;
        add_entity(out, string[size]);
        string += size + 1;
    }
}

/* Markdown may hold HTML, so it needs the escapes of both. */
static void markdown_add_text(struct text *out, const char *string) {
    for (; *string; string++) {
        if (strchr(MARKDOWN_SIGNS, *string))
            text_add_char(out, '\\');
        if (strchr(MARKUP_SIGNS, *string))
            add_entity(out, *string);
        else
            text_add_char(out, *string);
    }
}

/* Gnuplot runs commands from inside strings, so only numbers and plain words get through. */
static void script_add_word(struct text *out, const char *string) {
    for (; *string; string++)
        text_add_bytes(out, isalnum((uint8_t)*string) || strchr(" .,+-~", *string) ? string : "_",
                       1);
}

/* Follows a dotted path in place, since this runs for each cell of a table. */
static const cJSON *follow_path(const cJSON *node, const char *path) {
    while (node && *path) {
        size_t size = (size_t)(strchrnul(path, '.') - path);
        for (node = node->child; node; node = node->next)
            if (node->string && *node->string == *path && strncmp(node->string, path, size) == 0 &&
                !node->string[size])
                break;
        path += size + (path[size] == '.');
    }
    return node;
}

/* A column is the innermost item that has a "key", and its row is the item around it. */
static const cJSON *cell_of(const struct rendering *rendering, struct scope *scope) {
    if (scope->has_cell || !scope->item)
        return scope->cell;
    scope->has_cell = true;
    const cJSON *key = view_member(scope->item, "key");
    if (!cJSON_IsString(key))
        scope->cell = cell_of(rendering, scope->outer);
    else if (scope->outer->item)
        scope->cell = follow_path(scope->outer->item, key->valuestring);
    else
        for (const cJSON *const *root = rendering->roots; *root && !scope->cell; root++)
            scope->cell = follow_path(*root, key->valuestring);
    return scope->cell;
}

static const cJSON *look_up_in_roots(const struct rendering *rendering, const struct step *step) {
    struct found *found = &rendering->found[step - rendering->steps];
    if (found->is_known)
        return found->node;
    const cJSON *node = NULL;
    for (const cJSON *const *root = rendering->roots; *root && !node; root++)
        node = view_member(*root, step->keys[0]);
    for (size_t key = 1; key < step->key_count; key++)
        node = view_member(node, step->keys[key]);
    *found = (struct found){node, true};
    return node;
}

static const cJSON *look_up(const struct rendering *rendering, const struct step *step,
                            struct scope *scope) {
    const cJSON *node = scope->item;
    if (step->origin == ORIGIN_CELL) {
        node = cell_of(rendering, scope);
    } else if (step->key_count && (step->origin == ORIGIN_ROOT || !node)) {
        return look_up_in_roots(rendering, step);
    }
    for (size_t key = 0; key < step->key_count; key++)
        node = view_member(node, step->keys[key]);
    return node;
}

static bool is_true(const cJSON *node) {
    switch (node ? node->type & 0xff : cJSON_NULL) {
    case cJSON_String:
        return *node->valuestring;
    case cJSON_Raw:
    case cJSON_Number:
        return node->valuedouble != 0;
    case cJSON_Array:
    case cJSON_Object:
        return node->child;
    default:
        return cJSON_IsTrue(node);
    }
}

/* Of a share or a ratio; negative if there is none. */
static double fraction_of(const cJSON *node) {
    if (!cJSON_IsObject(node))
        return node ? node->valuedouble : -1;
    const cJSON *hit = view_member(node, "hit"), *total = view_member(node, "total");
    return hit && is_true(total) ? hit->valuedouble / total->valuedouble : -1;
}

static void add_grouped(struct text *out, const char *digits) {
    size_t count = strspn(digits, "0123456789");
    for (size_t i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            text_add_char(out, ',');
        text_add_char(out, digits[i]);
    }
    text_add(out, digits + count);
}

static const char *filtered(struct rendering *rendering, enum filter filter, const cJSON *node) {
    struct text *value = &rendering->value;
    const char *string = node && node->valuestring ? node->valuestring : "";
    value->size = 0;
    switch (filter) {
    case FILTER_NONE:
        return string;
    case FILTER_BASENAME:
        return namesakes_label(rendering->namesakes, string);
    case FILTER_SHORT:
    case FILTER_NAME:
        return short_name(string, value);
    case FILTER_PROSE:
        return short_prose(string, value);
    case FILTER_PLURAL:
        return string_equals(string, "1") ? "" : "s";
    case FILTER_GROUPED:
        add_grouped(value, string);
        break;
    case FILTER_PERCENT:
        return fraction_of(node) < 0 ? "n/a" : wording_percent(fraction_of(node));
    case FILTER_HUNDREDTHS:
        text_format(value, "%.4g", fraction_of(node) * 100);
        break;
    }
    return text_string(value);
}

static void pad(struct text *out, const char *string, long width) {
    for (; width > 0 && *string; string++)
        width -= (*string & 0xc0) != 0x80;
    for (; width > 0; width--)
        text_add_char(out, ' ');
}

/* The length of the `quoted command` or the --option that starts at `at`, or 0. */
static size_t code_length(const char *start, const char *at) {
    const char *close = *at == '`' ? strchr(at + 1, '`') : NULL;
    if (close)
        return (size_t)(close + 1 - at);
    bool is_option =
        (at == start || at[-1] == ' ') && at[0] == '-' && at[1] == '-' && islower((uint8_t)at[2]);
    return is_option ? strspn(at, "-abcdefghijklmnopqrstuvwxyz") : 0;
}

static void add_prose(struct rendering *rendering, const char *string) {
    for (const char *at = string; *at;) {
        size_t size = code_length(string, at), quotes = size && *at == '`';
        if (!size) {
            rendering->escape(rendering->out, (char[]){*at++, '\0'});
            continue;
        }
        text_add(rendering->out, "<code>");
        rendering->escape(rendering->out, intern_bytes((struct bytes){(const uint8_t *)at + quotes,
                                                                      size - 2 * quotes}));
        text_add(rendering->out, "</code>");
        at += size;
    }
}

static void add_value(struct rendering *rendering, const struct step *step, const cJSON *node) {
    const char *string = filtered(rendering, step->filter, node);
    bool has_title = (step->filter == FILTER_NAME || step->filter == FILTER_PROSE) && node &&
                     node->valuestring && string != node->valuestring &&
                     rendering->escape == markup_add_text;
    pad(rendering->out, string, step->number);
    if (has_title) {
        text_add(rendering->out, "<abbr title=\"");
        markup_add_text(rendering->out, node->valuestring);
        text_add(rendering->out, "\">");
    }
    if (step->filter == FILTER_PROSE &&
        (rendering->escape == markup_add_text || rendering->escape == markdown_add_text))
        add_prose(rendering, string);
    else
        rendering->escape(rendering->out, string);
    if (has_title)
        text_add(rendering->out, "</abbr>");
    pad(rendering->out, string, -step->number);
}

static void run(struct rendering *rendering, size_t first, size_t end, struct scope *scope);

static void run_each(struct rendering *rendering, size_t index, const cJSON *node,
                     struct scope *outer) {
    const struct step *step = &rendering->steps[index];
    struct list_items *items = rendering->items;
    size_t list_start = rendering->out->size, before_list = items->count;
    if (!cJSON_IsArray(node)) {
        run(rendering, index + 1, step->end, &(struct scope){node, outer});
        if (step->number && items->count > before_list) { /* {{#object|1}} is never split */
            items->count = before_list;
            vec_push(items, (struct list_item){list_start, rendering->out->size});
        }
        return;
    }
    long done = 0;
    for (const cJSON *item = node->child; item && (!step->number || done++ < step->number);
         item = item->next) {
        size_t start = rendering->out->size, before = items->count;
        run(rendering, index + 1, step->end, &(struct scope){item, outer});
        if (rendering->out->size - start <= LONGEST_ITEM || items->count == before) {
            items->count = before;
            vec_push(items, (struct list_item){start, rendering->out->size});
        }
    }
    if (rendering->out->size - list_start < SHORTEST_LIST)
        items->count = before_list;
}

static void run(struct rendering *rendering, size_t first, size_t end, struct scope *scope) {
    for (size_t index = first; index < end;) {
        const struct step *step = &rendering->steps[index];
        const cJSON *node = step->kind == STEP_TEXT ? NULL : look_up(rendering, step, scope);
        size_t next = index + 1;
        switch (step->kind) {
        case STEP_TEXT:
            text_add_bytes(rendering->out, step->text, step->size);
            break;
        case STEP_VALUE:
            add_value(rendering, step, node);
            break;
        case STEP_MARKUP:
            text_add(rendering->out, filtered(rendering, FILTER_NONE, node));
            break;
        case STEP_EACH:
            if (is_true(node))
                run_each(rendering, index, node, scope);
            next = step->end;
            break;
        case STEP_IF:
        case STEP_UNLESS:
            if (is_true(node) != (step->kind == STEP_IF))
                next = step->end;
            break;
        }
        index = next;
    }
}

static const struct steps *steps_of(struct templates *templates, const char *name,
                                    struct error *error) {
    struct table_entry *entry = table_at(&templates->parsed, table_key(intern(name)), 0);
    if (entry->pointer)
        return entry->pointer;
    struct steps steps = {0};
    if (syntax_parse(templates, name, &steps, error))
        entry->pointer = memory_copy(&steps, sizeof steps);
    else
        vec_free(&steps);
    return entry->pointer;
}

bool template_render(struct templates *templates, const char *name, const cJSON *const *roots,
                     struct text *out, struct error *error) {
    struct list_items items = {0};
    bool ok = template_render_lists(templates, name, roots, out, &items, error);
    vec_free(&items);
    return ok;
}

bool template_render_lists(struct templates *templates, const char *name, const cJSON *const *roots,
                           struct text *out, struct list_items *items, struct error *error) {
    const struct steps *steps = steps_of(templates, name, error);
    if (!steps)
        return false;
    escaper *escape = string_ends_with(name, ".gp")    ? script_add_word
                      : string_ends_with(name, ".txt") ? text_add
                      : string_ends_with(name, ".md")  ? markdown_add_text
                                                       : markup_add_text;
    struct rendering rendering = {steps->items,
                                  roots,
                                  escape,
                                  out,
                                  items,
                                  &templates->namesakes,
                                  .found = memory_zeroed(steps->count, sizeof(struct found))};
    run(&rendering, 0, steps->count, &(struct scope){0});
    text_free(&rendering.value);
    free(rendering.found);
    return true;
}

void templates_free(struct templates *templates) {
    for (struct table_entry *entry = NULL; (entry = table_next(&templates->parsed, entry));)
        if (entry->pointer)
            vec_free((struct steps *)entry->pointer);
    table_free_pointers(&templates->parsed);
    table_free_pointers(&templates->sources);
    table_free_pointers(&templates->blocks);
    table_free(&templates->namesakes);
    vec_free(&templates->folders);
    vec_free(&templates->topics);
}
