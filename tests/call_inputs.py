"""A small server and a small kernel, whose flows tests cut and splice."""
from programs import RECORDED_AS, build
from support import ROOT, run
from synth import (Block, Branch, Context, Elf, Etm, Gap, Mapping, Recording, Trap, TrapKind,
                   emulate)

TID, REQUESTS, SLOW_REQUEST = 1000, 200, 137
VISITS = ROOT / "samples/visits"
VISITS_ARGUMENTS = VISITS / "etm.data", "--symfs", VISITS / "symfs", "--source-root", VISITS / "src"
SOURCE = r"""#include <unistd.h>
#define OWN __attribute__((noipa))
volatile int sink, *volatile where = &sink;
OWN void bill(void) { sink++; }
void (*volatile done)(void) = bill;
OWN void rehash(void) { for (int i = 0; i < 900; i++) sink += i; }
static inline __attribute__((always_inline)) void notify(void)
{
    done(); /* the call */
}
OWN void finish(void) { notify(); sink++; }
OWN void lookup(int n)
{
    for (int i = 0; i <= n % 4; i++)
        sink += *where;
    if (n == 137)
        rehash();
    sink++;
}
OWN void serve(int n) { lookup(n); finish(); sink++; }
OWN void on_signal(void) { sink++; }
static OWN void abort(void) { _exit(0); }
OWN void give_up(void) { abort(); /* gives up */ }
int main(void)
{
    for (int i = 0; i < 200; i++) {
        serve(i);
        if (i % 20 == 0)
            getppid();
    }
    on_signal();
    give_up();
}
"""
KERNEL_FUNCTIONS = {
    "_stext": "blr x1; eret",
    "__arm64_sys_getppid": "nop; nop; ret",
    "handle_percpu_devid_irq": "blr x2; ret",
    "timer": "nop; ret",
    "__schedule": "bl stop_trace; bl start_trace; ret",
    "stop_trace": "isb; ret",
    "start_trace": "nop; isb; ret",
    "buggy": "nop; ldr x0, [x0]; ret",
    "do_fault": "bl die",
    "die": "bl panic",
    "panic": "nop; b panic",
}


def line_of(words):
    return 1 + SOURCE[:SOURCE.index(words)].count("\n")


class Server:
    """`whole` ends in abort(), and `flow` just before the call that leads there."""

    def __init__(self, folder):
        self.folder = folder
        self.execution = emulate(build(folder, {"server.c": SOURCE}, ["-O2", "-g", "-static"]),
                                 recorded_as=RECORDED_AS, tid=TID)
        self.execution.install(folder / "symfs")
        self.whole = self.execution.flow
        self.flow = self.whole[:self.step_at("give_up")]
        self.kernel = None

    def step_at(self, name, occurrence=0):
        start = self.execution.symbol(name).start
        return [index for index, step in enumerate(self.whole)
                if isinstance(step, Block) and step.start == start][occurrence]

    def recording(self, etm=Etm(), **how):
        recording = Recording(etm=etm, cpus=(0, 1), **how)
        if self.kernel:
            code = self.kernel.code_segment()
            start = self.kernel.symbol("_stext").start
            recording.mmap(-1, Mapping("[kernel.kallsyms]_stext", start, code.address + code.file_size - start, start))
        recording.start_process(TID, "server", self.execution.mappings)
        return recording

    def arguments(self, recording):
        kernel = ("--vmlinux", self.kernel.path) if self.kernel else ()
        return recording.write(self.folder / "perf.data"), "--symfs", self.folder / "symfs", *kernel

    def traced(self, *flows, exits=True, etm=Etm(), **how):
        """The arguments for a recording with one fragment of each flow, on two CPUs in turn."""
        recording = self.recording(etm, **how)
        for number, flow in enumerate(flows):
            recording.trace(flow if isinstance(flow[0], Context) else [Context(TID), *flow], cpu=number % 2)
        if exits:
            recording.exit(TID)
        return self.arguments(recording)

    def wild_call(self, target=0x44444444):
        """The 41st request calls through a damaged pointer."""
        return [*self.whole[:self.step_at("bill", 40)], Trap(target, target, TrapKind.INSTRUCTION_FAULT)]

    def bad_access(self, kind=TrapKind.DATA_FAULT):
        """The flow up to a fault at the second instruction of a lookup, and the flow from there."""
        at = self.step_at("lookup", 40)
        block = self.whole[at]
        return ([*self.whole[:at], Trap(block.start, block.start + 4, kind)],
                [block._replace(start=block.start + 4), *self.flow[at + 1:]])

    def handler(self):
        """A signal handler that returns, and the system call that it returns to."""
        at = self.step_at("on_signal")
        back = self.whole[at + 1].start
        return [Gap(), self.whole[at], Trap(back, back, TrapKind.SVC)]

    def add_kernel(self):
        source = self.folder / "kernel.s"
        source.write_text("".join(f".global {name}; .type {name}, %function; {name}: {code}; .size {name}, . - {name}\n"
                                  for name, code in KERNEL_FUNCTIONS.items()))
        run(["aarch64-linux-gnu-gcc", source, "-nostdlib", "-static",
             "-Wl,-e,_stext,-Ttext=0xffff800008010000", "-o", self.folder / "vmlinux"])
        self.kernel = Elf(self.folder / "vmlinux")
        return self

    def in_kernel(self, name, branch, first=0, last=None):
        """The instructions of a kernel function from `first` to `last`, or to its end."""
        span = self.kernel.symbol(name)
        return Block(span.start + 4 * first, span.stop if last is None else span.start + 4 * last + 4, branch)

    def kernel_entry(self, *steps, returns=True):
        """What the kernel runs after an exception."""
        entry = [Context(TID, 1), self.in_kernel("_stext", Branch.INDIRECT_CALL, 0, 0), *steps]
        return [*entry, self.in_kernel("_stext", Branch.EXCEPTION_RETURN, 1), Context(TID)] if returns else entry

    def oops(self):
        """The kernel faults during an interrupt, and panics."""
        at, buggy = self.step_at("lookup", 40), self.kernel.symbol("buggy").start
        dying = self.kernel_entry(self.in_kernel("do_fault", Branch.CALL), self.in_kernel("die", Branch.CALL),
                                  self.in_kernel("panic", Branch.JUMP), returns=False)
        return [*self.whole[:at], Trap(self.whole[at].start, self.whole[at].start, TrapKind.IRQ),
                *self.kernel_entry(Trap(buggy, buggy + 4, TrapKind.DATA_FAULT), *dying, returns=False)]
