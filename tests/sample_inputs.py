"""Synthesized recordings of samples in a program of five functions."""
import struct

from support import RECORDINGS, report, tracemill
from synth import Mapping, Recording, Sampled, write_elf
from synth.sampling import USER, SampledEvent

STACKS = RECORDINGS / "stacks"
STACK_FILES = ["--symfs", STACKS / "symfs", "--buildid-dir", STACKS / "buildid", "--kallsyms", STACKS / "kallsyms"]
BASE, PID, KERNEL_TEXT = 0x400000, 100, 0xffff800008000000
KERNEL_MAP = Mapping("[kernel.kallsyms]_text", KERNEL_TEXT, 0x1000, KERNEL_TEXT)
HOSTILE = "<script>alert(1)</script>;\"x\""
NAMES = ["main", "walk", "leaf", "other", HOSTILE]
AT = {name: BASE + 0x100 * index + 0x40 for index, name in enumerate(NAMES)}
# stp x29, x30, [sp, #-16]!; mov x29, sp; then NOPs
FUNCTION = struct.pack("<64I", 0xa9bf7bfd, 0x910003fd, *[0xd503201f] * 62)


class Scene:
    def __init__(self, folder, kernel=KERNEL_MAP, **how):
        self.folder, self.recording = folder, Recording(cpus=(0, 1), **how)
        image = write_elf(FUNCTION * len(NAMES), BASE,
                          {name: range(at - 0x40, at + 0xc0) for name, at in AT.items()})
        (folder / "symfs").mkdir()
        (folder / "symfs" / "demo").write_bytes(image)
        offset = image.index(FUNCTION)
        self.recording.start_process(PID, "demo", [Mapping("/demo", BASE, 0x1000, offset)])
        if kernel:
            self.recording.mmap(-1, kernel)

    def event(self, name="cycles", kind=0, fields=Sampled.CALLCHAIN, **more):
        return self.recording.add_event(SampledEvent(name, kind, sample_type=fields, **more))

    def sample(self, event, *names, tid=PID, **more):
        chain = [AT.get(name, name) for name in reversed(names)]
        self.recording.add_sample(event, tid, chain[0], callchain=[USER, *chain], **more)

    def arguments(self, pipe=False):
        return [self.recording.write(self.folder / "perf.data", pipe=pipe),
                "--symfs", self.folder / "symfs"]

    def folded(self, *options, pipe=False):
        return tracemill("export", "folded", *self.arguments(pipe), *options).stdout.splitlines()

    def report(self, *options):
        return report(self.folder / "report", *self.arguments(), *options)


def problem_count(summary, kind):
    return sum(problem["count"] for problem in summary["problems"] if problem["kind"] == kind)
