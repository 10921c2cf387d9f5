#include "pipeline/outline/declarations.h"

#include "pipeline/outline/brackets.h"

/* In C++ a static object may be made when its declaration is first reached. */
static enum statement_code code_of_static(const struct tokens *tokens, const struct token *at,
                                          const struct token *end) {
    for (; tokens->is_cxx && at < end && at->kind != T_CONSTEXPR && at->kind != '[';
         at = token_after(at))
        if (at->kind == T_NEW || (at->kind == T_NAME && !at->macro && at[1].kind == '('))
            return CODE_WRITTEN;
    return CODE_NONE;
}

/* As in `(void)unused;`. */
static bool is_discarded_name(const struct token *first, const struct token *end) {
    if (first->kind == '(' && first->span == 2 && first[1].kind == T_TYPE)
        first += 3;
    else if (first->kind == T_CAST && first[2].kind == T_TYPE && first[3].kind == '>')
        first += 4;
    else
        return false;
    if (first->kind == '(' && token_after(first) == end)
        return first->span == 2;
    return first + 1 == end || first->kind == T_SIZEOF;
}

static bool is_empty_macro(const struct tokens *tokens, const struct token *first,
                           const struct token *end) {
    return first->kind == T_NAME &&
           (first->macro == MACRO_EMPTY || token_word(tokens, first)->traits & WORD_IS_FREE) &&
           (first[1].kind == '(' ? token_after(first + 1) : first + 1) == end;
}

enum statement_code declaration_code(const struct tokens *tokens, const struct token *first,
                                     const struct token *end) {
    if (first == end || is_discarded_name(first, end) || is_empty_macro(tokens, first, end))
        return CODE_NONE;
    int words = 0;
    bool is_plain = !tokens->is_cxx, is_builtin = false;
    for (const struct token *at = first, *after; at < end; at = after) {
        after = token_after(at);
        switch (at->kind) {
        case T_NO_CODE:
        case T_CONSTEXPR:
        case T_NAMESPACE:

            return CODE_NONE;
        case T_STATIC:
            return code_of_static(tokens, at, end);
        case T_ATTRIBUTE:
        case T_TYPEOF:
            words += at->kind == T_TYPEOF;
            after = after->kind == '(' ? token_after(after) : after;
            break;
        case T_TYPE:
        case T_ENUM:
        case T_CLASS:
            is_plain = is_builtin = true;
            words++;
            break;
        case T_NAME:
            is_plain |= token_word(tokens, at)->traits & WORD_IS_SCALAR;
            words += at[-1].kind != T_SCOPE || at == first + 1;
            if (after->kind == '<' && !(after = brackets_after_angles(after, end)))
                return CODE_WRITTEN;
            break;
        case '*':
            if (!words)
                return CODE_WRITTEN;
            is_plain = true;
            break;
        case '{':
            if (!is_builtin || (at[-1].kind != T_CLASS && at[-1].kind != T_ENUM &&
                                first->kind != T_CLASS && first->kind != T_ENUM))
                return CODE_WRITTEN;
            break;
        case '(': /* a pointer to a function, or a prototype */
            if (!(is_builtin && (!tokens->is_cxx || at[1].kind == '*' || at[-1].kind == ')')) &&
                (words < 2 || tokens->is_cxx))
                return CODE_WRITTEN;
            break;
        case '[':
        case ',':
        case ':':
            if (words < 2 && !is_builtin)
                return CODE_WRITTEN;
            break;
        case T_QUALIFIER:
        case T_SCOPE:
            break;
        default:
            return CODE_WRITTEN;
        }
    }
    return words < 2 && !is_builtin ? CODE_WRITTEN : is_plain ? CODE_NONE : CODE_IMPLIED;
}
