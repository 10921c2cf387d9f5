"""Synthesized SPE recordings of the loads and stores of compiled programs."""
import re
from typing import NamedTuple

from programs import binutils, build
from spe_inputs import HIT, PID
from synth import Mode, Operation, Recording, Spe, SpeSample
from synth.elf import Elf

PATH = "/opt/typed"
_ACCESS = re.compile(r" *(\w+):\t((ld|st)\w+)\t.*\[(\w+)(?:, (#?)([-\w]+)(?:, (\w+)(?: #(\d+))?)?)?\]")


class Access(NamedTuple):
    """A load or store, as objdump shows it."""
    address: int
    function: str
    is_load: bool
    base: str
    offset: int
    index: str | None
    extension: str | None
    shift: int

    def data_address(self, registers):
        index = registers["x" + self.index[1:]] if self.index else 0
        if self.extension in ("uxtw", "sxtw"):
            index &= 0xFFFF_FFFF
            index -= (index >> 31 << 32) * (self.extension == "sxtw")
        return (registers[self.base] + self.offset + (index << self.shift)) % 2**64


def accesses_of(program):
    accesses, function = [], None
    for line in binutils("objdump", "-dC", "--no-show-raw-insn", "-j.text", program).splitlines():
        if match := re.match(r"\w+ <([\w:]*)", line):
            function = match[1]
        elif match := _ACCESS.match(line):
            address, _, kind, base, is_constant, operand, extension, shift = match.groups()
            accesses.append(Access(int(address, 16), function, kind == "ld", base,
                                   int(operand, 0) if is_constant else 0,
                                   None if is_constant else operand, extension, int(shift or 0)))
    return accesses


class Typed:
    """A program that runs at the addresses that it was linked for."""

    def __init__(self, folder, sources, flags=("-O2", "-g"), compiler=None):
        self.program = build(folder, sources, [*flags, "-no-pie"], compiler)
        self.folder, self.find = folder, ["--symfs", folder / "symfs"]
        (folder / "symfs/opt").mkdir(parents=True)
        (folder / "symfs/opt/typed").write_bytes(self.program.read_bytes())
        self.accesses = accesses_of(self.program)

    def accesses_in(self, function):
        return [each for each in self.accesses if each.function == function and each.base not in ("sp", "x29")]

    def recording(self):
        recording = Recording(spe=Spe(header=2), mode=Mode.SYSTEM_WIDE, cpus=(0, 1))
        recording.start_process(PID, "typed", Elf(self.program).mappings(PATH))
        return recording

    def record(self, samples, path):
        recording = self.recording()
        recording.spe_samples(list(samples))
        return recording.write(path)


def sample(access, data=None, events=HIT, tid=PID, **fields):
    return SpeSample(tid, access.address, Operation.LOAD if access.is_load else Operation.STORE, events,
                     data_address=data, **{"total_latency": 10, **fields})
