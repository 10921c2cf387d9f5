#include "pipeline/image/kernel/kallsyms.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text_file.h"
#include "pipeline/stream/values.h"

enum { PAGE_SIZE = 4096 };

/* Reads "ADDRESS TYPE NAME [MODULE]". Symbols of data have no name here: they only end code. */
static bool parse_line(char *line, struct kernel_symbol *symbol) {
    char *at;
    symbol->address = strtoull(line, &at, 16);
    at += strspn(at, " \t");
    char type = *at;
    if (!symbol->address || !type || (at[1] != ' ' && at[1] != '\t'))
        return false;
    char *name = at + 1 + strspn(at + 1, " \t"), *end = name + strcspn(name, " \t");
    const char *tag = strchr(end, '[');
    struct bytes module = {(const uint8_t *)(tag ? tag + 1 : end), tag ? strcspn(tag + 1, "]") : 0};
    if (strlen(symbol->module) != module.size ||
        memcmp(symbol->module, module.data, module.size) != 0)
        symbol->module = intern_bytes(module);
    *end = 0;
    symbol->name = strchr("tTwW", type) ? name : NULL;
    symbol->is_global = type == 'T';
    return *name && *name != '$';
}

static int compare_symbols(const void *left, const void *right) {
    const struct kernel_symbol *a = left, *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    return a->name && b->name ? strcmp(a->name, b->name) : !a->name - !b->name;
}

static void settle_sizes(struct kallsyms *kallsyms) {
    size_t kept = 0, next = 0;
    vec_each (symbol, kallsyms) {
        while (next < kallsyms->count && kallsyms->items[next].address <= symbol->address)
            next++;
        bool is_last = next == kallsyms->count || kallsyms->items[next].module != symbol->module;
        symbol->size = is_last ? PAGE_SIZE - symbol->address % PAGE_SIZE
                               : kallsyms->items[next].address - symbol->address;
        if (next < kallsyms->count)
            symbol->size = min_u64(symbol->size, kallsyms->items[next].address - symbol->address);
        if (symbol->name)
            kallsyms->items[kept++] = *symbol;
    }
    kallsyms->count = kept;
}

void kallsyms_parse(struct kallsyms *kallsyms, struct bytes content) {
    struct text text = {0};
    text_file_decode(&text, content);
    *kallsyms = (struct kallsyms){.text = (char *)text_string(&text)}; /* the names point into it */
    struct kernel_symbol symbol = {.module = intern("")};
    for (char *rest = kallsyms->text, *line; (line = text_file_cut_line(&rest));)
        if (parse_line(line, &symbol))
            vec_push(kallsyms, symbol);
    vec_sort(kallsyms, compare_symbols);
    settle_sizes(kallsyms);
}

void kallsyms_add_modules(struct kallsyms *kallsyms, struct bytes content) {
    struct text text = {0};
    text_file_decode(&text, content);
    for (char *rest = (char *)text_string(&text), *line; (line = text_file_cut_line(&rest));) {
        const char *address = strstr(line, " 0x"),
                   *name = intern_format("%.*s", (int)strcspn(line, " "), line);
        if (address)
            table_at(&kallsyms->module_bases, table_key(name), 0)->number =
                strtoull(address, NULL, 16);
    }
    text_free(&text);
}

uint64_t kallsyms_module_base(const struct kallsyms *kallsyms, const char *module) {
    const struct table_entry *entry = table_find(&kallsyms->module_bases, table_key(module), 0);
    return entry ? entry->number : 0;
}

void kallsyms_free(struct kallsyms *kallsyms) {
    free(kallsyms->text);
    kallsyms->text = NULL;
    table_free(&kallsyms->module_bases);
    vec_free(kallsyms);
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *module,
                             const char *name) {
    vec_each (symbol, kallsyms)
        if (symbol->module == module && string_equals(symbol->name, name))
            return symbol->address;
    return 0;
}

bool kallsyms_bounds(const struct kallsyms *kallsyms, const char *module, uint64_t *start,
                     uint64_t *end) {
    uint64_t base = kallsyms_module_base(kallsyms, module);
    *start = *end = 0;
    vec_each (symbol, kallsyms) {
        if (symbol->module != module)
            continue;
        if (!*end)
            *start =
                base && base <= symbol->address ? base : symbol->address / PAGE_SIZE * PAGE_SIZE;
        *end = span_end(symbol->address, symbol->size);
    }
    return *end;
}

const char *kernel_module_name(const char *path) {
    const char *base = path_basename(path), *suffix = strstr(base, ".ko");
    bool is_file = suffix && (!suffix[3] || suffix[3] == '.');
    bool is_tag = path[0] == '[' && string_ends_with(path, "]") &&
                  !string_equals(path, KERNEL_PATH) && !string_starts_with(path, "[vdso");
    if (!is_file && !is_tag)
        return NULL;
    struct text name = {0};
    for (const char *at = is_file ? base : path + 1; is_file ? at < suffix : at[1] != 0; at++)
        text_add_char(&name, (char)(*at == '-' ? '_' : *at));
    const char *interned = intern(text_string(&name));
    text_free(&name);
    return interned;
}
