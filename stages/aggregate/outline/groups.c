#include "stages/aggregate/outline/groups.h"

#include "stages/aggregate/outline/group_condition.h"

enum directive_kind { OTHER, DEFINE, UNDEF, IF, ELIF, ELSE, ENDIF };

struct directive {
    const struct token *token;
    enum directive_kind kind;
    uint32_t next; /* the directive that ends its group, or 0 */
    int64_t depth; /* of brackets here, if the first group of each chain is taken */
    bool is_balanced, is_chosen;
    enum doubt doubt;
};

struct chooser {
    struct tokens *tokens;
    const struct address_set *compiled;
    struct macros macros;
    VEC(struct directive) directives;
};

static enum directive_kind kind_of(const struct tokens *tokens, const struct token *name) {
    static const struct {
        const char *name;
        enum directive_kind kind;
    } kinds[] = {{"define", DEFINE}, {"undef", UNDEF}, {"if", IF},        {"ifdef", IF},
                 {"ifndef", IF},     {"elif", ELIF},   {"elifdef", ELIF}, {"elifndef", ELIF},
                 {"else", ELSE},     {"endif", ENDIF}};
    for (size_t i = 0; token_is_word(name) && i < COUNT_OF(kinds); i++)
        if (word_is(token_word(tokens, name), kinds[i].name))
            return kinds[i].kind >= IF || token_is_word(name + 1) ? kinds[i].kind : OTHER;
    return OTHER;
}

static bool shows_cxx(const struct token *token) {
    switch (token->kind) {
    case T_SCOPE:
        return token[1].kind == T_NAME && token[-1].kind == T_NAME;
    case T_TEMPLATE:
        return token[1].kind == '<';
    case T_ACCESS:
        return token[1].kind == ':';
    case T_NAMESPACE:
        return token[1].kind == '{' || token[1].kind == T_NAME;
    case T_TRY:
        return token[1].kind == '{';
    default:
        return false;
    }
}

/* Lists the directives, and links each that starts a group to the one that ends it. */
static void find_directives(struct chooser *chooser) {
    VEC(uint32_t) open = {0};
    int64_t depth = 0;
    vec_each (token, &chooser->tokens->all) {
        depth +=
            (token->kind == '{' || token->kind == '(') - (token->kind == '}' || token->kind == ')');
        if (token->kind != T_DIRECTIVE) {
            chooser->tokens->is_cxx |= shows_cxx(token);
            continue;
        }
        struct directive directive = {
            .token = token, .kind = kind_of(chooser->tokens, token + 1), .depth = depth};
        uint32_t index = (uint32_t)chooser->directives.count;
        if (directive.kind > IF && !open.count) {
            directive.kind = OTHER;
        } else if (directive.kind > IF) {
            struct directive *before = &chooser->directives.items[open.items[--open.count]];
            before->next = index;
            before->is_balanced = before->depth == depth;
            if (directive.kind != ENDIF)
                directive.depth = depth = before->depth;
        }
        if (directive.kind >= IF && directive.kind != ENDIF)
            vec_push(&open, index);
        vec_push(&chooser->directives, directive);
        token += token->span;
    }
    vec_each (index, &open)
        chooser->directives.items[*index].next = (uint32_t)chooser->directives.count;
    vec_push(&chooser->directives,
             (struct directive){.token = vec_last(&chooser->tokens->all), .kind = ENDIF});
    vec_free(&open);
}

static struct directive *next_of(const struct chooser *chooser, const struct directive *group) {
    return &chooser->directives.items[group->next];
}

static bool is_include_guard(const struct directive *group) {
    const struct token *name = group->token + 2, *defined = group[1].token + 2;
    return group[1].kind == DEFINE && token_is_word(name) && defined->value == name->value &&
           (defined[1].kind == T_END || group[2].kind != ENDIF);
}

static struct guess guess_at(const struct chooser *chooser, const struct directive *group) {
    if (group->kind == ELSE)
        return (struct guess){1, DOUBT_NONE};
    const struct word *word = token_word(chooser->tokens, group->token + 1);
    if (word_is(word, "if") || word_is(word, "elif"))
        return group_condition(&chooser->macros, group->token + 2);
    struct guess guess = group_is_defined(&chooser->macros, group->token + 2);
    if (word_is(word, "ifdef") || word_is(word, "elifdef"))
        return guess;
    return (struct guess){!guess.value,
                          !guess.value && is_include_guard(group) ? DOUBT_NONE : guess.doubt};
}

/* Several may be, in different units. */
static bool choose_compiled(const struct chooser *chooser, struct directive *first) {
    const struct directive *chosen = NULL;
    for (struct directive *group = first; group->kind != ENDIF; group = next_of(chooser, group)) {
        const struct directive *next = next_of(chooser, group);
        uint64_t start = group->token->line + 1, end = next->token->line + !next->token->kind;
        if (chooser->compiled && start < end && address_set_meets(chooser->compiled, start, end) &&
            (!chosen || (chosen->is_balanced && group->is_balanced))) {
            group->is_chosen = true;
            chosen = group;
        }
    }
    return chosen;
}

/* Whether the text makes sense both with the group and without it. */
static bool stands_alone(const struct chooser *chooser, const struct directive *group) {
    uint8_t last = next_of(chooser, group)->token[-1].kind;
    return group->is_balanced && (last == ';' || last == '}' || last == T_END);
}

static void choose(const struct chooser *chooser, struct directive *first, enum doubt around) {
    if (choose_compiled(chooser, first))
        return;
    struct directive *possible = NULL;
    enum doubt doubt = around;
    for (struct directive *group = first; group->kind != ENDIF; group = next_of(chooser, group)) {
        struct guess guess = guess_at(chooser, group);
        doubt = guess.doubt > doubt ? guess.doubt : doubt;
        if (guess.value) {
            group->is_chosen = true;
            group->doubt = doubt;
            return;
        }
        if (!possible && guess.doubt != DOUBT_NONE && stands_alone(chooser, group))
            possible = group;
    }
    if (possible) {
        possible->is_chosen = true;
        possible->doubt = DOUBT_CONTRARY;
    }
}

static struct token *keep(struct chooser *chooser, struct token *to, const struct token *from,
                          const struct token *end, enum doubt doubt) {
    for (; from < end; from++, to++) {
        *to = *from;
        to->marks |= doubt >= DOUBT_PLATFORM ? TOKEN_MAY_BE_ABSENT : 0;
        if (from->kind == T_NAME)
            to->macro = macros_kind_of(&chooser->macros, from);
    }
    return to;
}

void groups_choose(struct tokens *tokens, const struct address_set *compiled) {
    struct chooser chooser = {.tokens = tokens, .compiled = compiled, .macros.tokens = tokens};
    find_directives(&chooser);
    struct token *kept = memory_resize(NULL, tokens->all.count, sizeof *kept), *end = kept;
    const struct token *from = tokens->all.items, *last = vec_last(&tokens->all);
    VEC(enum doubt) around = {0};
    enum doubt doubt = DOUBT_NONE;
    for (struct directive *at = chooser.directives.items; at->token != last; at++) {
        end = keep(&chooser, end, from, at->token, doubt);
        if (at->kind == DEFINE) {
            macros_define(&chooser.macros, at->token + 2, doubt);
        } else if (at->kind == UNDEF) {
            macros_undefine(&chooser.macros, at->token + 2, doubt);
        } else if (at->kind == IF) {
            vec_push(&around, doubt);
            choose(&chooser, at, doubt);
        }
        while (at->kind >= IF && at->kind != ENDIF && !at->is_chosen)
            at = next_of(&chooser, at);
        if (at->token == last) {
            from = last + 1 - TOKEN_MARGIN;
            break;
        }
        if (at->kind >= IF)
            doubt = at->kind == ENDIF && around.count ? around.items[--around.count] : at->doubt;
        from = token_after(at->token);
    }
    end = keep(&chooser, end, from, last + 1, doubt);
    free(tokens->all.items);
    tokens->all.items = kept;
    tokens->all.count = tokens->all.capacity = (size_t)(end - kept);
    vec_free(&around);
    vec_free(&chooser.directives);
    vec_free(&chooser.macros.all);
}
