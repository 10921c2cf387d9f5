#include "stages/decode/samples/cuts.h"

const struct cut cut_by_limit = {
    "[cut: chain too long]", CAUSE_CHAIN_LIMIT,
    "Call chains reached the kernel's limit, so their outermost callers are missing.",
    "Raise kernel.perf_event_max_stack with sysctl, and use `perf record --call-graph fp,DEPTH`."};

const struct cut cut_by_copy = {
    "[cut: stack copy too small]", CAUSE_STACK_COPY_LIMIT,
    "Stacks went on beyond the part that was recorded, so their outermost callers are missing.",
    "Record more of each stack: `perf record --call-graph dwarf,32768`."};

const struct cut cut_by_damage = {"[cut: damaged stack]", CAUSE_UNWIND_BAD_FRAME,
                                  "Unwinding led to a return address or a frame that cannot be "
                                  "right, so the callers from there on are missing.",
                                  "Check that the binaries are those that ran, and that "
                                  "hand-written assembly has CFI directives."};

const struct cut cut_by_frame_pointer = {
    "[cut: bad frame pointer]", CAUSE_BAD_FRAME_POINTER,
    "Frame pointers led to an address that is not code, so the callers from there on are missing.",
    "Build with `-fno-omit-frame-pointer`, or use `perf record --call-graph dwarf`."};

/* Only A64 stacks are unwound, so --call-graph dwarf is no remedy for other code. */
const struct cut cut_by_foreign_frame_pointer = {
    "[cut: bad frame pointer]", CAUSE_BAD_FRAME_POINTER,
    "Frame pointers led to an address that is not code, so the callers from there on are missing.",
    "Build the program and its libraries with `-fno-omit-frame-pointer`.", "not A64"};

const struct cut cut_by_missing_binary = {
    "[cut: binary missing]", CAUSE_UNWIND_NO_FILE,
    "Unwinding stopped in code whose file is not at hand, so its callers are missing.",
    "Supply the missing images with --symfs or --archive."};

const struct cut cut_by_missing_table = {
    "[cut: no unwind table]", CAUSE_UNWIND_NO_TABLE,
    "Unwinding stopped in code that no unwind table describes, so its callers are missing.",
    "Build with `-fasynchronous-unwind-tables` or `-g`, or use `perf record --call-graph fp`."};

const struct cut cut_by_architecture = {
    "[cut: not arm64]", CAUSE_UNWIND_ARCHITECTURE,
    "The stacks of `perf record --call-graph dwarf` are unwound only "
    "for 64-bit Arm code, so these have no user callers.",
    "Build with `-fno-omit-frame-pointer`, and use `perf record --call-graph fp`."};

const struct cut cut_by_exec = {"[no user stack]", CAUSE_NO_USER_STACK,
                                "The kernel ran for a thread whose user address was in no recorded "
                                "map, as happens during an exec.",
                                "If there are many, start the program under perf record, so that "
                                "all of its maps are recorded."};

const struct cut cut_by_deferral = {
    "[cut: user chain not recorded]", CAUSE_CHAIN_DEFERRED,
    "The kernel put off the user part of some chains, and the recording does not hold it.",
    "Use a larger buffer, `perf record -m 8M`, or plain `perf record --call-graph fp`."};

const struct cut cut_no_address = {
    "[address not recorded]", CAUSE_NO_SAMPLE_ADDRESS,
    "The kernel gave 0 as the address of samples, and no call chain "
    "to take it from, so where they were taken is not known.",
    "Use `perf record -g`. If that does not help, use a newer kernel: "
    "older ones on arm64 save no registers at a tracepoint."};

const struct cut cut_no_wait_stack = {
    "[address not recorded]", CAUSE_NO_SAMPLE_ADDRESS,
    "perf kept no stack for some waits, so where they began is not known.",
    "Record fewer programs, or use `perf record -e sched:sched_switch --switch-events -g`.",
    OFF_CPU_EVENT};

const struct cut cut_guest = {"[guest or hypervisor]"};
