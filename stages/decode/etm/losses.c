#include "stages/decode/etm/losses.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/analysis/trust.h"
#include "pipeline/base/intern.h"

static const struct {
    enum problem_cause cause;
    const char *message, *remedy;
    const char *snapshot_remedy; /* for a debugger's snapshot, if it differs */
} losses[FIGURE_COUNT] = {
    [FIGURE_BARRIERS] = {CAUSE_SINK_BARRIER,
                         "The trace sink overwrote trace that had not been read, and marked the "
                         "place with a barrier.",
                         "Give perf a larger AUX buffer (-m ,64M), or trace less with --filter.",
                         "Give the sink a larger buffer, or trace less."},
    [FIGURE_OVERFLOWS] =
        {CAUSE_ETM_OVERFLOW,
         "A trace unit made trace faster than the sink took it, and dropped some.",
         "Trace fewer CPUs at once, or turn off branch broadcast, cycle counts and timestamps."},
    [FIGURE_BAD_PACKETS] =
        {CAUSE_BAD_PACKET,
         "The trace holds bytes that are no valid packet. Decoding resumed at the next "
         "synchronization.",
         "Copy the recording again; if it is the same, the trace path on the board corrupts data."},
    [FIGURE_BAD_FRAMES] =
        {CAUSE_BAD_FRAME,
         "The trace holds stray frame synchronization words. Decoding resumed at the next "
         "synchronization.",
         "Copy the recording again; if it is the same, the trace path on the board corrupts data."},
    [FIGURE_UNSYNCHRONIZED_BYTES] = {CAUSE_UNSYNCHRONIZED,
                                     "Some trace comes before any synchronization, or in a frame "
                                     "that is cut short, and cannot be decoded.",
                                     "Give perf a larger AUX buffer (-m ,64M), so that the start "
                                     "of the trace is not overwritten.",
                                     "Read the buffer in whole frames, from its oldest byte on."},
    [FIGURE_FOREIGN_BYTES] =
        {CAUSE_FOREIGN_TRACE_ID,
         "Some trace has a trace ID that belongs to no CPU in the recording.",
         "Record with a perf that is as new as the kernel, and with no other "
         "trace source on the sink.",
         "List a device for each trace source on the sink, with its TRCTRACEIDR."},
    [FIGURE_PATHLESS] =
        {CAUSE_Q_ELEMENTS,
         "The trace counts some instructions (Q elements) without saying which they were.",
         "Turn off Q elements in the trace unit."},
    [FIGURE_OPENCSD_FAULTS] =
        {CAUSE_OPENCSD_FAULT,
         "The installed OpenCSD could not follow the trace: it mishandles a branch instruction, a "
         "packet or the trace unit's setup.",
         "Build Tracemill against OpenCSD 1.6.1 or later, or leave out --engine opencsd."},
    [FIGURE_OPENCSD_SPECULATION] = {CAUSE_OPENCSD_SPECULATION,
                                    "The trace is speculative, and the installed OpenCSD is known "
                                    "to miss instructions in such trace.",
                                    "Build Tracemill against OpenCSD 1.6.1 or later."},
    [FIGURE_UNDATED_FRAGMENTS] =
        {CAUSE_UNDATED_TRACE,
         "Some trace has no time, so --time cannot place it. It counts as being at time 0.",
         "Record with perf record -T, or per CPU; or leave out --time.", "Leave out --time."},
    [FIGURE_COARSE_FRAGMENTS] =
        {CAUSE_COARSE_TIME,
         "Some trace has no timestamps on perf's clock, so --time took or left each fragment "
         "whole, by the time at which it ended. A window inside a fragment holds nothing.",
         "Widen the window to the end of the fragment, or leave out --time. Trace is on perf's "
         "clock only where each trace unit's ts_source is 1, and it was recorded with timestamps."},
};

void losses_report_figures(const uint64_t figures[FIGURE_COUNT], bool is_snapshot,
                           struct profile *out) {
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (figures[i] && losses[i].cause != CAUSE_NONE)
            problem_add(out, losses[i].cause, losses[i].message,
                        is_snapshot && losses[i].snapshot_remedy ? losses[i].snapshot_remedy
                                                                 : losses[i].remedy,
                        figures[i]);
}

static const char *kernel_remedy(const struct module *module, bool is_snapshot) {
    if (is_snapshot)
        return trust_snapshot_remedy;
    return module->finding.image->is_from_kcore
               ? "The kernel changed its code while it was traced. Record again while nothing "
                 "turns static keys, kprobes or ftrace on or off."
               : "The kernel patches its own code. Record with `perf record --kcore`, which saves "
                 "the code that ran.";
}

void losses_report_doubts(const struct module *module, uint64_t count, bool is_snapshot,
                          struct profile *out) {
    problem_add(
        out, module->finding.image->is_from_kcore ? CAUSE_PATCHABLE_KCORE : CAUSE_PATCHABLE_KERNEL,
        intern_format(
            "The flow reached words of %s that the kernel may have changed into or out of "
            "branches. Each time, it was left out up to the next address that the trace states.",
            module->path),
        kernel_remedy(module, is_snapshot), count, module->path);
}

void losses_report_contradictions(const struct module *module,
                                  const struct evidence_record *evidence, struct profile *out) {
    const struct image *image = module->finding.image;
    const char *message = trust_contradiction_message(module->path);
    if (module->is_kernel && image)
        problem_add(out, image->is_from_kcore ? CAUSE_CONTRADICTS_KCORE : CAUSE_CONTRADICTS_KERNEL,
                    message, kernel_remedy(module, evidence->is_of_snapshot),
                    evidence->contradictions, module->path);
    else if (module->finding.status == IMAGE_VERIFIED)
        problem_add(out, CAUSE_CONTRADICTS_VERIFIED, message,
                    "The build ID matches, so the code was changed in memory (by uprobes or a "
                    "debugger), or the trace is damaged. Record again without them.",
                    evidence->contradictions, module->path);
    else
        trust_report(evidence, module->is_withdrawn, out);
}
