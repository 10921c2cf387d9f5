#include "pipeline/image/find/servers.h"

#include "pipeline/base/intern.h"
#include "pipeline/image/build_id.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* The library brings curl and some thirty others with it, so it is loaded only when it is needed.
 */
#define LIBDEBUGINFOD "libdebuginfod.so.1"
#define LOAD_CALL(name)                                                                            \
    (library.name = (__typeof__(library.name))dlsym(handle, "debuginfod_" #name))

static struct {
    pthread_mutex_t lock;
    debuginfod_client *client; /* NULL if the library is not installed */
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_find_executable) *find_executable;
    __typeof__(debuginfod_find_debuginfo) *find_debuginfo;
    __typeof__(debuginfod_find_source) *find_source;
} library = {PTHREAD_MUTEX_INITIALIZER};

static void load_library(void) {
    void *handle = dlopen(LIBDEBUGINFOD, RTLD_LAZY);
    if (handle && LOAD_CALL(begin) && LOAD_CALL(find_executable) && LOAD_CALL(find_debuginfo) &&
        LOAD_CALL(find_source))
        library.client = library.begin();
}

bool servers_are_named(void) {
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    return urls && *urls;
}

enum wanted { WANTS_CODE, WANTS_DEBUG, WANTS_SOURCE };

static const char *ask(enum wanted wanted, const char *build_id, const char *source) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!servers_are_named() || !build_id_is_valid(build_id))
        return NULL;
    pthread_once(&once, load_library);
    if (!library.client)
        return NULL;
    const unsigned char *id = (const unsigned char *)build_id; /* a length of 0 means hex */
    char *path = NULL;
    pthread_mutex_lock(&library.lock);
    int descriptor = wanted == WANTS_CODE ? library.find_executable(library.client, id, 0, &path)
                     : wanted == WANTS_DEBUG
                         ? library.find_debuginfo(library.client, id, 0, &path)
                         : library.find_source(library.client, id, 0, source, &path);
    pthread_mutex_unlock(&library.lock);
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    const char *found = intern(path);
    free(path);
    return found;
}

const char *servers_find_code(const char *build_id) {
    return ask(WANTS_CODE, build_id, NULL);
}

const char *servers_find_debug(const char *build_id) {
    return ask(WANTS_DEBUG, build_id, NULL);
}

const char *servers_find_source(const char *build_id, const char *path) {
    return path[0] == '/' ? ask(WANTS_SOURCE, build_id, path) : NULL;
}
