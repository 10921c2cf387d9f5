/* Counts visits by name, with two faults on purpose: one request is slow, and the last crashes. */
#include <stddef.h>

#define APART __attribute__((noinline))

enum { REQUESTS = 2000, LOG_SIZE = 1500, NAME_SIZE = 8 };

struct visit {
    char name[NAME_SIZE];
    void (*reply)(const struct visit *);
};

static unsigned entries[LOG_SIZE];
static size_t entry_count;
static volatile unsigned replies;

APART static void greet(const struct visit *visit) {
    replies += (unsigned char)visit->name[0];
}

APART static void compact_log(void) {
    size_t kept = 0;
    for (size_t i = 0; i < entry_count; i++)
        if (entries[i] % 4 == 0)
            entries[kept++] = entries[i];
    entry_count = kept;
}

APART static void log_visit(unsigned number) {
    if (entry_count == LOG_SIZE)
        compact_log();
    entries[entry_count++] = number;
}

/* It does not check the length. */
APART static void copy_name(char *to, const char *name) {
    while (*name)
        *to++ = *name++;
}

static inline void answer(const struct visit *visit) {
    visit->reply(visit);
    replies++;
}

APART static void handle(unsigned number, const char *name) {
    struct visit visit = {.reply = greet};
    copy_name(visit.name, name);
    log_visit(number);
    answer(&visit);
}

_Noreturn void start(void);

void start(void) {
    static const char *const names[] = {"oak", "birch", "juniper"};
    for (unsigned number = 1;; number++)
        handle(number, number == REQUESTS ? "rhododendron" : names[number % 3]);
}
