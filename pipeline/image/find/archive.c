#include "pipeline/image/find/archive.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* An archive may unpack to this much, plus so many times its own size. */
enum { FREE_ALLOWANCE = 64 << 20, MAX_RATIO = 40, BLOCK_SIZE = 1 << 16 };

/* libarchive and the libraries that it needs add 2 ms to the start of a stage, and most runs have
 * no archive. So it is loaded when one is first read. */
#define LIBARCHIVE "libarchive.so.13"
/* clang-format off */
#define LIBARCHIVE_CALLS(X) \
    X(read_new) X(read_free) X(read_support_format_tar) X(read_support_format_raw) X(read_support_filter_bzip2) \
    X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_zstd) \
    X(read_open_fd) X(read_open_memory) X(read_next_header) X(read_data) X(error_string) \
    X(entry_pathname) X(entry_size) X(entry_filetype)
/* clang-format on */
#define DECLARE_CALL(name) __typeof__(archive_##name) *(name);
#define LOAD_CALL(name)                                                                            \
    library.name = (__typeof__(library.name))dlsym(handle, "archive_" #name);                      \
    library.loaded &= library.name != NULL;

static struct {
    bool loaded;
    LIBARCHIVE_CALLS(DECLARE_CALL)
} library;

static void load_library(void) {
    void *handle = dlopen(LIBARCHIVE, RTLD_LAZY);
    if (!handle)
        return;
    library.loaded = true;
    LIBARCHIVE_CALLS(LOAD_CALL)
}

struct member {
    const char *key; /* see build_id_key() */
    struct image *image;
};

struct image_archive {
    const char *path, *real_path, *complaint;
    size_t users;
    pthread_mutex_t lock;
    struct archive *reader;
    int descriptor;
    bool started, finished;
    uint64_t allowance;
    VEC(struct member) members;
    struct bytes packed; /* a lone compressed file, in place of a tar file at `path` */
    const char *kallsyms_key;
    struct bytes kallsyms;
};

static void finish(struct image_archive *archive) {
    if (archive->reader)
        library.read_free(archive->reader);
    if (archive->descriptor >= 0)
        close(archive->descriptor);
    archive->reader = NULL;
    archive->descriptor = -1;
    archive->finished = true;
}

static void give_up(struct image_archive *archive, const char *cause) {
    archive->complaint = intern_format("The archive %s could not be read to its end: %s.",
                                       archive->path, cause && *cause ? cause : "it is damaged");
    finish(archive);
}

static void start(struct image_archive *archive) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    archive->started = true;
    if (!library.loaded) {
        give_up(archive, LIBARCHIVE " is not installed");
        return;
    }
    struct bytes packed = archive->packed;
    struct stat status = {.st_size = (off_t)packed.size};
    if (!packed.size && ((archive->descriptor = file_open_regular(archive->path)) < 0 ||
                         fstat(archive->descriptor, &status) != 0)) {
        give_up(archive, strerror(errno));
        return;
    }
    archive->allowance = FREE_ALLOWANCE + (uint64_t)status.st_size * MAX_RATIO;
    archive->reader = library.read_new();
    (packed.size ? library.read_support_format_raw
                 : library.read_support_format_tar)(archive->reader);
    library.read_support_filter_bzip2(archive->reader);
    library.read_support_filter_gzip(archive->reader);
    library.read_support_filter_xz(archive->reader);
    library.read_support_filter_zstd(archive->reader);
    if ((packed.size ? library.read_open_memory(archive->reader, packed.data, packed.size)
                     : library.read_open_fd(archive->reader, archive->descriptor, BLOCK_SIZE)) !=
        ARCHIVE_OK)
        give_up(archive, library.error_string(archive->reader));
}

/* The ID in PATH/ID, PATH/ID/elf, .build-id/xx/rest/debug and the like; NULL if there is none. */
static const char *id_in_name(const char *name) {
    const char *leaf = path_basename(name);
    if (string_equals(leaf, "elf") || string_equals(leaf, "debug") || string_equals(leaf, "vdso") ||
        string_equals(leaf, "kallsyms"))
        name = path_directory(name);
    leaf = path_basename(name);
    const char *parent = path_directory(name), *prefix = "";
    if (string_equals(path_basename(path_directory(parent)), ".build-id"))
        prefix = path_basename(parent);
    const char *id = intern_format("%s%.*s", prefix, (int)strcspn(leaf, "."), leaf);
    return build_id_is_valid(id) ? id : NULL;
}

/* Returns NULL, or why the member could not be copied. */
static const char *copy_member(struct image_archive *archive, struct bytes *content) {
    int memory = memfd_create("member", MFD_CLOEXEC);
    if (memory < 0)
        return strerror(errno);
    char *block = memory_zeroed(BLOCK_SIZE, 1);
    la_ssize_t size;
    /* A lone compressed file does not state its size beforehand. */
    for (uint64_t total = 0; (size = library.read_data(archive->reader, block, BLOCK_SIZE)) > 0;
         total += (uint64_t)size)
        if ((archive->packed.size && total > archive->allowance) ||
            !file_write_all(memory, block, (size_t)size))
            break;
    const char *cause = NULL;
    if (size < 0)
        cause = intern(library.error_string(archive->reader));
    else if (size > 0 || !file_map_descriptor(memory, content))
        cause = strerror(errno);
    free(block);
    close(memory);
    return cause;
}

static void read_member(struct image_archive *archive) {
    struct archive_entry *entry;
    int status = library.read_next_header(archive->reader, &entry);
    if (status == ARCHIVE_EOF) {
        finish(archive);
        return;
    }
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) {
        give_up(archive, library.error_string(archive->reader));
        return;
    }
    uint64_t cost = span_end((uint64_t)library.entry_size(entry), 512);
    if (cost > archive->allowance) {
        give_up(archive, "it unpacks to far more than programs of its size would");
        return;
    }
    archive->allowance -= cost;
    const char *name = intern(library.entry_pathname(entry)), *id = id_in_name(name);
    if (!id || library.entry_filetype(entry) != AE_IFREG)
        return;
    struct bytes content = {0};
    const char *cause = copy_member(archive, &content);
    if (cause) {
        give_up(archive, cause);
        return;
    }
    if (string_equals(path_basename(name), "kallsyms") && !archive->kallsyms_key) {
        archive->kallsyms_key = build_id_key(id);
        archive->kallsyms = content;
        return;
    }
    struct image *image = image_adopt(content, intern_format("%s:%s", archive->path, name));
    if (image)
        vec_push(&archive->members, (struct member){build_id_key(id), image});
}

static const struct image *find_member(struct image_archive *archive, const char *build_id,
                                       size_t index) {
    const char *key = build_id_key(build_id);
    if (!archive->started)
        start(archive);
    for (size_t i = 0;; i++) {
        while (i == archive->members.count && !archive->finished)
            read_member(archive);
        if (i == archive->members.count)
            return NULL;
        if (archive->members.items[i].key == key && index-- == 0)
            return archive->members.items[i].image;
    }
}

const struct image *image_archive_find(struct image_archive *archive, const char *build_id,
                                       size_t index) {
    pthread_mutex_lock(&archive->lock);
    const struct image *member = find_member(archive, build_id, index);
    pthread_mutex_unlock(&archive->lock);
    return member;
}

struct bytes image_archive_kallsyms(struct image_archive *archive, const char *build_id) {
    pthread_mutex_lock(&archive->lock);
    if (!archive->started)
        start(archive);
    while (!archive->kallsyms_key && !archive->finished)
        read_member(archive);
    pthread_mutex_unlock(&archive->lock);
    return archive->kallsyms_key == build_id_key(build_id) ? archive->kallsyms : (struct bytes){0};
}

struct image *image_unpack(struct bytes packed, const char *location) {
    struct image_archive archive = {location, .descriptor = -1, .packed = packed};
    struct archive_entry *entry;
    struct bytes content = {0};
    if (packed.size)
        start(&archive);
    bool is_read = archive.reader &&
                   library.read_next_header(archive.reader, &entry) == ARCHIVE_OK &&
                   !copy_member(&archive, &content);
    finish(&archive);
    return is_read ? image_adopt(content, location) : NULL;
}

struct image *image_open_compressed(const char *path) {
    struct bytes packed;
    if (!file_map(path, &packed))
        return NULL;
    struct image *image = image_unpack(packed, path);
    file_unmap(packed);
    return image;
}

const char *image_archive_complaint(struct image_archive *archive) {
    pthread_mutex_lock(&archive->lock);
    const char *complaint = archive->complaint;
    pthread_mutex_unlock(&archive->lock);
    return complaint;
}

static void destroy(struct image_archive *archive) {
    finish(archive);
    vec_each (member, &archive->members)
        image_close(member->image);
    vec_free(&archive->members);
    file_unmap(archive->kallsyms);
    pthread_mutex_destroy(&archive->lock);
    free(archive);
}

static struct {
    pthread_mutex_t lock;
    VEC(struct image_archive *) all;
} opened = {PTHREAD_MUTEX_INITIALIZER};

static void free_unused(void) {
    size_t kept = 0;
    vec_each (archive, &opened.all) {
        if ((*archive)->users)
            opened.all.items[kept++] = *archive;
        else
            destroy(*archive);
    }
    opened.all.count = kept;
}

struct image_archive *image_archive_open(const char *path) {
    const char *real_path = path_absolute(path);
    struct image_archive *archive = NULL;
    pthread_mutex_lock(&opened.lock);
    vec_each (known, &opened.all)
        archive = (*known)->real_path == real_path ? *known : archive;
    if (!archive) {
        free_unused();
        archive = memory_zeroed(1, sizeof *archive);
        *archive = (struct image_archive){path, .real_path = real_path, .descriptor = -1};
        pthread_mutex_init(&archive->lock, NULL);
        vec_push(&opened.all, archive);
    }
    archive->users++;
    pthread_mutex_unlock(&opened.lock);
    return archive;
}

void image_archive_close(struct image_archive *archive) {
    pthread_mutex_lock(&opened.lock);
    archive->users--;
    pthread_mutex_unlock(&opened.lock);
}
