/* SPE packets. The first byte chooses the core, and whether they are a snapshot. */
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint64_t cores[] = {0x413fd0c1, 0xc00fac40, 0x480fd060, 0};
    if (size < 2)
        return 0;
    struct options options = harness_options();
    options.ordered = data[0] & 8;
    struct memory_stream stream = harness_part();
    writer_emit(stream.writer, event, .name = "arm_spe_0//", .source = SOURCE_SPE, .config = 1,
                .period = 256);
    writer_emit(stream.writer, clock, .shift = 10, .multiplier = 1024);
    writer_emit(stream.writer, spe_unit, 0, cores[data[0] % COUNT_OF(cores)]);
    writer_emit(stream.writer, fragment, FRAGMENT_SPE, .place = 2, .tid = 1,
                .flags = data[0] & 4 ? FRAGMENT_SNAPSHOT : 0, .size = size - 1,
                .data = {data + 1, size - 1});
    struct profile results = {0};
    harness_decode(stream, &options, &results);
    profile_free(&results);
    return 0;
}
