/* Puts into words why a module's code or names were not at hand. */
#include "stages/decode/context/modules.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"

static void report_refusal(const struct module *module, enum problem_cause cause, uint64_t count,
                           struct profile *out) {
    const char *why = *module->build_id ? intern_format("its build ID is not %s", module->build_id)
                                        : "its code is not that in kcore";
    /* Where the file was found stays out of the report, unless the user named it. */
    const char *file = module->is_kernel ? module->finding.refused
                                         : intern_format("The copy of %s at hand", module->path);
    problem_add(
        out, cause, intern_format("%s is not the one that ran: %s. It was not used.", file, why),
        module->is_kernel
            ? "Pass the very kernel that ran to --vmlinux, and its modules under --symfs."
            : "Pass the very binary that ran: run `perf archive` on the recording machine "
              "and give the result to --archive, or put the file under --symfs.",
        count, module->path,
        module->is_kernel ? intern_format("%s %s", module->build_id, module->finding.refused)
                          : module->build_id);
}

void module_report_refusal(const struct module *module, struct profile *out) {
    report_refusal(module, CAUSE_FILE_REFUSED, 1, out);
}

void module_report_absence(const struct modules *modules, const struct module *module,
                           enum absent_for need, uint64_t count, struct profile *out) {
    bool is_trace = need == ABSENT_FOR_TRACE;
    struct problem_details problem = {.count = count, .image_path = module->path};
    enum problem_cause cause;
    if (module->finding.status == IMAGE_WRONG) {
        report_refusal(module, is_trace ? CAUSE_TRACE_WRONG_FILE : CAUSE_SAMPLE_WRONG_FILE, count,
                       out);
        return;
    }
    if (module == modules->remapped) {
        cause = is_trace ? CAUSE_TRACE_REMAPPED : CAUSE_SAMPLE_REMAPPED;
        problem.message = "Two files were mapped at one address while a piece of trace was "
                          "recorded, and nothing says which of them ran when.";
        problem.remedy = "Record per CPU with timestamps (cs_etm/timestamp/), or start tracing "
                         "after the exec or dlopen.";
    } else if (module == modules->unmapped) {
        cause = is_trace ? CAUSE_TRACE_NO_MAP : CAUSE_SAMPLE_NO_MAP;
        problem.message = "Code ran at addresses that no map in the recording covers.";
        problem.remedy = "Start the program under perf record, so that all of its maps are "
                         "recorded. For firmware, add a memory dump, or give the image to --load.";
    } else if (module->is_anonymous) {
        cause = is_trace ? CAUSE_TRACE_ANONYMOUS : CAUSE_SAMPLE_ANONYMOUS;
        problem.message =
            "Code ran in memory that no file backs, as code from a JIT compiler does.";
        problem.remedy =
            "For samples, put the compiler's perf-PID.map beside the recording. For trace, turn "
            "the compiler off, or leave its code out with perf record --filter.";
    } else if (module->finding.image && !module->code.count && module->is_kernel) {
        cause = is_trace ? CAUSE_TRACE_KERNEL_UNPLACED : CAUSE_SAMPLE_KERNEL_UNPLACED;
        problem.message =
            "The recording does not say where the kernel was loaded, or its file has no symbols.";
        problem.remedy =
            "Record as root with kernel.kptr_restrict=0, or pass --kallsyms from that boot.";
    } else if (module->finding.image) {
        cause = is_trace ? CAUSE_TRACE_OUTSIDE_FILE : CAUSE_SAMPLE_OUTSIDE_FILE;
        problem.message = intern_format(
            "Code ran in the map of %s, outside the code that the file holds.", module->path);
        problem.remedy =
            module->is_kernel
                ? "Record with `perf record --kcore`, which also saves the code of modules."
                : "Pass the whole binary that ran, not a debug file or a part of it.";
    } else if (module->names.count && !is_trace) {
        cause = CAUSE_SAMPLE_NO_SYMBOL;
        problem.message = intern_format(
            "Some addresses in %s have no name among the symbols at hand.", module->path);
        problem.remedy = "Pass the file itself, with --vmlinux or --symfs.";
    } else {
        cause = is_trace ? CAUSE_TRACE_NO_FILE : CAUSE_SAMPLE_NO_FILE;
        problem.subject = module->build_id;
        problem.message =
            intern_format("%s was not found%s%s.", module->path,
                          *module->build_id ? " with build ID " : "", module->build_id);
        problem.remedy = module->is_kernel
                             ? "Pass the kernel that ran to --vmlinux, or for names alone "
                               "--kallsyms. For trace, record with `perf record --kcore`."
                             : "Pass a copy of the recording machine's files to --symfs, or the "
                               "result of `perf archive` to --archive.";
    }
    problem_put(out, cause, problem);
}
