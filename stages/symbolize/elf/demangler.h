/* Demangles many names at once, on several threads. Zero it to start. */
#ifndef TRACEMILL_SYMBOLIZE_ELF_DEMANGLER_H
#define TRACEMILL_SYMBOLIZE_ELF_DEMANGLER_H

#include "pipeline/base/table.h"
#include "pipeline/base/words.h"

struct demangler {
    struct table names; /* symbol → name; NULL while it is in `waiting` */
    struct words waiting;
};

/* Symbols and names are interned. */
void demangler_want(struct demangler *demangler, const char *symbol);
/* For a name that is known already. */
void demangler_tell(struct demangler *demangler, const char *symbol, const char *name);
void demangler_run(struct demangler *demangler, size_t jobs);
/* As name_demangle(), and quick for a symbol that was wanted. */
const char *demangler_name(const struct demangler *demangler, const char *symbol);
void demangler_free(struct demangler *demangler);

#endif
