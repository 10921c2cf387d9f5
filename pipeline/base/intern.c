#include "pipeline/base/intern.h"

#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

struct slot {
    uint64_t hash;
    char *string;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot *slots;
static size_t slot_count, used;

static void grow(void) {
    size_t count = slot_count ? slot_count * 4 : 1024;
    struct slot *grown = memory_zeroed(count, sizeof *grown);
    for (size_t i = 0; i < slot_count; i++) {
        if (!slots[i].string)
            continue;
        size_t at = slots[i].hash & (count - 1);
        while (grown[at].string)
            at = (at + 1) & (count - 1);
        grown[at] = slots[i];
    }
    free(slots);
    slots = grown;
    slot_count = count;
}

const char *intern_bytes(struct bytes bytes) {
    static const char empty[] = "";
    const char *wanted = (const char *)bytes.data;
    size_t size = bytes.size ? strnlen(wanted, bytes.size) : 0;
    if (!size)
        return empty;
    uint64_t hash = XXH3_64bits(wanted, size);
    pthread_mutex_lock(&lock);
    if (used * 2 >= slot_count)
        grow();
    size_t at = hash & (slot_count - 1);
    while (slots[at].string &&
           (slots[at].hash != hash || strncmp(slots[at].string, wanted, size) != 0 ||
            slots[at].string[size]))
        at = (at + 1) & (slot_count - 1);
    if (!slots[at].string) {
        slots[at] = (struct slot){hash, memcpy(memory_zeroed(size + 1, 1), wanted, size)};
        used++;
    }
    const char *string = slots[at].string;
    pthread_mutex_unlock(&lock);
    return string;
}

const char *intern(const char *string) {
    return intern_bytes((struct bytes){(const uint8_t *)string, string ? strlen(string) : 0});
}

const char *intern_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = NULL;
    if (vasprintf(&string, format, arguments) < 0)
        string = NULL;
    va_end(arguments);
    const char *interned = intern(string);
    free(string);
    return interned;
}

const char *intern_hex(struct bytes bytes) {
    struct text digits = {0};
    for (size_t i = 0; i < bytes.size; i++)
        text_format(&digits, "%02x", bytes.data[i]);
    const char *interned = intern_bytes(text_bytes(&digits));
    text_free(&digits);
    return interned;
}
