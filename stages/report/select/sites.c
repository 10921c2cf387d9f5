#include "stages/report/select/sites.h"

struct braces braces_of(struct token_range range) {
    struct braces braces = {0};
    for (const struct token *at = range.first; at < range.end; at++) {
        braces.net += (at->kind == '{') - (at->kind == '}');
        braces.least = braces.net < braces.least ? braces.net : braces.least;
    }
    return braces;
}

static const struct token *first_token(const struct known_text *text,
                                       const struct outline_node *node) {
    return spelling_token_at(&text->spelling, node->start);
}

static bool is_label(const struct token *token) {
    uint8_t before = token[-1].kind;
    return token->kind == T_NAME && token[1].kind == ':' && before != '?' && before != T_CASE;
}

/* A macro may jump to a label, or be one. */
bool site_may_be_entered(const struct known_text *text, const struct outline_node *node) {
    const struct token *first = first_token(text, node);
    return node->flags & NODE_IS_OPEN || is_label(first) ||
           (node->flags & NODE_HAS_MACRO && first->kind == T_NAME);
}

struct site site_of_token(struct known_text *text, const struct token *token) {
    struct site site = {known_routine_at(text, token->line), NO_NODE};
    uint32_t index = outline_node_at(&text->outline, token_position(token));
    const struct outline_node *node = index == NO_NODE ? NULL : &text->outline.nodes.items[index];
    if (site.routine && node && node->function == site.routine->function && node->kind != NODE_EXIT)
        site.node = node->statement;
    return site;
}

/* What a range holds besides expressions. */
struct makeup {
    bool has_statements, has_labels;
};

static struct makeup makeup_of(struct token_range range, struct makeup makeup) {
    for (const struct token *at = range.first; at < range.end; at++) {
        makeup.has_statements |=
            at->kind == ';' || at->kind == '{' || at->kind == '}' || at->kind >= T_IF;
        /* What is static may be seen by a run that never passes it. */
        makeup.has_labels |=
            at->kind == T_CASE || at->kind == T_DEFAULT || at->kind == ':' || at->kind == T_STATIC;
    }
    return makeup;
}

static bool is_in_label(struct token_range edit) {
    const struct token *at = edit.first - 1;
    while (at->kind != ';' && at->kind != '{' && at->kind != ':' && at->kind != T_CASE)
        at--;
    return at->kind == T_CASE || edit.end->kind == ':';
}

/* The statement in which the edit starts, if all that it touches lies behind that. */
static uint32_t leading_statement(struct known_text *text, struct token_range old,
                                  struct token_range new, struct makeup makeup) {
    uint32_t node = site_of_token(text, old.first).node;
    if (node == NO_NODE)
        return NO_NODE;
    const struct token *first = first_token(text, &text->outline.nodes.items[node]);
    if (first->kind == T_STATIC)
        return NO_NODE;
    if (!makeup.has_statements && first < old.first && site_of_token(text, old.end).node == node)
        return node;
    uint8_t before = first[-1].kind;
    bool may_go_on = first->kind == T_WHILE || (first == old.first && new.first->kind == T_ELSE);
    return !may_go_on && (before == ';' || before == '{' || before == '}' || before == ':')
               ? node
               : NO_NODE;
}

/* The first node from `from` on, unless a run can get to `edit` without it. */
static uint32_t node_after(const struct routine *routine, const struct token *from,
                           struct token_range edit) {
    const struct known_text *text = routine->text;
    const struct outline_function *function = routine_outline(routine);
    uint32_t found = NO_NODE;
    for (uint32_t i = function->first_node + 1; i < function->first_node + function->node_count;
         i++) {
        const struct outline_node *node = &text->outline.nodes.items[i];
        const struct token *first = first_token(text, node);
        if (first < from || first >= edit.first)
            continue;
        if (found != NO_NODE && site_may_be_entered(text, node))
            return NO_NODE;
        found = found == NO_NODE ? i : found;
    }
    return found;
}

/* The start of the innermost case or block that holds the edit, after leaving `levels` of them. */
static uint32_t enclosing_block(struct routine *routine, const struct token *body,
                                struct token_range old, int64_t levels) {
    int64_t depth = levels;
    bool has_cases = false;
    for (const struct token *at = old.first - 1; at > body; at--) {
        if (at->kind == T_DIRECTIVE)
            return NO_NODE;
        bool is_case = !depth && (at->kind == T_CASE || at->kind == T_DEFAULT),
             opens = !depth && at->kind == '{';
        depth += (at->kind == '}') - (at->kind == '{' && depth);
        uint32_t node = NO_NODE;
        if (is_case && site_of_token(routine->text, at).node == NO_NODE) {
            const struct token *colon = at;
            while (colon < old.first && colon->kind != ':')
                colon++;
            node = colon < old.first ? node_after(routine, at, old) : NO_NODE;
        } else if (opens && !has_cases) {
            node = site_of_token(routine->text, at).node;
            node = node == NO_NODE ? node_after(routine, at, old) : node;
        }
        if (node != NO_NODE)
            return node;
        has_cases = is_case || (has_cases && !opens);
    }
    return NO_NODE;
}

struct site site_of_edit(struct known_text *text, struct token_range old, struct token_range new) {
    struct routine *routine = known_routine_at(text, old.first->line);
    if (!routine)
        return (struct site){0};
    const struct outline_function *function = routine_outline(routine);
    const struct outline_node *entry = &text->outline.nodes.items[function->first_node];
    const struct token *body = spelling_token_at(&text->spelling, entry->end) - 1,
                       *close = first_token(text, &entry[function->node_count - 1]);
    int64_t least =
        braces_of(old).least < braces_of(new).least ? braces_of(old).least : braces_of(new).least;
    if (body->kind != '{' || old.first <= body || old.end > close ||
        braces_of((struct token_range){body, old.first}).net + least < 1)
        return (struct site){0};
    struct makeup makeup = makeup_of(old, makeup_of(new, (struct makeup){0}));
    if (makeup.has_labels || is_in_label(old))
        return (struct site){routine, NO_NODE};
    uint32_t node = least ? NO_NODE : leading_statement(text, old, new, makeup);
    return (struct site){routine,
                         node != NO_NODE ? node : enclosing_block(routine, body, old, -least)};
}
