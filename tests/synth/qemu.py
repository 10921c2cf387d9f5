"""Runs an AArch64 program under qemu-user and turns the log of its blocks into a flow.

The program must have one thread, take no signals, and keep the libraries that it loads. It may die
of a call to a bad address.
"""
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import a64
from .elf import PAGE, Elf
from .flow import WIDTH, Block, Branch, Context, Gap, Mapping, Step, Trap, TrapKind

SYSROOT = Path("/usr/aarch64-linux-gnu")

_LOADER_FACT = re.compile(rb"(start_code|entry) +0x(\w+)")
_OPENED = re.compile(rb'\d+ openat\(\w+,"(.*)",.*\) = (\d+)')
_MAPPING_CODE = re.compile(rb"\d+ mmap\(\w+,\d+,[\w|]*PROT_EXEC[\w|]*,[\w|]+,(\d+),(\w+)\)")
_SEGMENTATION_FAULT = re.compile(rb"--- SIGSEGV .*si_addr=(0x\w+)")
_RESULT = re.compile(rb" = (0x\w+|-1)")


@dataclass
class Execution:
    """A finished run. `images` gives each recorded path's file and bias, the program's first."""
    flow: list[Step]
    images: dict[str, tuple[Elf, int]] = field(default_factory=dict)
    mappings: list[Mapping] = field(default_factory=list)

    def add_image(self, path: str, elf: Elf, bias: int) -> None:
        self.images[path] = elf, bias
        self.mappings += elf.mappings(path, bias)

    def symbol(self, name: str) -> range:
        """The run-time addresses of one of the program's own functions or variables."""
        elf, bias = next(iter(self.images.values()))
        return elf.symbol(name, bias)

    def word_at(self, address: int) -> int:
        mapping = next(m for m in self.mappings if m.start <= address < m.start + m.size)
        at = address - mapping.start + mapping.offset
        return int.from_bytes(self.images[mapping.path][0].data[at:at + WIDTH], "little")

    def install(self, symfs: Path) -> None:
        for path, (elf, _) in self.images.items():
            target = symfs / path.lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.resolve() != elf.path.resolve():
                shutil.copyfile(elf.path, target)


class _Translation(NamedTuple):
    """One of qemu's blocks. They also end at page boundaries and some system instructions."""
    start: int
    end: int
    branch: Branch | None
    is_svc: bool
    steps: dict[tuple[int, bool], Block]  # so that a long flow shares its equal steps


class _Log:
    def __init__(self, tid: int) -> None:
        self.flow: list[Step] = [Context(tid)]
        self.loader_facts: dict[bytes, int] = {}
        self.libraries: list[tuple[str, int, int]] = []  # path, file offset, address
        self.bad_address: int | None = None
        self._paths: dict[bytes, str] = {}
        self._mapping: tuple[str, int] | None = None

    def _read_remark(self, line: bytes) -> None:
        if match := _LOADER_FACT.match(line):
            self.loader_facts[match[1]] = int(match[2], 16)
        elif match := _SEGMENTATION_FAULT.match(line):
            self.bad_address = int(match[1], 16)
        elif match := _OPENED.match(line):
            self._paths[match[2]] = os.fsdecode(match[1])
        elif match := _MAPPING_CODE.match(line):
            self._mapping = self._paths[match[1]], int(match[2], 0)
        if self._mapping and (match := _RESULT.search(line)):
            if match[1] != b"-1":
                self.libraries.append((*self._mapping, int(match[1], 16)))
            self._mapping = None

    def read(self, lines: Iterable[bytes]) -> None:
        flow = self.flow
        known: dict[bytes, _Translation] = {}
        listing: list[bytes] = []
        last: _Translation | None = None
        start = 0
        for line in lines:
            current = None if listing else known.get(line)
            if current is None:
                if line.startswith(b"0x"):
                    listing.append(line)
                    continue
                if not line.startswith(b"Trace "):
                    self._read_remark(line)
                    continue
                if not listing or not line.startswith(b"Trace 0:"):
                    raise ValueError("the program started a thread or a process")
                current = known[line] = _translate(listing)
                listing = []
            if last is None:
                start = current.start
            elif last.branch is not None:
                taken = last.branch is not Branch.CONDITIONAL or current.start != last.end
                if (block := last.steps.get((start, taken))) is None:
                    block = last.steps[start, taken] = Block(start, last.end, last.branch, taken)
                flow.append(block)
                start = current.start
            elif last.is_svc:
                flow += Trap(start, last.end, TrapKind.SVC), Gap()
                start = current.start
            elif current.start != last.end:
                raise ValueError(f"the program took a signal near {last.end:#x}")
            last = current
        if last and last.branch is Branch.INDIRECT_CALL and self.bad_address is not None:
            flow += (Block(start, last.end, last.branch),
                     Trap(self.bad_address, self.bad_address, TrapKind.INSTRUCTION_FAULT))
        elif last and last.is_svc:
            flow.append(Trap(start, last.end, TrapKind.SVC))
        else:
            raise ValueError("the program did not end in a system call")


def _translate(listing: list[bytes]) -> _Translation:
    start = int(listing[0].split(b":")[0], 16)
    last_word = int(listing[-1].split()[1], 16)
    return _Translation(start, start + WIDTH * len(listing), a64.branch_of(last_word),
                        a64.is_svc(last_word), {})


def emulate(program: Path, arguments: Sequence[str] = (), *, tid: int = 1000, stdin: bytes = b"",
            recorded_as: str | None = None, sysroot: Path = SYSROOT) -> Execution:
    """Runs a static or dynamically linked program, which must succeed. Its output is dropped."""
    recorded_as = recorded_as or str(program.resolve())
    log = _Log(tid)
    reading, writing = os.pipe()
    with open(os.memfd_create("input"), "w+b") as source, open(reading, "rb", 1 << 16) as lines:
        source.write(stdin)
        source.seek(0)
        command = [shutil.which("qemu-aarch64") or "qemu-aarch64", "-cpu", "neoverse-n1",
                   "-seed", "1", "-L", str(sysroot), "-0", recorded_as, "-strace",
                   "-d", "in_asm,exec,nochain,page", "-D", f"/dev/fd/{writing}",
                   str(program), *arguments]
        try:
            qemu = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL,
                                    env={"LC_ALL": "C"}, pass_fds=[writing])
        finally:
            os.close(writing)
        try:
            log.read(lines)
        except BaseException:
            qemu.kill()
            raise
        finally:
            qemu.wait()
    if qemu.returncode and log.bad_address is None:
        raise subprocess.CalledProcessError(qemu.returncode, command)

    def library(path: str) -> Elf:
        inside = sysroot / path.lstrip("/")
        return Elf(inside if inside.exists() else Path(path))

    execution, elf = Execution(log.flow), Elf(program)
    execution.add_image(recorded_as, elf,
                        log.loader_facts[b"start_code"] - elf.code_segment().address)
    if path := elf.interpreter():
        loader = library(path)
        execution.add_image(path, loader, log.loader_facts[b"entry"] - loader.entry)
    for path, offset, address in log.libraries:
        elf = library(path)
        code = elf.code_segment()
        if offset == code.offset - code.offset % PAGE:
            execution.add_image(path, elf, address - offset + code.offset - code.address)
    return execution
