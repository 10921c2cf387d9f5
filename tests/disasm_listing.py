"""Reads the output of `tracemill disasm`, and asks objdump about the same bytes."""
import functools
import re
from collections import namedtuple

from report_inputs import SYMBOLIZED, function, image, ran, report_stage, stream
from support import run

A64, A32, T32 = range(3)
RANGE, EXCEPTION, EXCEPTION_RETURN, GAP = range(4)

Instruction = namedtuple("Instruction", "address encoding mnemonic operands was heading")
Heading = namedtuple("Heading", "comm pid tid cpu time rest")
Event = namedtuple("Event", "words heading")

_INSTRUCTION = re.compile(r"    0x(\w+)  (\w{8}|\w{4} \w{4}|\w{4}) +(\S+) *(.*)")
_HEADING = re.compile(r"(.+?) (\d+|-)/(\d+|-) \[(\d+|---)\] (\d+\.\d{9}|-) (.*)")


@functools.lru_cache(maxsize=1 << 17)  # a listing repeats its lines many times
def _parse_line(line):
    """A heading, or the fields of an instruction as a plain tuple."""
    operation, _, was = line.partition("  ; patched, was ")
    if found := _INSTRUCTION.fullmatch(operation):
        return int(found[1], 16), *found.groups()[1:], was or None
    return Heading(*_HEADING.fullmatch(line).groups())


def parse(text):
    """Every line must be an instruction, a heading or an event."""
    heading = None
    for line in text.split("\n")[:-1]:
        fields = _parse_line(line)
        if not isinstance(fields, Heading):
            assert heading, f"no heading above {line}"
            yield Instruction(*fields, heading)
            continue
        heading = fields
        if heading.rest.startswith("** "):
            yield Event(heading.rest[3:], heading)
            heading = None


def instructions(text):
    return [item for item in parse(text) if isinstance(item, Instruction)]


def flow(kind=RANGE, start=0, end=0, bias=0, **more):
    fields = dict(cpu=1, pid=7, tid=8, comm="app", image="a" if start else "", address=start)
    return [("flow", {**fields, "kind": kind, "start": start + bias, "end": end + bias, **more})]


def listing(records, *arguments, **how):
    return report_stage(stream(SYMBOLIZED, records), "--export=disasm", *arguments, **how)


def list_code(code, address, instruction_set=A64):
    """Lists `code` as if it had run from end to end."""
    return instructions(listing([
        *image(), *function("code", address, code, instruction_set=instruction_set),
        *ran(address, 1, 1),
        *flow(RANGE, address, address + len(code), instruction_set=instruction_set)]).stdout)


def objdump(folder, code, address, *options, tool="aarch64-linux-gnu-objdump"):
    """{address: (mnemonic, operands)} for what objdump knows."""
    (folder / "code.bin").write_bytes(code)
    text = run([tool, "-Dz", "-b", "binary", f"--adjust-vma={address:#x}",
                *(options or ["-m", "aarch64"]), folder / "code.bin"]).stdout
    rows = re.findall(r"^ *(\w+):\t[\w ]+\t(\S+)\t?(.*)$", text, re.MULTILINE)
    return {int(at, 16): (mnemonic, operands) for at, mnemonic, operands in rows
            if mnemonic != ".inst"}
