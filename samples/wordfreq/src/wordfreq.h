/* wordfreq prints the most frequent words of its input. It needs no C library. */
#ifndef TRACEMILL_SAMPLES_WORDFREQ_H
#define TRACEMILL_SAMPLES_WORDFREQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORD_CAPACITY = 55, END_OF_INPUT = -1 };

struct word {
    uint8_t length;
    char letters[WORD_CAPACITY];
};

struct entry {
    uint32_t hash, count;
    struct word word;
};

/* Each returns NULL if it has no entry to give. */
struct entry *table_count(const struct word *word);
struct entry *table_take_most_frequent(void);
void table_forget(const struct word *word);

int input_next(void);
void output_text(const char *text, size_t length);
void output_number(uint32_t number);
void output_flush(void);
_Noreturn void fail(const char *message);

_Noreturn void run(const long *stack);
int main(int argc, char **argv);

#endif
