#include "pipeline/analysis/scope.h"

#include "pipeline/base/file.h"
#include "pipeline/base/text.h"

#include <fnmatch.h>

bool scope_globs_match(const struct words *globs, const char *path) {
    vec_each (glob, globs)
        for (const char *tail = path; tail && *tail;) {
            if (fnmatch(*glob, tail, 0) == 0)
                return true;
            tail = strchr(tail, '/');
            tail = tail ? tail + 1 : NULL;
        }
    return false;
}

static bool starts_with_any(const char *string, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (string_starts_with(string, *prefixes))
            return true;
    return false;
}

bool scope_is_system_image(const char *path) {
    static const char *const folders[] = {"/lib/",       "/lib32/",     "/lib64/",
                                          "/usr/lib/",   "/usr/lib32/", "/usr/lib64/",
                                          "/system/lib", "/apex/",      NULL};
    static const char *const names[] = {"[vdso",        "ld-linux",    "ld-musl",
                                        "linker64",     "libc.so",     "libm.so",
                                        "libstdc++.so", "libgcc_s.so", NULL};
    const char *name = path_basename(path);
    return starts_with_any(name, names) || (starts_with_any(path, folders) && strstr(name, ".so"));
}

/* Headers are known by the middle of their path, since a cross toolchain may be anywhere. */
bool scope_is_system_source(const char *path) {
    static const char *const globs[] = {
        "*/usr/include/*", "/usr/local/include/*", "*-linux-gnu*/include/*", "*/include/c++/*",
        "*/lib/gcc/*",     "*/lib/gcc-cross/*",    "*/lib/clang/*",          "/rustc/*",
        "/rust/deps/*",    "*/.cargo/registry/*",
    };
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        if (fnmatch(globs[i], path, 0) == 0)
            return true;
    return false;
}
