#include "stages/report/select/edits.h"

/* Walks the tokens of the two sides in step. */
struct walk {
    struct known_text *text;
    struct spelling after;
    const struct token *old, *new;
    struct effects effects;
};

static struct text apply(struct file_subject *file, const struct changed_file *change) {
    struct text after = {0};
    const struct diff_line *added = change->lines.items;
    const struct diff_edit *edit = change->edits.items, *end = edit + change->edits.count;
    for (uint64_t line = 1; line <= catalog_line_count(file) + 1;) {
        if (edit < end && edit->line == line) {
            if (after.size && after.data[after.size - 1] != '\n')
                text_add_char(&after, '\n');
            for (uint64_t i = 0; i < edit->added; i++, added++) {
                text_add_bytes(&after, added->text.data, added->text.size);
                text_add_char(&after, '\n');
            }
            line += edit++->removed;
        } else {
            struct bytes kept = catalog_line_text(file, line++);
            text_add_bytes(&after, kept.data, kept.size);
        }
    }
    return after;
}

static const struct token *end_of(const struct spelling *spelling) {
    return vec_last(&spelling->tokens.all) + 1 - TOKEN_MARGIN;
}

/* A space matters in `> >`, and before the parameters of a macro. */
static bool are_equal(const struct walk *walk, const struct token *old, const struct token *new) {
    bool space_matters = (old->kind == '>' && old[-1].kind == '>') ||
                         (old->kind == '(' && old[-3].kind == T_DIRECTIVE);
    return old->kind == new->kind && !(space_matters && old->marks != new->marks) &&
           !record_compare_bytes(spelling_of(&walk->text->spelling, old),
                                 spelling_of(&walk->after, new));
}

/* Over the lines that the patch leaves. False if they now read otherwise, as in a new comment. */
static bool pass_unchanged(struct walk *walk, uint64_t old_line, uint64_t new_line) {
    for (;; walk->old++, walk->new ++) {
        bool has_old = walk->old < end_of(&walk->text->spelling) && walk->old->line < old_line,
             has_new = walk->new < end_of(&walk->after) && walk->new->line < new_line;
        if (!has_old || !has_new)
            return has_old == has_new;
        if (!are_equal(walk, walk->old, walk->new))
            return false;
    }
}

enum audience edits_audience_of_file(const struct known_text *text) {
    const struct tokens *tokens = &text->spelling.tokens;
    if (text->is_included)
        return AUDIENCE_ALL;
    return file_scope_is_shared(tokens, (struct token_range){tokens->all.items, tokens->all.items})
               ? AUDIENCE_IMAGES
               : AUDIENCE_UNIT;
}

static void add_file_effect(struct walk *walk, uint64_t line, struct token_range new) {
    enum audience audience = edits_audience_of_file(walk->text);
    if (audience == AUDIENCE_UNIT && file_scope_is_shared(&walk->after.tokens, new))
        audience = AUDIENCE_IMAGES;
    vec_push(&walk->effects, (struct effect){audience, line});
}

/* A directive reaches to the end of the file. */
static bool touches_directive(struct token_range range) {
    for (const struct token *at = range.first; at < range.end; at++)
        if (at->kind == T_DIRECTIVE || at->kind == T_END)
            return true;
    const struct token *before = range.first - 1;
    while (before->kind != T_DIRECTIVE && before->kind != T_END)
        before--;
    return before->kind == T_DIRECTIVE;
}

static void add_effect(struct walk *walk, struct token_range old, struct token_range new) {
    bool is_insertion = old.first == old.end;
    struct token_range whole = new;
    while (old.first < old.end && new.first < new.end && are_equal(walk, old.first, new.first))
        old.first++, new.first++;
    while (old.first < old.end && new.first < new.end && are_equal(walk, old.end - 1, new.end - 1))
        old.end--, new.end--;
    if (old.first == old.end && new.first == new.end)
        return;
    struct site site = {0};
    bool is_plain = !touches_directive(old) && !touches_directive(new);
    if (is_plain)
        site = site_of_edit(walk->text, old, new);
    uint8_t before = old.first[-1].kind;
    if (site.routine)
        vec_push(&walk->effects, (struct effect){AUDIENCE_SITE, old.first->line, site});
    else if (!is_plain || !is_insertion || (before != '}' && before != ';' && before != T_END) ||
             walk->text->is_header ||
             !file_scope_adds_helpers(&walk->after.tokens, whole, &walk->text->spelling.tokens))
        add_file_effect(walk, old.first->line, new);
}

/* Edits that open and close a brace between them count as one. */
static bool pass_edits(struct walk *walk, const struct changed_file *change) {
    struct token_range old = {0}, new = {0};
    uint64_t shift = 0;
    bool is_open = false;
    vec_each (edit, &change->edits) {
        if (!pass_unchanged(walk, edit->line, edit->line + shift))
            return false;
        shift += edit->added - edit->removed;
        if (!is_open) {
            old.first = walk->old;
            new.first = walk->new;
        }
        while (walk->old < end_of(&walk->text->spelling) &&
               walk->old->line < edit->line + edit->removed)
            walk->old++;
        while (walk->new < end_of(&walk->after) &&
               walk->new->line < edit->line + edit->removed + shift)
            walk->new ++;
        old.end = walk->old;
        new.end = walk->new;
        is_open = braces_of(old).net != braces_of(new).net;
        if (!is_open)
            add_effect(walk, old, new);
    }
    return !is_open && pass_unchanged(walk, UINT64_MAX, UINT64_MAX);
}

struct effects edits_find(struct known_text *text, const struct changed_file *change) {
    struct text patched = apply(text->spelling.file, change);
    struct file_subject after = {.text = text_bytes(&patched)};
    struct walk walk = {text, .old = text->spelling.tokens.all.items + TOKEN_MARGIN};
    spelling_read(&walk.after, &after);
    struct token_range all = {walk.after.tokens.all.items + TOKEN_MARGIN, end_of(&walk.after)};
    walk.new = all.first;
    if (!pass_edits(&walk, change))
        add_file_effect(&walk, change->edits.count ? change->edits.items->line : 1, all);
    tokens_free(&walk.after.tokens);
    vec_free(&after.line_starts);
    text_free(&patched);
    return walk.effects;
}
