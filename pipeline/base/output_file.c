#include "pipeline/base/output_file.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *draft_name(const struct output_file *file) {
    return intern_format("%s.draft-%d", file->final_path, (int)getpid());
}

static bool cannot_write(const struct output_file *file, struct error *error) {
    return fail(error, "%s: cannot write: %s; check the path, its permissions and the free space",
                file->name, strerror(errno));
}

static bool open_draft(struct output_file *file, struct error *error) {
    /* A nameless draft leaves nothing behind if the process is killed. */
    file->descriptor =
        open(path_directory(file->final_path), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (file->descriptor < 0) {
        file->draft_path = draft_name(file);
        file->descriptor = open(file->draft_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    return file->descriptor >= 0 || cannot_write(file, error);
}

bool output_file_open(struct output_file *file, const char *path, struct error *error) {
    *file = (struct output_file){.descriptor = STDOUT_FILENO, .name = "standard output"};
    if (!path || string_equals(path, "-") || string_equals(path, "/dev/stdout"))
        return true;
    file->name = path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file->descriptor >= 0 || cannot_write(file, error);
    }
    char *target = realpath(path, NULL); /* write through a symbolic link, not over it */
    file->final_path = intern(target ? target : path);
    free(target);
    if (!open_draft(file, error))
        return false;
    if (exists) /* a private file stays so; some file systems have no modes */
        (void)fchmod(file->descriptor, status.st_mode & ACCESSPERMS);
    return true;
}

bool output_file_replace(struct output_file *file, const char *path, struct error *error) {
    *file = (struct output_file){.name = path, .final_path = path};
    return open_draft(file, error);
}

static bool name_draft(struct output_file *file) {
    const char *name = draft_name(file);
    if (linkat(AT_FDCWD, intern_format("/proc/self/fd/%d", file->descriptor), AT_FDCWD, name,
               AT_SYMLINK_FOLLOW) != 0)
        return false;
    file->draft_path = name;
    return true;
}

bool output_file_commit(struct output_file *file, struct error *error) {
    bool done = !file->final_path ||
                ((file->draft_path || name_draft(file)) &&
                 rename(file->draft_path, file->final_path) == 0) ||
                cannot_write(file, error);
    if (done)
        file->draft_path = NULL;
    output_file_discard(file);
    return done;
}

void output_file_discard(struct output_file *file) {
    if (file->draft_path)
        unlink(file->draft_path);
    if (file->descriptor != STDOUT_FILENO)
        close(file->descriptor);
}
