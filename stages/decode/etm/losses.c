#include "stages/decode/etm/losses.h"

#include "pipeline/base/intern.h"

static const struct {
    const char *kind, *unit, *message, *remedy;
} losses[FIGURE_COUNT] = {
    [FIGURE_BARRIERS] = {"trace-lost", "time",
                         "The trace sink overwrote trace that had not been read, and marked the "
                         "place with a barrier.",
                         "Give perf a larger AUX buffer (-m ,64M), or trace less with --filter."},
    [FIGURE_OVERFLOWS] =
        {"trace-lost", "time",
         "A trace unit made trace faster than the sink took it, and dropped some.",
         "Trace fewer CPUs at once, or turn off branch broadcast, cycle counts and timestamps."},
    [FIGURE_BAD_PACKETS] =
        {"damaged-trace", "packet",
         "The trace holds bytes that are no valid packet. Decoding resumed at the next "
         "synchronization.",
         "Copy the recording again; if it is the same, the trace path on the board corrupts data."},
    [FIGURE_BAD_FRAMES] =
        {"damaged-trace", "frame",
         "The trace holds stray frame synchronization words. Decoding resumed at the next "
         "synchronization.",
         "Copy the recording again; if it is the same, the trace path on the board corrupts data."},
    [FIGURE_UNSYNCHRONIZED_BYTES] = {"trace-lost", "byte",
                                     "Some trace comes before any synchronization, or in a frame "
                                     "that is cut short, and cannot be decoded.",
                                     "Give perf a larger AUX buffer (-m ,64M), so that the start "
                                     "of the trace is not overwritten."},
    [FIGURE_FOREIGN_BYTES] = {"damaged-trace", "byte",
                              "Some trace has a trace ID that belongs to no CPU in the recording.",
                              "Record with a perf that is as new as the kernel, and with no other "
                              "trace source on the sink."},
    [FIGURE_PATHLESS] =
        {"trace-lost", "instruction",
         "The trace counts some instructions (Q elements) without saying which they were.",
         "Turn off Q elements in the trace unit."},
    [FIGURE_OPENCSD_FAULTS] =
        {"decoder-limit", "time",
         "The installed OpenCSD could not follow the trace: it mishandles a branch instruction, a "
         "packet or the trace unit's setup.",
         "Build Tracemill against OpenCSD 1.6.1 or later, or leave out --engine opencsd."},
    [FIGURE_OPENCSD_SPECULATION] = {"decoder-limit", "",
                                    "The trace is speculative, and the installed OpenCSD is known "
                                    "to miss instructions in such trace.",
                                    "Build Tracemill against OpenCSD 1.6.1 or later."},
    [FIGURE_UNDATED_FRAGMENTS] =
        {"no-time", "fragment",
         "Some trace has no time, so --time cannot place it. It counts as being at time 0.",
         "Record with perf record -T, or per CPU; or leave out --time."},
};

void losses_report_figures(const uint64_t figures[FIGURE_COUNT], struct profile *out) {
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (figures[i] && losses[i].kind)
            profile_add(out, problem, SEVERITY_LOSS, losses[i].kind, NULL, losses[i].message,
                        losses[i].remedy, losses[i].unit, figures[i]);
}

static const char *kernel_remedy(const struct module *module) {
    return module->finding.image->is_from_kcore
               ? "The kernel changed its code while it was traced. Record again while nothing "
                 "turns static keys, kprobes or ftrace on or off."
               : "The kernel patches its own code. Record with `perf record --kcore`, which saves "
                 "the code that ran.";
}

void losses_report_doubts(const struct module *module, uint64_t count, struct profile *out) {
    profile_add(
        out, problem, SEVERITY_LOSS, "contradiction", module->path,
        intern_format(
            "The flow reached words of %s that the kernel may have changed into or out of "
            "branches. Each time, it was left out up to the next address that the trace states.",
            module->path),
        kernel_remedy(module), "time", count);
}

void losses_report_contradictions(const struct module *module, uint64_t count,
                                  struct profile *out) {
    const char *consequence =
        module->is_withdrawn
            ? "No build ID vouches for the file, so it is taken to be another build, and nothing "
              "is counted for it."
            : "Each time, what ran since the last stated address was left out, up to the next one.";
    const char *remedy =
        module->is_kernel && module->finding.image ? kernel_remedy(module)
        : module->finding.status == IMAGE_VERIFIED
            ? "The build ID matches, so the code was changed in memory (by uprobes or a debugger), "
              "or the trace is damaged. Record again without them."
            : "Pass the very binary that ran, and record with build IDs (perf record "
              "--buildid-all).";
    profile_add(
        out, problem, SEVERITY_LOSS, "contradiction", module->path,
        intern_format("The trace contradicts the code of %s. %s", module->path, consequence),
        remedy, "time", count);
}
