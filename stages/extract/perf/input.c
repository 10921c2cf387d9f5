#include "stages/extract/perf/input.h"

#include "pipeline/base/file.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_to_end(int from, int to) {
    static char buffer[256 * 1024];
    for (;;) {
        ssize_t size = read(from, buffer, sizeof buffer);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0)
            return size == 0;
        if (!file_write_all(to, buffer, (size_t)size))
            return false;
    }
}

bool input_cannot_spool(const struct input *input, struct error *error) {
    return fail(error, "%s: cannot copy to a scratch file: %s; point TMPDIR at a folder with room",
                input->name, strerror(errno));
}

/* History must be read to its end before the first fragment is written, so a pipe goes to disk. */
static bool spool(struct input *input, struct error *error) {
    int scratch = file_open_scratch();
    bool copied = scratch >= 0 && copy_to_end(input->descriptor, scratch);
    if (!copied)
        input_cannot_spool(input, error);
    close(input->descriptor);
    input->descriptor = scratch;
    return copied;
}

bool input_open(struct input *input, const char *path, struct error *error) {
    bool is_stdin = string_equals(path, "-");
    *input =
        (struct input){.name = is_stdin ? "standard input" : path, .origin = "", .descriptor = -1};
    input->is_directory = !is_stdin && file_is_directory(path);
    const char *file = input->is_directory ? intern_format("%s/data", path) : path;
    input->descriptor = is_stdin ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return fail(error, "%s: cannot open: %s; check the path and its permissions", input->name,
                    strerror(errno));
    if (!S_ISREG(status.st_mode)) {
        if (!spool(input, error))
            return false;
    } else if (!is_stdin && !string_starts_with(path, "/dev/")) {
        input->origin = path_absolute(path);
        input->file = path_absolute(file);
    }
    return input_map(input, error);
}

bool input_map(struct input *input, struct error *error) {
    if (lseek(input->descriptor, 0, SEEK_SET) != 0 ||
        !file_map_descriptor(input->descriptor, &input->content))
        return fail(error, "%s: cannot read: %s; %s", input->name, strerror(errno),
                    errno == ENOMEM
                        ? "it is larger than the limit on address space, so raise `ulimit -v`"
                        : "copy it to a local disk");
    if (!input->content.size)
        return fail(error,
                    "%s: the file is empty; check that `perf record` ran to its end, and copy the "
                    "file again",
                    input->name);
    return true;
}

void input_close(struct input *input) {
    file_unmap(input->content);
    if (input->descriptor >= 0)
        close(input->descriptor);
}
