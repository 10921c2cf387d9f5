/* Puts into words why a module's code or names were not at hand. */
#include "stages/decode/context/modules.h"

#include "pipeline/analysis/problems.h"
#include "pipeline/base/intern.h"
#include "pipeline/base/text.h"
#include "pipeline/image/find/this_machine.h"

#include <inttypes.h>

#define PACK_REMEDY                                                                                \
    "Run `tracemill pack` or `perf archive` on the recording machine and give the result to "      \
    "--archive, or put a copy of its files under --symfs."

static void report_refusal(const struct module *module, enum problem_cause cause, uint64_t count,
                           struct profile *out) {
    const char *why = *module->build_id ? intern_format("its build ID is not %s", module->build_id)
                      : module->presumed_id ? "it differs from the recording machine's own"
                                            : "its code is not that in kcore";
    /* Where the file was found stays out of the report, unless the user named it. */
    const char *file = module->is_kernel ? module->finding.refused
                                         : intern_format("The copy of %s at hand", module->path);
    problem_add(
        out, cause, intern_format("%s is not the one that ran: %s. It was not used.", file, why),
        module->is_kernel
            ? "Pass the very kernel that ran to --vmlinux, and its modules under --symfs."
            : "Pass the very binary that ran. " PACK_REMEDY,
        count, module->path,
        module->is_kernel ? intern_format("%s %s", module->build_id, module->finding.refused)
                          : module->build_id);
}

void module_report_refusal(const struct module *module, struct profile *out) {
    report_refusal(module, CAUSE_FILE_REFUSED, 1, out);
}

static void explain_memory(const struct module *module, struct problem_details *problem) {
    problem->message = "Code ran in memory that no file backs, as code from a JIT compiler does.";
    problem->remedy =
        "Have the compiler write a jit-PID.dump, record with `perf record -k mono`, "
        "and keep the dump beside the recording. For samples, its perf-PID.map will do.";
    if (module->finding.obstacle) {
        problem->message = intern_format("%s %s", problem->message, module->finding.obstacle);
    } else if (module->covered) {
        const struct mapping *file = module->covered;

        const struct image *image = file->module->finding.image;
        const char *address = "ADDRESS";
        vec_each (span, &file->module->code) {
            uint64_t lowest = span->address;
            vec_each (segment, &image->segments)
                lowest = min_u64(lowest, segment->address);
            if (span == file->module->code.items || span->offset <= file->offset)
                address = intern_format("%" PRIx64, file->start - file->offset + span->offset -
                                                        span->address + lowest);
        }
        problem->message = intern_format(
            "Code ran in memory that no file backs, which was mapped over %s.", file->module->path);
        problem->remedy = intern_format(
            "If that is a copy of the file's code, as for huge pages, pass `--load FILE@%s` "
            "with your copy of the file.",
            address);
    }
}

static void explain_no_file(const struct modules *modules, const struct module *module,
                            bool is_trace, struct problem_details *problem) {
    const char *path = module->path;
    const struct options *options = modules->options;
    problem->subject = module->build_id;
    problem->remedy =
        !module->is_kernel ? PACK_REMEDY
        : is_trace ? "Pass the kernel that ran to --vmlinux, or record with `perf record --kcore`."
                   : "Pass the kernel that ran to --vmlinux. For names alone, run `sudo cat "
                     "/proc/kallsyms > kallsyms` "
                     "on the recording machine before it restarts, and add `--kallsyms kallsyms`.";
    if (module->doubt == MAP_PATH_SHARED) {
        problem->message = intern_format(
            "Different files were mapped from %s, as in two containers or after a rebuild, and the "
            "recording does not say which build each was. None was used.",
            path);
        problem->remedy =
            "Record with `perf record --buildid-mmap`, which gives each map its own build ID.";
    } else if (module->finding.obstacle) {
        problem->message = module->finding.obstacle;
    } else if (module->doubt == MAP_FILE_CHANGED) {
        problem->message = intern_format("%s has changed on this machine since it ran, or was a "
                                         "container's, and the recording has no build ID for it.",
                                         path);
        problem->remedy = "Put the file that ran under --symfs, or record again.";
    } else if (module->is_kernel && (options->vmlinux || options->kallsyms)) {
        problem->message = intern_format("No usable file has the %s of %s.",
                                         module->names.count ? "code" : "code or names", path);
    } else if (*module->build_id) {
        problem->message =
            intern_format("%s was not found with build ID %s.", path, module->build_id);
    } else if (module->is_kernel || module->presumed_id) {
        problem->message = intern_format("%s was not found.", path);
    } else if (string_equals(path, VDSO_PATH)) {
        problem->message =
            "The recording has no build ID for " VDSO_PATH ", and the caches and archives "
            "that were given do not hold exactly one.";
    } else {
        problem->message = intern_format("The recording has no build ID for %s, and does not show "
                                         "that this machine's files ran. "
                                         "No copy is under --symfs.",
                                         path);
    }
}

void module_report_absence(const struct modules *modules, const struct module *module,
                           enum absent_for need, uint64_t count, struct profile *out) {
    bool is_trace = need == ABSENT_FOR_TRACE;
    struct problem_details problem = {.count = count, .image_path = module->path};
    bool is_kernel_hidden = modules->kernel.symbol && !modules->kernel.address;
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
        explain_memory(module, &problem);
    } else if (module->is_kernel && !module->code.count && !module->names.count &&
               (module->finding.image || is_kernel_hidden)) {
        cause = is_trace ? CAUSE_TRACE_KERNEL_UNPLACED : CAUSE_SAMPLE_KERNEL_UNPLACED;
        problem.message = is_kernel_hidden
                              ? "The recording does not say where the kernel was loaded: "
                                "kernel.kptr_restrict hid its addresses from perf."
                              : "The recording does not say where the kernel was loaded, or its "
                                "file has no symbols.";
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
        explain_no_file(modules, module, is_trace, &problem);
    }
    problem_put(out, cause, problem);
}

static void report_needless(const char *option, const char *path, struct profile *out) {
    if (path)
        problem_add(out, CAUSE_UNUSED_FILE,
                    intern_format("%s %s was not used: the recording has no map of the kernel.",
                                  option, path),
                    "Leave the option out, or record the kernel too.", .subject = option);
}

void modules_report_unused(struct modules *modules, struct profile *out) {
    const struct options *options = modules->options;
    if (!modules->has_kernel_map) {
        report_needless("--vmlinux", options->vmlinux, out);
        report_needless("--kallsyms", options->kallsyms, out);
    } else {
        /* A file that the user named is checked, even if nothing needed it. */
        if (options->vmlinux)
            finder_find(modules->finder, intern(KERNEL_PATH), modules->kernel.build_id);
        if (options->kallsyms)
            finder_kallsyms(modules->finder, NULL);
    }
    for (struct complaint complaint; finder_take_complaint(modules->finder, &complaint);)
        problem_put(out, complaint.cause, complaint.details);
}
