#include "pipeline/outline/words.h"

#include "pipeline/base/intern.h"

#include <strings.h>

enum { FIRST_SLOT_COUNT = 2048 };

static const struct known_words {
    uint8_t kind, traits;
    const char *list;
} known_words[] = {
    {T_TYPE, 0,
     "void char short int long float double signed unsigned bool _Bool auto wchar_t "
     "char8_t char16_t char32_t __int128 _Complex __auto_type"},
    {T_QUALIFIER, 0,
     "const volatile register restrict __restrict __restrict__ __volatile__ "
     "typename mutable __extension__ _Atomic"},
    {T_STATIC, 0, "static thread_local _Thread_local __thread"},
    {T_INLINE, 0, "inline __inline __inline__"},
    {T_CONSTEXPR, 0, "constexpr consteval"},
    {T_NO_CODE, 0, "typedef using extern static_assert _Static_assert __label__"},
    {T_ATTRIBUTE, 0,
     "__attribute__ __attribute __declspec alignas _Alignas _Pragma __pragma "
     "explicit"},
    {T_SIZEOF, 0,
     "sizeof alignof _Alignof __alignof__ noexcept offsetof __builtin_offsetof "
     "__builtin_constant_p __builtin_types_compatible_p"},
    {T_TYPEOF, 0, "decltype typeof __typeof __typeof__"},
    {T_CAST, 0, "static_cast reinterpret_cast const_cast"},
    {T_TRUE, 0, "true"},
    {T_FALSE, 0, "false nullptr NULL"},
    {T_CLASS, 0, "class struct union"},
    {T_ENUM, 0, "enum"},
    {T_ACCESS, 0, "public protected private"},
    {T_NAMESPACE, 0, "namespace"},
    {T_TEMPLATE, 0, "template"},
    {T_REQUIRES, 0, "requires"},
    {T_OPERATOR, 0, "operator"},
    {T_NEW, 0, "new delete co_await co_yield"},
    {T_THROW, 0, "throw"},
    {T_ASM, 0, "asm __asm __asm__"},
    {T_TRY, 0, "try __try"},
    {T_CATCH, 0, "catch __catch"},
    {T_IF, 0, "if"},
    {T_ELSE, 0, "else"},
    {T_FOR, 0, "for"},
    {T_WHILE, 0, "while"},
    {T_DO, 0, "do"},
    {T_SWITCH, 0, "switch"},
    {T_CASE, 0, "case"},
    {T_DEFAULT, 0, "default"},
    {T_BREAK, 0, "break"},
    {T_CONTINUE, 0, "continue"},
    {T_GOTO, 0, "goto"},
    {T_RETURN, 0, "return co_return"},
    {T_AND, 0, "and"},
    {T_OR, 0, "or"},
    {'!', 0, "not"},

    {T_NAME, WORD_NEVER_RETURNS,
     "exit _exit _Exit quick_exit abort longjmp _longjmp siglongjmp pthread_exit thrd_exit "
     "terminate unreachable rethrow_exception __builtin_unreachable __builtin_trap "
     "__builtin_abort __assert_fail"},
    {T_NAME, WORD_IS_HINT, "__builtin_expect __builtin_expect_with_probability"},
    {T_NAME, WORD_IS_FREE, "fallthrough __fallthrough"},
    {T_NAME, WORD_IS_SCALAR,
     "size_t ssize_t ptrdiff_t off_t time_t intptr_t uintptr_t intmax_t uintmax_t int8_t int16_t "
     "int32_t int64_t uint8_t uint16_t uint32_t uint64_t va_list size_type difference_type"},
};

static bool ends_with(struct bytes text, const char *end) {
    size_t size = strlen(end);
    return text.size >= size && !strncasecmp((const char *)text.data + text.size - size, end, size);
}

/* Capitals after the last small letter's underscore, as in ASSERT_EQ and Py_DECREF. */
static bool looks_like_macro(struct bytes text) {
    size_t capitals = 0, after_underscore = 0;
    for (size_t i = text.size; i--;) {
        uint8_t letter = text.data[i];
        if (letter >= 'a' && letter <= 'z')
            return after_underscore >= 3;
        capitals += letter >= 'A' && letter <= 'Z';
        if (letter == '_')
            after_underscore = capitals;
    }
    return capitals >= 2;
}

static uint8_t traits_of(struct bytes text) {
    return (looks_like_macro(text) || ends_with(text, "assert") ? WORD_LOOKS_LIKE_MACRO : 0) |
           (ends_with(text, "likely") || ends_with(text, "predict_true") ||
                    ends_with(text, "predict_false")
                ? WORD_IS_HINT
                : 0) |
           (ends_with(text, "fallthrough") ? WORD_IS_FREE : 0) |
           (ends_with(text, "inline") || ends_with(text, "constexpr")
                ? ends_with(text, "noinline") || ends_with(text, "no_inline") ? 0 : WORD_SAYS_INLINE
                : 0);
}

static void make_slots(struct lexicon *words, size_t count) {
    free(words->slots);
    words->slots = memory_zeroed(count, sizeof *words->slots);
    words->slot_count = count;
    for (size_t i = 0; i < words->all.count; i++) {
        size_t slot = words->all.items[i].hash & (count - 1);
        while (words->slots[slot])
            slot = (slot + 1) & (count - 1);
        words->slots[slot] = (uint32_t)i + 1;
    }
}

uint32_t words_find(struct lexicon *words, struct bytes text) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ text.data[i]) * 16777619U;
    size_t slot = hash & (words->slot_count - 1);
    for (; words->slots[slot]; slot = (slot + 1) & (words->slot_count - 1)) {
        const struct word *word = &words->all.items[words->slots[slot] - 1];
        if (word->hash == hash && word->text.size == text.size &&
            !memcmp(word->text.data, text.data, text.size))
            return words->slots[slot] - 1;
    }
    vec_push(&words->all,
             (struct word){.text = text, .hash = hash, .kind = T_NAME, .traits = traits_of(text)});
    words->slots[slot] = (uint32_t)words->all.count;
    if (2 * words->all.count > words->slot_count)
        make_slots(words, 4 * words->slot_count);
    return (uint32_t)words->all.count - 1;
}

void words_init(struct lexicon *words) {
    *words = (struct lexicon){0};
    make_slots(words, FIRST_SLOT_COUNT);
    for (size_t i = 0; i < COUNT_OF(known_words); i++)
        for (const char *at = known_words[i].list; *at; at += *at == ' ') {
            size_t size = strcspn(at, " ");
            uint32_t index = words_find(words, (struct bytes){(const uint8_t *)at, size});
            words->all.items[index].kind = known_words[i].kind;
            words->all.items[index].traits = known_words[i].traits;
            at += size;
        }
}

void words_free(struct lexicon *words) {
    vec_free(&words->all);
    free(words->slots);
}

const char *word_name(struct word *word) {
    if (!word->interned)
        word->interned = intern_bytes(word->text);
    return word->interned;
}

bool word_is_reserved(const struct word *word) {
    const uint8_t *text = word->text.data;
    return word->text.size > 1 && text[0] == '_' &&
           (text[1] == '_' || (text[1] >= 'A' && text[1] <= 'Z'));
}
