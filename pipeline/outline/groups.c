#include "pipeline/outline/groups.h"

#include "pipeline/outline/group_condition.h"

enum directive_kind { OTHER, DEFINE, UNDEF, IF, ELIF, ELSE, ENDIF };

struct directive {
    const struct token *token;
    enum directive_kind kind;
    uint32_t next; /* the directive that ends its group, or 0 */
    int64_t depth; /* of brackets here, if the first group of each chain is taken */
    bool is_balanced, is_chosen;
    enum doubt doubt;
};

/* A condition of one name: whether it is defined, or whether it is true. */
struct question {
    const struct token *name; /* NULL for any other condition */
    bool is_of_value, is_negated;
};

enum answer { ANSWER_YES = 1 << 0, ANSWER_NO = 1 << 1 };

struct chooser {
    struct tokens *tokens;
    const struct address_set *compiled;
    struct macros macros;
    VEC(struct directive) directives;
    uint8_t (*answers)[2]; /* that compiled groups give, by word and `is_of_value` */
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

/* Lists the directives, and links each that starts a group to the one that ends it. */
static void find_directives(struct chooser *chooser) {
    VEC(uint32_t) open = {0};
    int64_t depth = 0;
    vec_each (token, &chooser->tokens->all) {
        depth +=
            (token->kind == '{' || token->kind == '(') - (token->kind == '}' || token->kind == ')');
        if (token->kind != T_DIRECTIVE)
            continue;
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

static struct question question_of(const struct chooser *chooser, const struct directive *group) {
    struct question question = {0};
    if (group->kind == ELSE)
        return question;
    const struct word *word = token_word(chooser->tokens, group->token + 1);
    const struct token *at = group->token + 2;
    if (!word_is(word, "if") && !word_is(word, "elif"))
        return (struct question){token_is_word(at) ? at : NULL, false,
                                 word_is(word, "ifndef") || word_is(word, "elifndef")};
    question.is_negated = at->kind == '!';
    at += question.is_negated;
    question.is_of_value =
        at->kind != T_NAME || !word_is(token_word(chooser->tokens, at), "defined");
    at += !question.is_of_value;
    bool is_enclosed = at->kind == '(';
    at += is_enclosed;
    if (at->kind == T_NAME && at + 1 + is_enclosed == group->token + group->token->span)
        question.name = at;
    return question;
}

static bool is_compiled(const struct chooser *chooser, const struct directive *group) {
    const struct token *next = next_of(chooser, group)->token;
    uint64_t start = group->token->line + 1, end = next->line + !next->kind;
    return chooser->compiled && start < end && address_set_meets(chooser->compiled, start, end);
}

/* A group with no code of its own often asks what one with code has answered. */
static void gather_answers(struct chooser *chooser) {
    chooser->answers = memory_zeroed(chooser->tokens->words.all.count, sizeof *chooser->answers);
    vec_each (group, &chooser->directives) {
        struct question question =
            group->kind == IF ? question_of(chooser, group) : (struct question){0};
        if (!question.name)
            continue;
        uint8_t *answer = &chooser->answers[question.name->value][question.is_of_value];
        if (is_compiled(chooser, group))
            *answer |= question.is_negated ? ANSWER_NO : ANSWER_YES;
        else if (next_of(chooser, group)->kind != ENDIF &&
                 is_compiled(chooser, next_of(chooser, group)))
            *answer |= question.is_negated ? ANSWER_YES : ANSWER_NO;
    }
}

static struct guess guess_at(const struct chooser *chooser, const struct directive *group) {
    if (group->kind == ELSE)
        return (struct guess){1, DOUBT_NONE};
    struct question question = question_of(chooser, group);
    if (!question.name)
        return group_condition(&chooser->macros, group->token + 2);
    struct guess guess = question.is_of_value ? group_condition(&chooser->macros, question.name)
                                              : group_is_defined(&chooser->macros, question.name);
    const struct token *defined = group[1].token + 2;
    uint8_t answer = chooser->answers[question.name->value][question.is_of_value];
    if (group[1].kind == DEFINE && defined->value == question.name->value) {
        bool is_include_guard =
            !guess.value && (defined[1].kind == T_END || group[2].kind != ENDIF);
        guess.doubt = is_include_guard ? DOUBT_NONE : guess.doubt;
    } else if (guess.doubt != DOUBT_NONE && (answer == ANSWER_YES || answer == ANSWER_NO)) {
        guess = (struct guess){answer == ANSWER_YES, DOUBT_NONE};
    }
    return (struct guess){!guess.value == question.is_negated, guess.doubt};
}

/* Several may be, in different units. */
static bool choose_compiled(const struct chooser *chooser, struct directive *first) {
    const struct directive *chosen = NULL;
    for (struct directive *group = first; group->kind != ENDIF; group = next_of(chooser, group))
        if (is_compiled(chooser, group) &&
            (!chosen || (chosen->is_balanced && group->is_balanced))) {
            group->is_chosen = true;
            chosen = group;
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
            to->macro = (uint8_t)macros_kind_of(&chooser->macros, from);
    }
    return to;
}

void groups_choose(struct tokens *tokens, const struct address_set *compiled) {
    struct chooser chooser = {.tokens = tokens, .compiled = compiled, .macros.tokens = tokens};
    find_directives(&chooser);
    gather_answers(&chooser);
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
    free(chooser.answers);
    vec_free(&around);
    vec_free(&chooser.directives);
    vec_free(&chooser.macros.all);
}
