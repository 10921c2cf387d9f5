#include "pipeline/image/build_id.h"

#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

const char *build_id_key(const char *id) {
    char padded[RECORDED_ID_DIGITS];
    memset(padded, '0', sizeof padded);
    memcpy(padded, id, strnlen(id, sizeof padded));
    return intern_bytes((struct bytes){(const uint8_t *)padded, sizeof padded});
}

bool build_id_matches(const char *recorded, const char *actual) {
    if (!*recorded || !*actual)
        return false;
    if (strlen(recorded) == RECORDED_ID_DIGITS)
        return build_id_key(recorded) == build_id_key(actual);
    return strcmp(recorded, actual) == 0;
}

bool build_id_is_valid(const char *id) {
    size_t digits = strspn(id, "0123456789abcdef");
    return digits >= 4 && !id[digits];
}

const char *path_before_deletion(const char *path) {
    static const char mark[] = " (deleted)";
    size_t size = strlen(path) - (string_ends_with(path, mark) ? strlen(mark) : 0);
    return intern_bytes((struct bytes){(const uint8_t *)path, size});
}

bool path_is_anonymous(const char *path) {
    static const char *const names[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                        "[stack", "[anon",     "/memfd:",        "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_starts_with(path, names[i]))
            return true;
    return !*path;
}
