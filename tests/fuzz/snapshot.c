/* A snapshot folder. Form feeds cut the input into its files; the last is the trace or a dump. */
#include "stages/extract/snapshot/snapshot.h"

#include "pipeline/base/file.h"
#include "tests/fuzz/harness.h"

#include <fcntl.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"snapshot.ini", "trace.ini", "core.ini", "source.ini",
                                        "data.bin"};
    const char *folder = getenv("FUZZ_SCRATCH");
    struct bytes rest = {data, size};
    for (size_t i = 0; folder && i < COUNT_OF(names); i++) {
        const uint8_t *end =
            i + 1 < COUNT_OF(names) && rest.size ? memchr(rest.data, '\f', rest.size) : NULL;
        size_t length = end ? (size_t)(end - rest.data) : rest.size;
        int file = open(path_below(folder, names[i]), O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (file < 0 || !file_write_all(file, rest.data, length))
            abort();
        close(file);
        rest = bytes_slice(rest, length + 1, SIZE_MAX);
    }
    struct options options = harness_options();
    struct memory_stream stream = harness_stream();
    struct error error = {0};
    if (!folder || (!snapshot_extract(folder, stream.writer, &error) && !*error.message))
        abort();
    struct profile results = {0};
    harness_decode(stream, &options, &results);
    profile_free(&results);
    return 0;
}
