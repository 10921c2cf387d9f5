"""Synthesized samples in files that a test lays out itself."""
import os
import struct
from collections import Counter
from dataclasses import dataclass

from support import tracemill
from synth import Event, Record, Recording
from synth.perf_file import MISC_USER, Feature, feature_string, halves, name_field, words

USE_CLOCKID, CLOCK_MONOTONIC = 1 << 25, 1


@dataclass(eq=False)
class MonotonicEvent(Event):
    """As with `perf record -k mono`."""

    def attr(self):
        attr = bytearray(super().attr())
        struct.pack_into("<Q", attr, 40, struct.unpack_from("<Q", attr, 40)[0] | USE_CLOCKID)
        struct.pack_into("<i", attr, 92, CLOCK_MONOTONIC)
        return bytes(attr)


class Samples(Recording):
    def __init__(self, is_local=False, is_monotonic=False):
        super().__init__()
        self.event = self.add_event((MonotonicEvent if is_monotonic else Event)("cpu-clock", 1, period=1000))
        self.file.events.reverse()
        if is_local:
            machine = os.uname()
            self.file.features |= {Feature.HOST: feature_string(machine.nodename),
                                   Feature.OS_RELEASE: feature_string(machine.release),
                                   Feature.ARCHITECTURE: feature_string(machine.machine)}

    def map_file(self, pid, mapping, device, inode):
        """A map that names its file by device and inode, as one without a build ID does."""
        self.add_record(Record.MMAP2,
                        halves(pid, pid) + words(mapping.start, mapping.size, mapping.offset)
                        + halves(os.major(device), os.minor(device)) + words(inode, 0) + halves(5, 2)
                        + name_field(mapping.path), misc=MISC_USER, tid=pid)

    def sample(self, pid, address, count=1):
        for _ in range(count):
            self.add_sample(self.event, pid, address)


def leaves(*arguments, **how):
    """Samples by the innermost function."""
    counts = Counter()
    for line in tracemill("export", "folded", *arguments, **how).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        counts[stack.split(";")[-1]] += int(count)
    return counts


def said(summary, kind):
    return " ".join(f"{each['message']} {each['remedy']}"
                    for each in summary["problems"] if each["kind"] == kind)
