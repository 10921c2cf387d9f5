/* Usage: wordfreq [-n COUNT] [-x WORD] < TEXT
 * Prints the COUNT most frequent words, leaving out WORD. */
#include "wordfreq.h"

struct settings {
    uint32_t wanted;
    const char *excluded;
};

static int lower_case(int letter) {
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter;
}

static bool is_letter(int letter) {
    return letter >= 'a' && letter <= 'z';
}

static void append(struct word *word, int letter) {
    if (word->length == WORD_CAPACITY)
        fail("wordfreq: a word is too long\n");
    word->letters[word->length++] = (char)letter;
}

static bool read_word(struct word *word) {
    word->length = 0;
    for (int next = input_next(); next != END_OF_INPUT; next = input_next()) {
        int letter = lower_case(next);
        if (is_letter(letter))
            append(word, letter);
        else if (word->length)
            break;
    }
    return word->length > 0;
}

static uint32_t parse_count(const char *text) {
    uint32_t count = 0;
    for (; *text; text++) {
        if (*text < '0' || *text > '9')
            fail("wordfreq: -n takes a number\n");
        count = count * 10 + (uint32_t)(*text - '0');
    }
    return count;
}

static struct settings parse_arguments(int argc, char **argv) {
    struct settings settings = {.wanted = 10};
    for (int i = 1; i < argc; i += 2) {
        bool is_option = argv[i][0] == '-' && i + 1 < argc;
        if (is_option && argv[i][1] == 'n')
            settings.wanted = parse_count(argv[i + 1]);
        else if (is_option && argv[i][1] == 'x')
            settings.excluded = argv[i + 1];
        else
            fail("usage: wordfreq [-n COUNT] [-x WORD] < TEXT\n");
    }
    return settings;
}

static void exclude(const char *text) {
    struct word word;
    word.length = 0;
    for (; *text; text++)
        append(&word, lower_case(*text));
    table_forget(&word);
}

static void print_most_frequent(uint32_t wanted) {
    for (; wanted; wanted--) {
        const struct entry *entry = table_take_most_frequent();
        if (!entry || !entry->count)
            break;
        output_number(entry->count);
        output_text("\t", 1);
        output_text(entry->word.letters, entry->word.length);
        output_text("\n", 1);
    }
    output_flush();
}

int main(int argc, char **argv) {
    struct settings settings = parse_arguments(argc, argv);
    struct word word;
    while (read_word(&word))
        if (!table_count(&word))
            fail("wordfreq: too many different words\n");
    if (settings.excluded)
        exclude(settings.excluded);
    print_most_frequent(settings.wanted);
    return 0;
}
