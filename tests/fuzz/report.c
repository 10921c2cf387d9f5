/* The report stage, on streams that are whole but say anything: a folder, and every export. */
#include "pipeline/base/intern.h"
#include "pipeline/cli/formats.h"
#include "tests/fuzz/support/harness.h"

static void export_as(const char *in, const char *format) {
    harness_run(report_main, in, "--export", format, "-o", "/dev/null");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *in = harness_file((struct bytes){data, size});
    harness_run(report_main, in, "--baseline", harness_scratch("baseline"), "--gates",
                harness_scratch("gates.json"), "-o", harness_scratch("out"));
    export_as(in, "info");
    export_as(in, "disasm");
    for (const char *names = format_names(); *names; names += strspn(names, ", ")) {
        size_t length = strcspn(names, ",");
        export_as(in, intern_format("%.*s", (int)length, names));
        names += length;
    }
    return 0;
}
