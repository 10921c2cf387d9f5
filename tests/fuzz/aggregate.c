/* The aggregate stage, on streams that are whole but say anything. */
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *in = harness_file((struct bytes){data, size}), *out = harness_scratch("out.tmr");
    if (harness_run(aggregate_main, in, "-o", out) != 0)
        return 0;
    harness_require_stream(out);
    harness_run(aggregate_main, out, in, "-o", "/dev/null");
    return 0;
}
