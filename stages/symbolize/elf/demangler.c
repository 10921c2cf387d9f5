#include "stages/symbolize/elf/demangler.h"

#include "pipeline/base/parallel.h"
#include "pipeline/image/names.h"

void demangler_want(struct demangler *demangler, const char *symbol) {
    if (!name_is_mangled(symbol) || table_find(&demangler->names, table_key(symbol), 0))
        return;
    table_at(&demangler->names, table_key(symbol), 0);
    vec_push(&demangler->waiting, symbol);
}

void demangler_tell(struct demangler *demangler, const char *symbol, const char *name) {
    if (name_is_mangled(symbol))
        table_at(&demangler->names, table_key(symbol), 0)->pointer = (void *)name;
}

static void demangle_one(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct demangler *demangler = context;
    const char *symbol = demangler->waiting.items[index];
    table_find(&demangler->names, table_key(symbol), 0)->pointer = (void *)name_demangle(symbol);
}

void demangler_run(struct demangler *demangler, size_t jobs) {
    parallel_for(jobs, demangler->waiting.count, demangle_one, demangler);
    demangler->waiting.count = 0;
}

const char *demangler_name(const struct demangler *demangler, const char *symbol) {
    if (!name_is_mangled(symbol))
        return symbol;
    const struct table_entry *known = table_find(&demangler->names, table_key(symbol), 0);
    return known && known->pointer ? known->pointer : name_demangle(symbol);
}

void demangler_free(struct demangler *demangler) {
    table_free(&demangler->names);
    vec_free(&demangler->waiting);
}
