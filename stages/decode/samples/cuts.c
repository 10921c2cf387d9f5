#include "stages/decode/samples/cuts.h"

const struct cut cut_by_limit = {
    "[cut: chain too long]", SEVERITY_LOSS, "stack-cut",
    "Call chains reached the kernel's limit, so their outermost callers are missing.",
    "Raise kernel.perf_event_max_stack with sysctl, and record with --call-graph fp,DEPTH."};

const struct cut cut_by_copy = {
    "[cut: stack copy too small]", SEVERITY_LOSS, "stack-cut",
    "Stacks went on beyond the part that was recorded, so their outermost callers are missing.",
    "Record more of each stack: --call-graph dwarf,32768."};

const struct cut cut_by_damage = {"[cut: damaged stack]", SEVERITY_LOSS, "damaged-stack",
                                  "Unwinding led to a return address or a frame that cannot be "
                                  "right, so the callers from there on are missing.",
                                  "Check that the binaries are those that ran, and that "
                                  "hand-written assembly has CFI directives."};

const struct cut cut_by_frame_pointer = {
    "[cut: bad frame pointer]", SEVERITY_LOSS, "damaged-stack",
    "Frame pointers led to an address that is not code, so the callers from there on are missing.",
    "Build with -fno-omit-frame-pointer, or record with --call-graph dwarf."};

const struct cut cut_by_missing_binary = {
    "[cut: binary missing]", SEVERITY_LOSS, "stack-cut",
    "Unwinding stopped in code whose file is not at hand, so its callers are missing.",
    "Supply the missing images with --symfs or --archive."};

const struct cut cut_by_missing_table = {
    "[cut: no unwind table]", SEVERITY_LOSS, "stack-cut",
    "Unwinding stopped in code that no unwind table describes, so its callers are missing.",
    "Build with -fasynchronous-unwind-tables or -g, or record with --call-graph fp."};

const struct cut cut_by_architecture = {"[cut: not arm64]", SEVERITY_LOSS, "unsupported-unwinding",
                                        "Stacks recorded with --call-graph dwarf are unwound only "
                                        "for 64-bit Arm code, so these have no user callers.",
                                        "Record with --call-graph fp."};

const struct cut cut_by_exec = {"[no user stack]", SEVERITY_NOTE, "no-user-stack",
                                "The kernel ran for a thread whose user address was in no recorded "
                                "map, as happens during an exec.",
                                "If there are many, start the program under perf record, so that "
                                "all of its maps are recorded."};

const struct cut cut_by_deferral = {
    "[cut: user chain not recorded]", SEVERITY_LOSS, "stack-cut",
    "The kernel put off the user part of some chains, and the recording does not hold it.",
    "Give perf a larger buffer (-m 8M), or record with plain --call-graph fp."};

const struct cut cut_no_address = {"[address not recorded]", SEVERITY_LOSS, "no-sample-address",
                                   "The kernel gave 0 as the address of samples, and no call chain "
                                   "to take it from, so where they were taken is not known.",
                                   "Record with -g. If that does not help, use a newer kernel: "
                                   "older ones on arm64 save no registers at a tracepoint."};

const struct cut cut_guest = {"[guest or hypervisor]"};
