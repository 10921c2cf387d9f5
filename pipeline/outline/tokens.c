#include "pipeline/outline/tokens.h"

enum { RAW_DELIMITER_MAX = 16 };

struct lexer {
    const uint8_t *at, *end, *line_start;
    uint32_t line;
};

static uint8_t peek(const struct lexer *lexer, size_t ahead) {
    return ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : 0;
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_letter(uint8_t byte) {
    return (uint8_t)((byte | 0x20) - 'a') < 26 || byte == '_' || byte == '$' || byte >= 0x80;
}

/* Moves on over text that may have several lines. */
static void move_to(struct lexer *lexer, const uint8_t *to) {
    for (const uint8_t *at = lexer->at; (at = memchr(at, '\n', (size_t)(to - at)));) {
        lexer->line++;
        lexer->line_start = ++at;
    }
    lexer->at = to;
}

static bool skip_splice(struct lexer *lexer) {
    if (*lexer->at != '\\')
        return false;
    size_t newline = peek(lexer, 1) == '\r' ? 2 : 1;
    if (peek(lexer, newline) != '\n')
        return false;
    move_to(lexer, lexer->at + newline + 1);
    return true;
}

static void skip_past(struct lexer *lexer, const void *closer, size_t size) {
    const uint8_t *found = memmem(lexer->at, (size_t)(lexer->end - lexer->at), closer, size);
    move_to(lexer, found ? found + size : lexer->end);
}

static bool skip_comment(struct lexer *lexer) {
    if (peek(lexer, 1) == '*') {
        lexer->at += 2;
        skip_past(lexer, "*/", 2);
        return true;
    }
    if (peek(lexer, 1) != '/')
        return false;
    for (;;) {
        const uint8_t *newline = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
        lexer->at = newline ? newline : lexer->end;
        if (!newline || newline[newline[-1] == '\r' ? -2 : -1] != '\\')
            return true;
        move_to(lexer, newline + 1);
    }
}

/* One that is not closed ends with its line, as an apostrophe under #if 0 does. */
static void skip_quoted(struct lexer *lexer) {
    uint8_t quote = *lexer->at++;
    while (lexer->at < lexer->end && *lexer->at != '\n') {
        if (skip_splice(lexer))
            continue;
        uint8_t byte = *lexer->at++;
        if (byte == quote)
            return;
        lexer->at += byte == '\\' && lexer->at < lexer->end;
    }
}

static void skip_raw_string(struct lexer *lexer) {
    uint8_t closer[RAW_DELIMITER_MAX + 2] = {')'};
    for (size_t size = 1; size <= RAW_DELIMITER_MAX + 1 && peek(lexer, size) > ' '; size++) {
        closer[size] = peek(lexer, size);
        if (closer[size] == '(') {
            closer[size] = '"';
            skip_past(lexer, closer, size + 1);
            return;
        }
    }
    skip_quoted(lexer);
}

static bool is_literal_prefix(struct bytes word) {
    return word.size == 0 || (word.size == 1 && strchr("LuU", word.data[0])) ||
           (word.size == 2 && bytes_start_with(word, "u8", 2));
}

static void read_word(struct lexer *lexer, struct lexicon *words, struct token *token) {
    const uint8_t *start = lexer->at, *at = start;
    while (at < lexer->end && (is_letter(*at) || is_digit(*at)))
        at++;
    lexer->at = at;
    struct bytes text = {start, (size_t)(at - start)};
    uint8_t next = peek(lexer, 0);
    token->kind = T_STRING;
    if (next == '"' && at[-1] == 'R' && is_literal_prefix((struct bytes){start, text.size - 1})) {
        skip_raw_string(lexer);
    } else if ((next == '"' || next == '\'') && is_literal_prefix(text)) {
        skip_quoted(lexer);
    } else {
        token->value = words_find(words, text);
        token->kind = words->all.items[token->value].kind;
    }
}

/* Its value is held at UINT32_MAX, which also stands for any that is not whole. */
static void read_number(struct lexer *lexer, struct token *token) {
    char digits[32];
    size_t count = 0;
    for (uint8_t last = 0, byte; (byte = peek(lexer, 0)); last = byte | 0x20, lexer->at++) {
        if (byte == '\'' && (is_digit(peek(lexer, 1)) || is_letter(peek(lexer, 1))))
            continue;
        bool is_sign = (byte == '+' || byte == '-') && (last == 'e' || last == 'p');
        if (!is_digit(byte) && !is_letter(byte) && byte != '.' && !is_sign)
            break;
        if (count < sizeof digits - 1)
            digits[count++] = (char)byte;
    }
    digits[count] = 0;
    char *rest;
    uint64_t value = strtoull(digits, &rest, 0);
    token->kind = T_NUMBER;
    token->value =
        !*rest || strchr("uUlL", *rest) ? (uint32_t)min_u64(value, UINT32_MAX) : UINT32_MAX;
}

static uint8_t kind_of_pair(uint8_t first, uint8_t second) {
    if (second == '=')
        switch (first) {
        case '=':
            return T_EQUAL;
        case '!':
            return T_UNEQUAL;
        case '<':
            return T_AT_MOST;
        case '>':
            return T_AT_LEAST;
        default:
            return strchr("+-*/%&|^", first) ? T_UPDATE : T_END;
        }
    if (first == second)
        switch (first) {
        case '&':
            return T_AND;
        case '|':
            return T_OR;
        case ':':
            return T_SCOPE;
        case '<':
            return T_SHIFT_LEFT;
        case '+':
        case '-':
            return T_INCREMENT;
        default:
            return T_END;
        }
    return first == '-' && second == '>' ? T_ARROW : T_END;
}

static void read_punctuation(struct lexer *lexer, struct token *token) {
    uint8_t first = *lexer->at, second = peek(lexer, 1);
    size_t size = 3;
    if (first == second && first == '.' && peek(lexer, 2) == '.') {
        token->kind = T_ELLIPSIS;
    } else if (first == second && (first == '<' || first == '>') && peek(lexer, 2) == '=') {
        token->kind = T_UPDATE;
    } else if ((token->kind = kind_of_pair(first, second))) {
        size = 2;
    } else {
        token->kind = first;
        size = 1;
    }
    token->value = first;
    lexer->at += size;
}

static void read_token(struct lexer *lexer, struct lexicon *words, struct token *token) {
    const uint8_t *start = lexer->at;
    token->line = lexer->line;
    token->column = (uint32_t)(start - lexer->line_start) + 1;
    if (is_letter(*start)) {
        read_word(lexer, words, token);
    } else if (is_digit(*start) || (*start == '.' && is_digit(peek(lexer, 1)))) {
        read_number(lexer, token);
    } else if (*start == '"' || *start == '\'') {
        token->kind = T_STRING;
        skip_quoted(lexer);
    } else {
        read_punctuation(lexer, token);
    }
    token->size = (uint32_t)(lexer->at - start);
}

static void add_margin(struct tokens *tokens, uint32_t line) {
    for (int i = 0; i < TOKEN_MARGIN; i++)
        vec_push(&tokens->all, (struct token){.line = line});
}

/* A directive ends in a T_END of its own. */
static void end_directive(struct tokens *tokens, size_t *directive, uint32_t line) {
    if (!*directive)
        return;
    tokens->all.items[*directive].span = (uint32_t)(tokens->all.count - *directive);
    vec_push(&tokens->all, (struct token){.line = line});
    *directive = 0;
}

void tokens_read(struct tokens *tokens, struct bytes text) {
    *tokens = (struct tokens){0};
    words_init(&tokens->words);
    if (bytes_start_with(text, "\xef\xbb\xbf", 3))
        text = bytes_slice(text, 3, text.size);
    vec_reserve(&tokens->all, text.size / 6);
    add_margin(tokens, 0);
    struct lexer lexer = {text.data, text.size ? text.data + text.size : text.data, text.data, 1};
    size_t directive = 0;
    bool starts_line = true;
    for (const uint8_t *last_end = NULL; lexer.at != lexer.end;) {
        uint8_t byte = *lexer.at;
        if (byte == '\n') {
            end_directive(tokens, &directive, lexer.line++);
            lexer.line_start = ++lexer.at;
            starts_line = true;
        } else if (byte <= ' ') {
            lexer.at++;
        } else if (!(byte == '/' && skip_comment(&lexer)) && !skip_splice(&lexer)) {
            vec_push(&tokens->all,
                     (struct token){.marks = lexer.at != last_end ? TOKEN_IS_SPACED : 0});
            read_token(&lexer, &tokens->words, vec_last(&tokens->all));
            if (byte == '#' && starts_line) {
                directive = tokens->all.count - 1;
                vec_last(&tokens->all)->kind = T_DIRECTIVE;
            }
            starts_line = false;
            last_end = lexer.at;
        }
    }
    end_directive(tokens, &directive, lexer.line);
    add_margin(tokens, lexer.line);
}

void tokens_free(struct tokens *tokens) {
    vec_free(&tokens->all);
    words_free(&tokens->words);
}
