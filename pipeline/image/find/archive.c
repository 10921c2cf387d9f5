#include "pipeline/image/find/archive.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/build_id.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* An archive may unpack to this much, plus so many times its own size. */
enum { FREE_ALLOWANCE = 64 << 20, MAX_RATIO = 40, HEADER_COST = 512, BLOCK_SIZE = 1 << 16 };
#define TOO_LARGE                                                                                  \
    "it unpacks to far more than programs of its size would: the limit is 64 MB and 40 times its " \
    "size"
#define ARCHIVE_RECORDINGS "recordings"

struct member {
    const char *name;
    const char *key;     /* of the ID that it is filed under, or else of its identity; or NULL */
    struct image *image; /* NULL if it is no ELF file */
    struct bytes content;
};

struct image_archive {
    const char *path, *real_path, *failure;
    size_t users;
    pthread_mutex_t lock;
    struct archive *reader;
    int descriptor;
    bool started, finished;
    uint64_t allowance;
    VEC(struct member) members;
    bool is_lone;        /* one file, perhaps compressed, and no tar file */
    struct bytes packed; /* what is read in place of `path` */
};

static void finish(struct image_archive *archive) {
    if (archive->reader)
        archive_read_free(archive->reader);
    if (archive->descriptor >= 0)
        close(archive->descriptor);
    archive->reader = NULL;
    archive->descriptor = -1;
    archive->finished = true;
}

static void give_up(struct image_archive *archive, const char *cause) {
    archive->failure = intern(cause && *cause ? cause : "it is damaged");
    finish(archive);
}

static bool spend(struct image_archive *archive, uint64_t size) {
    bool is_allowed = size <= archive->allowance;
    archive->allowance -= is_allowed ? size : 0;
    return is_allowed;
}

static void start(struct image_archive *archive) {
    archive->started = true;
    struct bytes packed = archive->packed;
    struct stat status = {.st_size = (off_t)packed.size};
    if (!packed.size && ((archive->descriptor = file_open_regular(archive->path)) < 0 ||
                         fstat(archive->descriptor, &status) != 0)) {
        give_up(archive, strerror(errno));
        return;
    }
    archive->allowance = FREE_ALLOWANCE + (uint64_t)status.st_size * MAX_RATIO;
    archive->reader = archive_read_new();
    if (archive->is_lone) {
        archive_read_support_format_raw(archive->reader);
        archive_read_support_format_empty(archive->reader);
    } else {
        archive_read_support_format_tar(archive->reader);
        archive_read_support_format_zip(archive->reader);
    }
    archive_read_support_filter_bzip2(archive->reader);
    archive_read_support_filter_gzip(archive->reader);
    archive_read_support_filter_xz(archive->reader);
    archive_read_support_filter_zstd(archive->reader);
    if ((packed.size ? archive_read_open_memory(archive->reader, packed.data, packed.size)
                     : archive_read_open_fd(archive->reader, archive->descriptor, BLOCK_SIZE)) !=
        ARCHIVE_OK)
        give_up(archive, archive_error_string(archive->reader));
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
    const char *cause = NULL;
    /* A lone compressed file does not state its size beforehand, and a zip's member need not. */
    la_ssize_t size;
    while (!cause && (size = archive_read_data(archive->reader, block, BLOCK_SIZE)) != 0) {
        if (size < 0)
            cause = intern(archive_error_string(archive->reader));
        else if (!spend(archive, (uint64_t)size))
            cause = TOO_LARGE;
        else if (!file_write_all(memory, block, (size_t)size))
            cause = strerror(errno);
    }
    if (!cause && !file_map_descriptor(memory, content))
        cause = strerror(errno);
    free(block);
    close(memory);
    return cause;
}

/* `perf archive --all` puts the archive of files after the recording, in an outer one. */
static void enter_inner_archive(struct image_archive *archive, struct bytes content) {
    finish(archive);
    archive->packed = content;
    archive->finished = false;
    uint64_t allowance = archive->allowance;
    start(archive);
    archive->allowance = allowance;
}

static void add_member(struct image_archive *archive, const char *name, const char *id,
                       struct bytes content) {
    struct image *image = image_borrow(content, intern_format("%s:%s", archive->path, name));
    if (image) {
        image->borrows_content = false;
        id = id ? id : image_identity(image);
    }
    vec_push(&archive->members,
             (struct member){name, id ? build_id_key(id) : NULL, image, content});
}

static void read_member(struct image_archive *archive) {
    struct archive_entry *entry;
    int status = archive_read_next_header(archive->reader, &entry);
    if (status == ARCHIVE_EOF) {
        finish(archive);
        return;
    }
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) {
        give_up(archive, archive_error_string(archive->reader));
        return;
    }
    uint64_t size = (uint64_t)archive_entry_size(entry);
    if (!spend(archive, HEADER_COST) || size > archive->allowance) {
        give_up(archive, TOO_LARGE);
        return;
    }
    const char *name = path_normalize(intern(archive_entry_pathname(entry)));
    bool is_by_path = string_starts_with(name, ARCHIVE_RECORDINGS "/"),
         is_inner =
             !is_by_path && !archive->packed.size && size && string_ends_with(name, ".tar.bz2");
    const char *id = is_by_path ? NULL : id_in_name(name);
    if (!(id || is_by_path || is_inner) || archive_entry_filetype(entry) != AE_IFREG) {
        spend(archive, size);
        return;
    }
    struct bytes content = {0};
    const char *cause = copy_member(archive, &content);
    if (cause)
        give_up(archive, cause);
    else if (is_inner && content.size)
        enter_inner_archive(archive, content);
    else
        add_member(archive, name, id, content);
}

/* What a member is looked up by: its `name`, or else its `key`. */
struct wanted {
    const char *name, *key;
    bool is_kallsyms;
    size_t index; /* among those that fit */
};

static bool fits(const struct member *member, struct wanted wanted) {
    if (wanted.name)
        return member->name == wanted.name;
    if (wanted.is_kallsyms)
        return member->key == wanted.key && string_equals(path_basename(member->name), "kallsyms");
    return member->image && (wanted.key ? member->key == wanted.key
                                        : string_equals(path_basename(member->name), "vdso"));
}

static struct member find_member(struct image_archive *archive, struct wanted wanted) {
    struct member found = {0};
    pthread_mutex_lock(&archive->lock);
    if (!archive->started)
        start(archive);
    for (size_t i = 0; !found.name; i++) {
        while (i == archive->members.count && !archive->finished)
            read_member(archive);
        if (i == archive->members.count)
            break;
        if (fits(&archive->members.items[i], wanted) && wanted.index-- == 0)
            found = archive->members.items[i];
    }
    pthread_mutex_unlock(&archive->lock);
    return found;
}

const struct image *image_archive_find(struct image_archive *archive, const char *build_id,
                                       size_t index) {
    return find_member(archive, (struct wanted){.key = build_id_key(build_id), .index = index})
        .image;
}

const struct image *image_archive_vdso(struct image_archive *archive, size_t index) {
    return find_member(archive, (struct wanted){.index = index}).image;
}

struct bytes image_archive_kallsyms(struct image_archive *archive, const char *build_id) {
    return find_member(archive, (struct wanted){.key = build_id_key(build_id), .is_kallsyms = true})
        .content;
}

const char *image_archive_name(const char *recording, const char *path) {
    return path_below(path_below(ARCHIVE_RECORDINGS, recording), path);
}

struct bytes image_archive_file(struct image_archive *archive, const char *recording,
                                const char *path) {
    return find_member(archive, (struct wanted){image_archive_name(recording, path)}).content;
}

const struct image *image_archive_at(struct image_archive *archive, const char *recording,
                                     const char *path) {
    return find_member(archive, (struct wanted){image_archive_name(recording, path)}).image;
}

static const char *unpack(struct image_archive archive, struct bytes *content) {
    struct archive_entry *entry;
    *content = (struct bytes){0};
    archive.descriptor = -1;
    archive.is_lone = true;
    start(&archive);
    int status = archive.reader ? archive_read_next_header(archive.reader, &entry) : ARCHIVE_EOF;
    const char *cause = status == ARCHIVE_OK    ? copy_member(&archive, content)
                        : status == ARCHIVE_EOF ? NULL
                                                : intern(archive_error_string(archive.reader));
    if (cause)
        give_up(&archive, cause);
    finish(&archive);
    return archive.failure;
}

const char *file_unpack(const char *path, struct bytes *content) {
    return unpack((struct image_archive){path}, content);
}

struct image *image_unpack(struct bytes packed, const char *location) {
    struct bytes content;
    return packed.size && !unpack((struct image_archive){location, .packed = packed}, &content)
               ? image_adopt(content, location)
               : NULL;
}

void image_archive_check(struct image_archive *archive) {
    pthread_mutex_lock(&archive->lock);
    if (!archive->started)
        start(archive);
    pthread_mutex_unlock(&archive->lock);
}

const char *image_archive_complaint(struct image_archive *archive) {
    pthread_mutex_lock(&archive->lock);
    const char *failure = archive->failure;
    pthread_mutex_unlock(&archive->lock);
    return failure ? intern_format("The archive %s could not be read to its end: %s.",
                                   archive->path, failure)
                   : NULL;
}

static void destroy(struct image_archive *archive) {
    finish(archive);
    vec_each (member, &archive->members) {
        if (!member->image)
            file_unmap(member->content);
        image_close(member->image);
    }
    vec_free(&archive->members);
    file_unmap(archive->packed);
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
