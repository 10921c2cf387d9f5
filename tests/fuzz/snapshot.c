/* A snapshot folder. Form feeds cut the input into its files; the last is the trace or a dump. */
#include "stages/extract/snapshot/snapshot.h"

#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"snapshot.ini", "trace.ini", "core.ini", "source.ini",
                                        "data.bin"};
    struct bytes rest = {data, size};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint8_t *end =
            i + 1 < COUNT_OF(names) && rest.size ? memchr(rest.data, '\f', rest.size) : NULL;
        size_t length = end ? (size_t)(end - rest.data) : rest.size;
        harness_write(harness_scratch(names[i]), bytes_slice(rest, 0, length));
        rest = bytes_slice(rest, length + 1, SIZE_MAX);
    }
    struct options options = harness_options();
    struct memory_stream stream = harness_stream();
    struct error error = {0};
    struct run_namer namer = {"fuzzed"};
    if (!snapshot_extract(harness_scratch("."), &namer, stream.writer, &error) && !*error.message)
        abort();
    table_free(&namer.runs);
    struct profile results = {0};
    harness_decode(stream, &options, &results);
    profile_free(&results);
    return 0;
}
