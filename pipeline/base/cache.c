#include "pipeline/base/cache.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/memory.h"
#include "pipeline/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define SUFFIX ".tracemill-cache"

enum { KEY_DIGITS = 32 };

struct cache {
    const char *folder;
    uint64_t most_bytes;
    atomic_bool has_grown;
};

/* What ends an entry of plain bytes. */
struct seal {
    struct cache_key key;
    uint64_t checksum;
};

void cache_key_add(struct cache_key *key, struct bytes bytes) {
    XXH128_hash_t both[] = {{key->low, key->high}, XXH3_128bits(bytes.data, bytes.size)};
    XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
    *key = (struct cache_key){hash.low64, hash.high64};
}

void cache_key_add_string(struct cache_key *key, const char *string) {
    cache_key_add(key, (struct bytes){(const uint8_t *)string, strlen(string)});
}

void cache_key_add_number(struct cache_key *key, uint64_t number) {
    cache_key_add(key, (struct bytes){(const uint8_t *)&number, sizeof number});
}

const char *cache_key_name(struct cache_key key) {
    return intern_format("%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

/* By the XDG Base Directory Specification, which has a relative path ignored. */
static const char *own_folder(void) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (base && base[0] == '/')
        return path_below(base, "tracemill");
    return home && file_is_directory(home) ? path_below(home, ".cache/tracemill") : NULL;
}

static void make_folders(const char *path, mode_t mode) {
    const char *parent = path_directory(path);
    if (!file_exists(parent) && !string_equals(parent, path))
        make_folders(parent, mode);
    mkdir(path, mode);
}

/* To write past such a limit would end the process. */
static bool file_size_is_limited(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

struct cache *cache_open(const char *folder, uint64_t most_bytes) {
    const char *path = folder ? folder : own_folder();
    if (!path || file_size_is_limited())
        return NULL;
    make_folders(path, folder ? 0777 : 0700);
    if (!file_is_directory(path) || access(path, W_OK | X_OK) != 0)
        return NULL;
    return memory_copy(&(struct cache){path, most_bytes}, sizeof(struct cache));
}

struct entry {
    uint64_t used_at; /* nanoseconds */
    uint64_t size;
    const char *name;
};

/* An entry, or the draft of one. The folder may hold the user's files too. */
static bool is_own_name(const char *name) {
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS)
        return false;
    return string_equals(name + KEY_DIGITS, SUFFIX) ||
           string_starts_with(name + KEY_DIGITS, SUFFIX ".draft-");
}

static void trim(const struct cache *cache) {
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    VEC(struct entry) entries = {0};
    uint64_t total = 0;
    struct stat status;
    for (const struct dirent *each; (each = readdir(folder));) {
        if (!is_own_name(each->d_name) ||
            fstatat(dirfd(folder), each->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        vec_push(&entries, (struct entry){(uint64_t)status.st_mtim.tv_sec * 1000000000 +
                                              (uint64_t)status.st_mtim.tv_nsec,
                                          (uint64_t)status.st_size, intern(each->d_name)});
        total += (uint64_t)status.st_size;
    }
    vec_sort(&entries, compare_leading_u64);
    vec_each (entry, &entries) {
        if (total <= cache->most_bytes)
            break;
        unlinkat(dirfd(folder), entry->name, 0);
        total -= entry->size;
    }
    vec_free(&entries);
    closedir(folder);
}

void cache_close(struct cache *cache) {
    if (cache && cache->has_grown)
        trim(cache);
    free(cache);
}

static const char *path_of(const struct cache *cache, struct cache_key key) {
    return intern_format("%s/%s" SUFFIX, cache->folder, cache_key_name(key));
}

int cache_read(struct cache *cache, struct cache_key key) {
    int descriptor = file_open_regular(path_of(cache, key));
    if (descriptor >= 0)
        futimens(descriptor, NULL);
    return descriptor;
}

bool cache_draft(struct cache *cache, struct cache_key key, struct output_file *draft) {
    struct error ignored;
    return output_file_replace(draft, path_of(cache, key), &ignored);
}

void cache_commit(struct cache *cache, struct output_file *draft) {
    struct error ignored;
    /* One that cannot stay must not push the others out. */
    if ((uint64_t)lseek(draft->descriptor, 0, SEEK_END) > cache->most_bytes)
        output_file_discard(draft);
    else if (output_file_commit(draft, &ignored))
        cache->has_grown = true;
}

bool cache_map(struct cache *cache, struct cache_key key, struct bytes *content) {
    int descriptor = cache_read(cache, key);
    if (descriptor < 0)
        return false;
    struct bytes whole = {0};
    file_map_descriptor(descriptor, &whole);
    close(descriptor);
    if (whole.size >= sizeof(struct seal)) {
        size_t size = whole.size - sizeof(struct seal);
        struct seal seal = {key, XXH3_64bits(whole.data, size)};
        if (memcmp(whole.data + size, &seal, sizeof seal) == 0) {
            *content = (struct bytes){whole.data, size};
            return true;
        }
    }
    file_unmap(whole);
    return false;
}

void cache_unmap(struct bytes content) {
    file_unmap((struct bytes){content.data, content.size + sizeof(struct seal)});
}

void cache_put(struct cache *cache, struct cache_key key, const struct bytes *pieces,
               size_t count) {
    struct output_file draft;
    if (!cache_draft(cache, key, &draft))
        return;
    XXH3_state_t *checksum = XXH3_createState();
    XXH3_64bits_reset(checksum);
    bool is_written = true;
    for (const struct bytes *piece = pieces; is_written && piece < pieces + count; piece++) {
        XXH3_64bits_update(checksum, piece->data, piece->size);
        is_written = file_write_all(draft.descriptor, piece->data, piece->size);
    }
    struct seal seal = {key, XXH3_64bits_digest(checksum)};
    XXH3_freeState(checksum);
    if (is_written && file_write_all(draft.descriptor, &seal, sizeof seal))
        cache_commit(cache, &draft);
    else
        output_file_discard(&draft);
}
