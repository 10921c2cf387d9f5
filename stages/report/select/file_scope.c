#include "stages/report/select/file_scope.h"

struct declaration {
    struct token_range head;  /* up to its semicolon, or a function's brace */
    const struct token *name; /* the last one before a parenthesis; may be NULL */
    bool is_function, is_static, has_attribute, has_value, is_whole;
};

static const struct token *after_directives(const struct token *at, const struct token *end) {
    while (at < end && at->kind == T_DIRECTIVE)
        at = token_after(at);
    return at;
}

/* Takes the first declaration off `rest`. */
static struct declaration take_declaration(struct token_range *rest) {
    struct declaration found = {{rest->first}};
    const struct token *at = rest->first, *before = at;
    for (int64_t depth = 0; at < rest->end && !found.is_whole;
         before = at, at = after_directives(at + 1, rest->end)) {
        if (!depth && !found.is_function) {
            found.head.end = at;
            found.is_static |= at->kind == T_STATIC && at->size == strlen("static");
            found.has_attribute |= at->kind == T_ATTRIBUTE || at->kind == T_ASM;
            found.has_value |= at->kind == '=';
            found.name = at->kind == '(' && before->kind == T_NAME ? before : found.name;
            found.is_function = at->kind == '{' && before->kind == ')' && !found.has_value;
        }
        depth += (at->kind == '{' || at->kind == '(') - (at->kind == '}' || at->kind == ')');
        found.is_whole = !depth && at->kind == (found.is_function ? '}' : ';');
    }
    rest->first = at;
    return found;
}

/* `int f(int);`, but neither `int (*f)(int);`, `MACRO(f);` nor `Thing thing(1);`. */
static bool is_prototype(const struct tokens *tokens, struct declaration declaration) {
    const struct token *name = declaration.name;
    return name && name > declaration.head.first && declaration.head.end[-1].kind == ')' &&
           !(token_word(tokens, name)->traits & WORD_LOOKS_LIKE_MACRO) && token_is_word(name + 2);
}

static bool is_private(const struct tokens *tokens, struct declaration declaration) {
    const struct token *first = declaration.head.first, *end = declaration.head.end;
    if (!declaration.is_whole || declaration.has_attribute)
        return false;
    if (declaration.is_static || first == end)
        return true;
    bool is_type = (first->kind == T_CLASS || first->kind == T_ENUM) &&
                   (end[-1].kind == '}' || end == first + 2);
    return !declaration.has_value &&
           (first->kind == T_NO_CODE || is_type || is_prototype(tokens, declaration));
}

bool file_scope_is_shared(const struct tokens *tokens, struct token_range changed) {
    struct token_range rest = {tokens->all.items + TOKEN_MARGIN,
                               vec_last(&tokens->all) + 1 - TOKEN_MARGIN};
    for (rest.first = after_directives(rest.first, rest.end); rest.first < rest.end;) {
        struct declaration each = take_declaration(&rest);
        bool is_changed = changed.first <= each.head.end && changed.end > each.head.first;
        if (each.is_function && each.is_whole
                ? is_changed && (!each.is_static || each.has_attribute)
                : !is_private(tokens, each))
            return true;
    }
    return false;
}

static bool has_word(const struct tokens *tokens, const struct word *sought) {
    vec_each (word, &tokens->words.all)
        if (word->hash == sought->hash)
            return true;
    return false;
}

bool file_scope_adds_helpers(const struct tokens *tokens, struct token_range added,
                             const struct tokens *old) {
    for (const struct token *at = added.first; at < added.end; at++)
        if (at->kind == T_DIRECTIVE)
            return false;
    while (added.first < added.end) {
        struct declaration each = take_declaration(&added);
        if (!each.is_function || !each.is_whole || each.head.first->kind != T_STATIC ||
            each.has_attribute || !each.name || has_word(old, token_word(tokens, each.name)))
            return false;
    }
    return true;
}
