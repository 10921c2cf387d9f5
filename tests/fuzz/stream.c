/* The record stream. Decode acts on records before the checksum at the end can warn it. */
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct options options = harness_options();
    options.ordered = size % 2;
    struct profile results = {0};
    harness_decode_file(harness_file((struct bytes){data, size}), &options, &results);
    profile_free(&results);
    return 0;
}
