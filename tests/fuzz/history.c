/* One night's file among the sound ones of a history. Whatever it holds, the report is written. */
#include "tests/fuzz/support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    harness_write(harness_scratch("history/000000-0000000000000000.json"),
                  (struct bytes){data, size});
    if (harness_run(report_main, harness_scratch("baseline/profile.tmr"), "--history",
                    harness_scratch("history"), "-o", harness_scratch("out")) != 0)
        abort();
    return 0;
}
