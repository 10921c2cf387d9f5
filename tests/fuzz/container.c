/* perf.data and simpleperf files, and the decoding of whatever they turn out to hold. */
#include "stages/extract/perf/recording.h"
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct options options = harness_options();
    struct run_namer namer = {"fuzzed"};
    struct input input = {"input", "", .descriptor = -1, .content = {data, size}, .namer = &namer};
    struct memory_stream stream = harness_stream();
    struct error error = {0};
    if (!recording_extract(&input, &options, stream.writer, &error) && !*error.message)
        abort();
    table_free(&namer.runs);
    struct profile results = {0};
    harness_decode(stream, &options, &results);
    profile_free(&results);
    return 0;
}
