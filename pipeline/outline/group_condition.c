#include "pipeline/outline/group_condition.h"

/* Macros may name each other, so the work is limited as well as the depth. */
enum { OPERANDS_MAX = 256 };

struct reader {
    const struct macros *macros;
    const struct token *at;
    int operands;
};

static const struct guess unknown = {0, DOUBT_PLATFORM};

/* What gcc and clang both say when they build for 64-bit Arm Linux. */
static const struct {
    const char *name;
    struct guess is_defined;
} predefined[] = {
    {"__GNUC__", {1, DOUBT_NONE}},    {"__STDC__", {1, DOUBT_NONE}},
    {"__aarch64__", {1, DOUBT_NONE}}, {"__linux__", {1, DOUBT_NONE}},
    {"_WIN32", {0, DOUBT_NONE}},      {"_WIN64", {0, DOUBT_NONE}},
    {"_MSC_VER", {0, DOUBT_NONE}},    {"__APPLE__", {0, DOUBT_NONE}},
    {"__x86_64__", {0, DOUBT_NONE}},  {"__i386__", {0, DOUBT_NONE}},
};

static enum doubt worse(enum doubt left, enum doubt right) {
    return left > right ? left : right;
}

struct guess group_is_defined(const struct macros *macros, const struct token *name) {
    if (!token_is_word(name))
        return unknown;
    const struct macro *macro = macros_find(macros, name);
    if (macro)
        return macro->doubt == DOUBT_CONTRARY ? unknown
                                              : (struct guess){macro->body != NULL, macro->doubt};
    const struct word *word = token_word(macros->tokens, name);
    for (size_t i = 0; word_is_reserved(word) && i < COUNT_OF(predefined); i++)
        if (word_is(word, predefined[i].name))
            return predefined[i].is_defined;
    if (word_is(word, "__cplusplus") || word_is(word, "__cpp_exceptions"))
        return (struct guess){macros->tokens->is_cxx, DOUBT_PLATFORM};
    return (struct guess){0, word_is_reserved(word) ? DOUBT_PLATFORM : DOUBT_OPTION};
}

static bool take(struct reader *reader, uint8_t kind) {
    bool is_there = reader->at->kind == kind;
    reader->at += is_there;
    return is_there;
}

static struct guess read_above(struct reader *reader, int floor);

static struct guess read_name(struct reader *reader, const struct token *name) {
    if (word_is(token_word(reader->macros->tokens, name), "defined")) {
        bool is_enclosed = take(reader, '(');
        struct guess guess = group_is_defined(reader->macros, reader->at);
        reader->at += reader->at->kind != T_END;
        if (is_enclosed)
            take(reader, ')');
        return guess;
    }
    if (take(reader, '(')) {
        for (int depth = 1; depth && reader->at->kind && ++reader->operands <= OPERANDS_MAX;
             reader->at++)
            depth += (reader->at->kind == '(') - (reader->at->kind == ')');
        return unknown;
    }
    struct guess defined = group_is_defined(reader->macros, name);
    const struct macro *macro = macros_find(reader->macros, name);
    if (!defined.value)
        return defined;
    if (!macro) /* a version, so take it for a recent one */
        return (struct guess){201703, DOUBT_PLATFORM};
    const struct token *rest = reader->at;
    reader->at = macro->body;
    struct guess guess = read_above(reader, 0);
    reader->at = rest;
    return (struct guess){guess.value, worse(guess.doubt, defined.doubt)};
}

static struct guess read_operand(struct reader *reader) {
    if (!reader->at->kind || ++reader->operands > OPERANDS_MAX)
        return unknown;
    const struct token *token = reader->at++;
    struct guess guess;
    switch (token->kind) {
    case T_NUMBER:
        return (struct guess){token->value,
                              token->value == UINT32_MAX ? DOUBT_PLATFORM : DOUBT_NONE};
    case T_TRUE:
    case T_FALSE:
        return (struct guess){token->kind == T_TRUE, DOUBT_NONE};
    case T_NAME:
        return read_name(reader, token);
    case '(':
        guess = read_above(reader, 0);
        return take(reader, ')') ? guess : unknown;
    case '!':
    case '-':
        guess = read_operand(reader);
        return (struct guess){token->kind == '!' ? !guess.value : -guess.value, guess.doubt};
    default:
        return unknown;
    }
}

static int precedence(uint8_t kind) {
    static const uint8_t levels[] = {
        [T_OR] = 1, [T_AND] = 2,     [T_EQUAL] = 3,    [T_UNEQUAL] = 3, ['<'] = 4,
        ['>'] = 4,  [T_AT_MOST] = 4, [T_AT_LEAST] = 4, ['+'] = 5,       ['-'] = 5};
    return kind < sizeof levels ? levels[kind] : 0;
}

static struct guess apply(uint8_t kind, struct guess left, struct guess right) {
    enum doubt doubt = worse(left.doubt, right.doubt);
    switch (kind) {
    case T_AND:
    case T_OR: {
        bool decisive = kind == T_OR;
        bool left_decides = !!left.value == decisive, right_decides = !!right.value == decisive;
        if (left_decides && (!right_decides || left.doubt < right.doubt))
            return (struct guess){decisive, left.doubt};
        return right_decides ? (struct guess){decisive, right.doubt}
                             : (struct guess){!decisive, doubt};
    }
    case T_EQUAL:
        return (struct guess){left.value == right.value, doubt};
    case T_UNEQUAL:
        return (struct guess){left.value != right.value, doubt};
    case '<':
        return (struct guess){left.value < right.value, doubt};
    case '>':
        return (struct guess){left.value > right.value, doubt};
    case T_AT_MOST:
        return (struct guess){left.value <= right.value, doubt};
    case T_AT_LEAST:
        return (struct guess){left.value >= right.value, doubt};
    case '+':
        return (struct guess){left.value + right.value, doubt};
    default:
        return (struct guess){left.value - right.value, doubt};
    }
}

static struct guess read_above(struct reader *reader, int floor) {
    struct guess guess = read_operand(reader);
    while (reader->operands <= OPERANDS_MAX && precedence(reader->at->kind) > floor) {
        uint8_t kind = reader->at++->kind;
        guess = apply(kind, guess, read_above(reader, precedence(kind)));
    }
    if (!floor && reader->at->kind && reader->at->kind != ')')
        guess.doubt = DOUBT_PLATFORM; /* an operator that is not worked out */
    return guess;
}

struct guess group_condition(const struct macros *macros, const struct token *first) {
    return read_above(&(struct reader){macros, first, 0}, 0);
}
