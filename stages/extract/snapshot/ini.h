/* The INI files of a snapshot folder. libinih cannot read them: it splits keys such as
 * `PC(size:64)` at the colon. */
#ifndef TRACEMILL_EXTRACT_SNAPSHOT_INI_H
#define TRACEMILL_EXTRACT_SNAPSHOT_INI_H

#include "pipeline/base/memory.h"

/* All are interned. Sections and keys are in lower case, and a key ends before any "(". */
struct ini_entry {
    const char *section, *key, *value;
};

struct ini {
    struct ini_entry *items; /* in the file's order */
    size_t count, capacity;
};

/* False, with the cause in errno, if the file cannot be read. Free it with vec_free(). */
bool ini_read(struct ini *ini, const char *path);
/* The first such value, or the empty string. */
const char *ini_text(const struct ini *ini, const char *section, const char *key);
/* In hex with 0x, or else decimal. 0 if it is absent. */
uint64_t ini_number(const struct ini *ini, const char *section, const char *key);
/* Interned, in lower case and with no space around it. */
const char *ini_fold(const char *text, size_t size);

#endif
