/* Counts words in a hash table with linear probing. */
#include "wordfreq.h"

enum { TABLE_SIZE = 1 << 17, MAX_WORDS = 4096 };

static struct entry word_table[TABLE_SIZE];
static struct entry *used_entries[MAX_WORDS];
static size_t used_count;

static uint32_t hash_word(const struct word *word) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < word->length; i++)
        hash = (hash ^ (uint8_t)word->letters[i]) * 16777619U;
    return hash;
}

static bool words_equal(const struct word *left, const struct word *right) {
    if (left->length != right->length)
        return false;
    for (size_t i = 0; i < left->length; i++)
        if (left->letters[i] != right->letters[i])
            return false;
    return true;
}

/* The word's entry, or the free one where it belongs. Not inlined, so that profiles name it. */
__attribute__((noinline)) static struct entry *find_slot(const struct word *word, uint32_t hash) {
    for (uint32_t slot = hash;; slot++) {
        struct entry *entry = &word_table[slot % TABLE_SIZE];
        if (!entry->word.length)
            return entry;
        if (entry->hash == hash && words_equal(&entry->word, word))
            return entry;
    }
}

struct entry *table_count(const struct word *word) {
    uint32_t hash = hash_word(word);
    struct entry *entry = find_slot(word, hash);
    if (!entry->word.length) {
        if (used_count == MAX_WORDS)
            return NULL;
        entry->hash = hash;
        entry->word = *word;
        used_entries[used_count++] = entry;
    }
    entry->count++;
    return entry;
}

void table_forget(const struct word *word) {
    find_slot(word, hash_word(word))->count = 0;
}

struct entry *table_take_most_frequent(void) {
    if (!used_count)
        return NULL;
    size_t best = 0;
    for (size_t i = 1; i < used_count; i++)
        if (used_entries[i]->count > used_entries[best]->count)
            best = i;
    struct entry *entry = used_entries[best];
    used_entries[best] = used_entries[--used_count];
    return entry;
}
