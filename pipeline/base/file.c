#include "pipeline/base/file.h"

#include "pipeline/base/error.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool file_map_descriptor(int descriptor, struct bytes *content) {
    struct stat status;
    *content = (struct bytes){0};
    if (fstat(descriptor, &status) != 0)
        return false;
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    *content = (struct bytes){data, (size_t)status.st_size};
    return true;
}

bool file_map(const char *path, struct bytes *content) {
    int descriptor = file_open_regular(path);
    if (descriptor < 0)
        return false;
    bool mapped = file_map_descriptor(descriptor, content);
    close(descriptor);
    return mapped;
}

void file_unmap(struct bytes content) {
    if (content.size)
        munmap((void *)content.data, content.size);
}

/* The thread was reading a map, so it holds no lock that this needs, and it does not go on. */
static void explain_bus_error(int number, siginfo_t *fault, void *context) {
    (void)context;
    static atomic_flag is_told = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_told))
        pause();
    FILE *maps = fopen("/proc/self/maps", "re");
    for (char line[PATH_MAX + 128], *end;
         maps && fault->si_code == BUS_ADRERR && fgets(line, sizeof line, maps);) {
        uintptr_t address = (uintptr_t)fault->si_addr, first = strtoull(line, &end, 16);
        const char *path = strchr(line, '/');
        if (!path || address < first || address >= strtoull(end + 1, NULL, 16))
            continue;
        struct error error;
        error_format(&error,
                     "%.*s: shrank or became unreadable while it was read; wait until it is "
                     "written whole, and run the command again",
                     (int)strcspn(path, "\n"), path);
        error_print(&error);
        _exit(EXIT_FAILED);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void file_explain_bus_errors(void) {
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = explain_bus_error, .sa_flags = SA_SIGINFO}, NULL);
}

void file_drop_pages(struct bytes part) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    struct bytes pages = bytes_slice(part, -(uintptr_t)part.data % page, UINT64_MAX);
    if (pages.size >= page)
        madvise((void *)pages.data, pages.size / page * page, MADV_DONTNEED);
}

bool file_write_all(int descriptor, const void *data, size_t size) {
    for (const char *at = data; size;) {
        ssize_t written = write(descriptor, at, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        at += written;
        size -= (size_t)written;
    }
    return true;
}

int file_open_scratch(void) {
    const char *directory = getenv("TMPDIR");
    struct text name = {0};
    text_format(&name, "%s/tracemill.XXXXXX", directory && *directory ? directory : "/tmp");
    int descriptor = mkostemp(name.data, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(name.data);
    text_free(&name);
    return descriptor;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_same(const char *left, const char *right) {
    struct stat one, other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

const char *path_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

const char *path_directory(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return intern(".");
    return slash == path ? intern("/") : intern_format("%.*s", (int)(slash - path), path);
}

const char *path_normalize(const char *path) {
    bool absolute = path[0] == '/';
    struct text steps = {0}; /* each with a slash before it */
    size_t removable = 0;
    for (const char *at = path; *at; at += strspn(at, "/")) {
        size_t size = strcspn(at, "/");
        bool up = size == 2 && at[0] == '.' && at[1] == '.';
        if (up && removable) {
            steps.size = (size_t)(strrchr(text_string(&steps), '/') - steps.data);
            removable--;
        } else if (size && !(size == 1 && at[0] == '.') && !(up && absolute)) {
            text_format(&steps, "/%.*s", (int)size, at);
            removable += !up;
        }
        at += size;
    }
    const char *normal = intern(steps.size ? text_string(&steps) + !absolute
                                : absolute ? "/"
                                           : ".");
    text_free(&steps);
    return normal;
}

const char *path_absolute(const char *path) {
    char *resolved = realpath(path, NULL);
    const char *interned = intern(resolved ? resolved : path);
    free(resolved);
    return interned;
}

const char *path_below(const char *root, const char *path) {
    return intern_format("%s%s", root, path_normalize(intern_format("/%s", path)));
}

const char *path_of_programs(void) {
    char path[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", path, sizeof path - 1);
    path[size > 0 ? size : 0] = '\0';
    return path_directory(path);
}
