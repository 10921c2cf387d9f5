/* The report stage, on streams that are whole but say anything: a folder, and every export. */
#include "pipeline/base/intern.h"
#include "pipeline/cli/formats.h"
#include "tests/fuzz/support/harness.h"

#include <sys/resource.h>

/* One record can ask for 2^60 rows. An export must then stop when its file is full. */
enum { LARGEST_FILE = 8 << 20 };

static void export_as(const char *in, const char *format) {
    harness_run(report_main, in, "--export", format, "-o", harness_scratch("export"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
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
