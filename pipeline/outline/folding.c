#include "pipeline/outline/folding.h"

#include "pipeline/outline/body.h"

static bool is_same_text(const struct token *left, const struct token *left_end,
                         const struct token *right, const struct token *right_end) {
    for (; left->kind == '(' && token_after(left) == left_end; left_end--)
        left++;
    for (; right->kind == '(' && token_after(right) == right_end; right_end--)
        right++;
    if (left_end - left != right_end - right)
        return false;
    for (; left < left_end; left++, right++)
        if (left->kind != right->kind || left->value != right->value ||
            (left->kind == T_NAME && !left->macro && left[1].kind == '('))
            return false;
    return true;
}

static bool is_number(const struct token *first, const struct token *end, uint32_t value) {
    return first + 1 == end &&
           (first->kind == T_NUMBER ? first->value == value
                                    : first->kind == (value ? T_TRUE : T_FALSE));
}

bool folding_removes_test(const struct token *first, const struct token *question,
                          const struct token *colon, const struct token *end) {
    const struct token *yes = question + 1, *no = colon + 1, *last = question;
    for (; first->kind == '(' && token_after(first) == last; last--)
        first++;
    if (colon == end || expression_next_operator(first, last) < last)
        return false;
    if ((is_number(yes, colon, 1) && is_number(no, end, 0)) ||
        (is_number(yes, colon, 0) && is_number(no, end, 1)))
        return true;
    const struct token *sign = first;
    while (sign < last && sign->kind != '<' && sign->kind != '>' && sign->kind != T_AT_MOST &&
           sign->kind != T_AT_LEAST)
        sign = token_after(sign);
    if (sign >= last)
        return false;
    if (is_number(sign + 1, last, 0) && (yes->kind == '-' || no->kind == '-'))
        return is_same_text(first, sign, yes + (yes->kind == '-'), colon) &&
               is_same_text(first, sign, no + (no->kind == '-'), end);
    return (is_same_text(first, sign, yes, colon) && is_same_text(sign + 1, last, no, end)) ||
           (is_same_text(first, sign, no, end) && is_same_text(sign + 1, last, yes, colon));
}
