#include "pipeline/image/names.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short name stand for a text of any length. */
enum { MAX_NAME_SIZE = 1 << 14 };

struct demangling {
    char text[MAX_NAME_SIZE];
    size_t size;
    jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size, void *context) {
    struct demangling *demangling = context;
    if (size > MAX_NAME_SIZE - demangling->size)
        longjmp(demangling->too_long, 1);
    memcpy(demangling->text + demangling->size, piece, size);
    demangling->size += size;
}

/* Older Rust names are valid C++ names too, so Rust goes first. */
static bool demangle_into(struct demangling *demangling, const char *symbol, int options) {
    if (setjmp(demangling->too_long))
        return false;
    demangling->size = 0;
    if (rust_demangle_callback(symbol, 0, add_piece, demangling))
        return true;
    demangling->size = 0;
    return cplus_demangle_v3_callback(symbol, options, add_piece, demangling);
}

const char *name_demangle(const char *symbol) {
    if (!name_is_mangled(symbol))
        return intern(symbol);
    struct demangling demangling;
    if (!demangle_into(&demangling, symbol, DMGL_PARAMS | DMGL_ANSI))
        return intern(symbol);
    return intern_bytes((struct bytes){(const uint8_t *)demangling.text, demangling.size});
}

const char *name_symbol_of(const char *name, const char *origin) {
    size_t size = strlen(name);
    bool is_made_of_name = size && string_starts_with(origin, name) && origin[size] == ':';
    return is_made_of_name ? name : origin;
}

const char *name_unqualified(const char *symbol) {
    struct demangling demangling;
    if (!demangle_into(&demangling, symbol, DMGL_NO_OPTS))
        return intern(symbol);
    size_t start = demangling.size;
    while (start && demangling.text[start - 1] != ':')
        start--;
    return intern_bytes(
        (struct bytes){(const uint8_t *)demangling.text + start, demangling.size - start});
}

const char *name_origin(const char *symbol) {
    static const char *const suffixes[] = {".cold",       ".part.",      ".isra.",
                                           ".constprop.", ".lto_priv.",  ".llvm.",
                                           ".__part.",    ".localalias", ".specialized."};
    size_t size = strcspn(symbol, "@");
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            if (dot > symbol && dot[-1] != '.' && string_starts_with(dot, suffixes[i]))
                size = min_u64(size, (size_t)(dot - symbol));
    return intern_bytes((struct bytes){(const uint8_t *)symbol, size});
}

enum function_role name_role(const char *symbol) {
    if (string_ends_with(symbol, "_veneer") || string_starts_with(symbol, "OUTLINED_FUNCTION_") ||
        string_starts_with(symbol, "e843419@") || string_starts_with(symbol, "__CortexA53843419") ||
        (string_starts_with(symbol, "__AArch64") && strstr(symbol, "Thunk_")))
        return ROLE_STUB;
    const char *suffix = strchr(symbol, '.') ? symbol + strlen(name_origin(symbol)) : "";
    return strstr(suffix, ".cold") || strstr(suffix, "part.") ? ROLE_PIECE : ROLE_FUNCTION;
}
