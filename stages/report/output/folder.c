#include "stages/report/output/folder.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "stages/report/output/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Holds the drafts, which are named by their numbers in the manifest. */
#define DRAFTS ".tracemill-draft"

enum {
    DIRECTORY = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
    NEW_FILE = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC
};

struct folder {
    const char *path;
    int descriptor, drafts;
    bool is_new; /* this job made it, and has published nothing yet */
    struct manifest written;
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction earlier_actions[COUNT_OF(stop_signals)];
static volatile sig_atomic_t stop_signal;

static void note_signal(int number) {
    stop_signal = number;
}

static void defer_signals(void) {
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], NULL, &earlier_actions[i]);
        if (earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

static void obey_signals(void) {
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaction(stop_signals[i], &earlier_actions[i], NULL);
    if (stop_signal)
        raise(stop_signal);
}

bool folder_cannot_write(const struct folder *folder, const char *name, struct error *error) {
    return fail(error,
                "%s%s%s: cannot write: %s; check the path, its permissions and the free space, or "
                "choose another folder with -o",
                folder->path, *name ? "/" : "", name, strerror(errno));
}

static bool make_directories(const char *path) {
    if (mkdir(path, 0777) == 0)
        return true;
    const char *parent = path_directory(path);
    return errno == ENOENT && !string_equals(parent, path) &&
           (make_directories(parent) || errno == EEXIST) && mkdir(path, 0777) == 0;
}

static bool lock(struct folder *folder) {
    for (;;) {
        folder->is_new = make_directories(folder->path);
        if (!folder->is_new && errno != EEXIST)
            return false;
        folder->descriptor = open(folder->path, DIRECTORY);
        /* Some network file systems cannot lock a directory; there a job goes on without. */
        if (folder->descriptor < 0 || (flock(folder->descriptor, LOCK_EX) != 0 && errno == EINTR))
            return false;
        struct stat locked, named;
        if (fstat(folder->descriptor, &locked) != 0 ||
            (stat(folder->path, &named) == 0 && named.st_ino == locked.st_ino))
            return true;
        close(folder->descriptor); /* the job before this one failed, and removed it */
    }
}

static void remove_drafts(const struct folder *folder) {
    int descriptor = openat(folder->descriptor, DRAFTS, DIRECTORY | O_NOFOLLOW);
    DIR *drafts = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!drafts)
        return;
    for (const struct dirent *entry; (entry = readdir(drafts));)
        unlinkat(descriptor, entry->d_name, 0);
    closedir(drafts);
    unlinkat(folder->descriptor, DRAFTS, AT_REMOVEDIR);
}

struct folder *folder_open(const char *path, struct error *error) {
    struct folder *folder = memory_zeroed(1, sizeof *folder);
    *folder = (struct folder){path, -1, -1};
    defer_signals();
    if (lock(folder)) {
        remove_drafts(folder); /* those of a job that was killed */
        if (mkdirat(folder->descriptor, DRAFTS, 0777) == 0)
            folder->drafts = openat(folder->descriptor, DRAFTS, DIRECTORY | O_NOFOLLOW);
    }
    if (folder->drafts >= 0)
        return folder;
    folder_cannot_write(folder, "", error);
    folder_close(folder);
    return NULL;
}

int folder_create(struct folder *folder, const char *name, struct error *error) {
    const char *draft = intern_format("%zu", folder->written.names.count);
    int descriptor = -1;
    errno = stop_signal ? EINTR : EINVAL;
    if (!stop_signal && manifest_add(&folder->written, name))
        descriptor = openat(folder->drafts, draft, NEW_FILE, 0666);
    if (descriptor < 0)
        folder_cannot_write(folder, name, error);
    return descriptor;
}

static bool fill(int descriptor, struct bytes content) {
    bool ok = file_write_all(descriptor, content.data, content.size);
    return close(descriptor) == 0 && ok;
}

bool folder_write(struct folder *folder, const char *name, struct bytes content,
                  struct error *error) {
    int descriptor = folder_create(folder, name, error);
    return descriptor >= 0 &&
           (fill(descriptor, content) || folder_cannot_write(folder, name, error));
}

size_t folder_file_count(const struct folder *folder) {
    return folder->written.names.count;
}

uint64_t folder_size_without(const struct folder *folder, const char *name) {
    uint64_t size = 0;
    struct stat status;
    for (size_t i = 0; i < folder->written.names.count; i++)
        if (!string_equals(folder->written.names.items[i], name) &&
            fstatat(folder->drafts, intern_format("%zu", i), &status, 0) == 0)
            size += (uint64_t)status.st_size;
    return size;
}

/* The S_IFMT bits of a name, without following a link; 0 if it is absent. */
static mode_t kind_of(const struct folder *folder, const char *name) {
    struct stat status;
    return fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0
               ? status.st_mode & S_IFMT
               : 0;
}

static bool check_place(const struct folder *folder, const struct manifest *ours, const char *name,
                        struct error *error) {
    const char *parent = path_directory(name), *obstacle = NULL;
    mode_t parent_kind = kind_of(folder, parent), kind = kind_of(folder, name);
    if (parent_kind && parent_kind != S_IFDIR)
        obstacle = parent;
    else if (kind && (kind != S_IFREG || !manifest_has(ours, name)))
        obstacle = name;
    if (obstacle)
        return fail(error,
                    "%s/%s: is in the way, and Tracemill did not write it; move it, or choose "
                    "another folder with -o",
                    folder->path, obstacle);
    return !parent_kind || faccessat(folder->descriptor, parent, W_OK | X_OK, AT_EACCESS) == 0 ||
           folder_cannot_write(folder, parent, error);
}

static bool draft_manifest(const struct folder *folder, const char *draft,
                           const struct manifest *manifest) {
    struct text text = {0};
    manifest_print(manifest, &text);
    int descriptor = openat(folder->drafts, draft, NEW_FILE, 0666);
    bool ok = descriptor >= 0 && fill(descriptor, text_bytes(&text));
    text_free(&text);
    return ok;
}

static bool place(const struct folder *folder, const char *draft, const char *name) {
    return renameat(folder->drafts, draft, folder->descriptor, name) == 0;
}

static bool set_aside(const struct folder *folder, size_t index) {
    const char *name = folder->written.names.items[index], *aside = intern_format("old-%zu", index);
    /* With a link, the name is never absent, even if the job is killed. Some file systems have
     * none. */
    return linkat(folder->descriptor, name, folder->drafts, aside, 0) == 0 || errno == ENOENT ||
           renameat(folder->descriptor, name, folder->drafts, aside) == 0;
}

static void put_back(const struct folder *folder, size_t index) {
    const char *name = folder->written.names.items[index];
    if (!place(folder, intern_format("old-%zu", index), name) && errno == ENOENT)
        unlinkat(folder->descriptor, name, 0);
}

/* If one file cannot be placed, the old report comes back. */
static bool place_all(const struct folder *folder, struct error *error) {
    const struct words *names = &folder->written.names;
    for (size_t i = 0; i < names->count; i++) {
        bool is_aside = set_aside(folder, i);
        if (is_aside && place(folder, intern_format("%zu", i), names->items[i]))
            continue;
        folder_cannot_write(folder, names->items[i], error);
        for (size_t moved = i + is_aside; moved--;)
            put_back(folder, moved);
        return false;
    }
    return true;
}

static bool make_subfolders(const struct folder *folder) {
    vec_each (name, &folder->written.names)
        if (mkdirat(folder->descriptor, path_directory(*name), 0777) != 0 && errno != EEXIST)
            return false;
    return true;
}

static void remove_stale(const struct folder *folder, const struct manifest *ours) {
    vec_each (name, &ours->names) {
        const char *parent = path_directory(*name);
        if (manifest_has(&folder->written, *name) || kind_of(folder, parent) != S_IFDIR ||
            kind_of(folder, *name) != S_IFREG)
            continue;
        unlinkat(folder->descriptor, *name, 0);
        unlinkat(folder->descriptor, parent, AT_REMOVEDIR); /* fails unless it is empty */
    }
}

/* All that takes space comes first. While files move, the manifest lists both reports, so that the
 * next job can clear up after a kill. */
static bool replace(struct folder *folder, struct manifest *ours, struct error *error) {
    const struct words *names = &folder->written.names;
    vec_each (name, names)
        if (!check_place(folder, ours, *name, error))
            return false;
    vec_each (name, names)
        manifest_add(ours, *name);
    if (!draft_manifest(folder, "both", ours) || !draft_manifest(folder, "new", &folder->written) ||
        !make_subfolders(folder) || !place(folder, "both", MANIFEST_NAME))
        return folder_cannot_write(folder, "", error);
    folder->is_new = false;
    if (!place_all(folder, error))
        return false;
    remove_stale(folder, ours);
    return place(folder, "new", MANIFEST_NAME) || folder_cannot_write(folder, MANIFEST_NAME, error);
}

bool folder_publish(struct folder *folder, struct error *error) {
    struct manifest ours = {0};
    manifest_read(&ours, intern_format("%s/" MANIFEST_NAME, folder->path));
    if (!ours.names.count)
        manifest_recover(&ours, folder->path, &folder->written);
    bool ok = replace(folder, &ours, error);
    manifest_free(&ours);
    return ok;
}

void folder_close(struct folder *folder) {
    if (!folder)
        return;
    if (folder->drafts >= 0) {
        close(folder->drafts);
        remove_drafts(folder);
    }
    if (folder->is_new)
        rmdir(folder->path);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    manifest_free(&folder->written);
    free(folder);
    obey_signals();
}
