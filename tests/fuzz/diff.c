/* The patch of --diff. */
#include "stages/report/compare/patch/unified_diff.h"
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct unified_diff diff = {0};
    struct error error = {0};
    if (!unified_diff_read(&diff, harness_file((struct bytes){data, size}), &error) &&
        !*error.message)
        abort();
    unified_diff_free(&diff);
    return 0;
}
