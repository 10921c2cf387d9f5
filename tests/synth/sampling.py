"""Samples with registers and stacks, taken at every instruction of a program under the emulator.

The true callers come from watching each call and return, and from no unwinder.
"""
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from . import a64
from .elf import Elf
from .flow import Branch
from .perf_file import Event, Sampled, padded, words
from .recording import Recording

KERNEL, USER, USER_DEFERRED = -128, -512, -640
READ, RAW, BRANCH_STACK, REGISTERS, STACK = 1 << 4, 1 << 10, 1 << 11, 1 << 12, 1 << 13
FP, LR, SP, PC = 29, 30, 31, 32
ALL_REGISTERS = (1 << 33) - 1
ADDRESS_MASK = (1 << 48) - 1
SIGTRAP, RT_SIGRETURN = 5, 139


@dataclass(eq=False)
class SampledEvent(Event):
    read_format: int = 4
    branch_type: int = 0
    register_mask: int = 0
    longest_chain: int = 0

    def attr(self) -> bytes:
        attr = bytearray(super().attr())
        struct.pack_into("<Q", attr, 32, self.read_format)
        struct.pack_into("<QQ", attr, 72, self.branch_type, self.register_mask)
        struct.pack_into("<H", attr, 108, self.longest_chain)
        return bytes(attr)


class Moment(NamedTuple):
    """`frames` is the true stack, outermost first: each call, and last the PC."""
    registers: Sequence[int]
    stack: bytes
    frames: Sequence[int]

    def frame_pointer_chain(self) -> list[int]:
        """As the kernel collects it."""
        chain, at = [USER, self.registers[PC]], self.registers[FP] - self.registers[SP]
        while 0 <= at <= len(self.stack) - 16:
            caller, link = struct.unpack_from("<QQ", self.stack, at)
            chain.append(link & ADDRESS_MASK)
            at = caller - self.registers[SP] if caller - self.registers[SP] > at else -1
        return chain


def clock(recording: Recording, *, dwarf: bool = False) -> Event:
    fields = Sampled.CALLCHAIN | REGISTERS | (STACK if dwarf else 0)
    return recording.add_event(SampledEvent("cpu-clock", 1, period=1000, sample_type=fields,
                                            register_mask=ALL_REGISTERS if dwarf else 1 << LR))


def add_moment(recording: Recording, event: Event, tid: int, moment: Moment) -> None:
    registers, stack = moment.registers, padded(moment.stack)
    if event.sample_type & STACK:
        copy = words(len(stack)) + (stack + words(len(moment.stack)) if stack else b"")
        recording.add_sample(event, tid, registers[PC], rest=words(2, *registers) + copy)
    else:
        recording.add_sample(event, tid, registers[PC], callchain=moment.frame_pointer_chain(),
                             rest=words(2, registers[LR]))


class _Debugger:
    """The client's side of GDB's remote protocol."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._replies: BinaryIO = connection.makefile("rb")

    def ask(self, command: str) -> str:
        self._connection.sendall(f"${command}#{sum(command.encode()) % 256:02x}".encode())
        reply = bytearray()
        while (byte := self._replies.read(1)) not in (b"#", b""):
            reply += byte
        self._replies.read(2)
        if b"$W" not in reply:
            self._connection.sendall(b"+")
        return reply.decode().partition("$")[2]

    def memory(self, start: int, end: int) -> bytes:
        return b"".join(bytes.fromhex(self.ask(f"m{at:x},{min(1024, end - at):x}"))
                        for at in range(start, end, 1024))

    def registers(self) -> Sequence[int]:
        return struct.unpack_from("<33Q", bytes.fromhex(self.ask("g")))


def _step_through(debugger: _Debugger) -> Iterator[Moment]:
    top = debugger.registers()[SP]
    calls: list[int] = []
    while True:
        registers = debugger.registers()
        pc = registers[PC]
        yield Moment(registers, debugger.memory(registers[SP], top), [*calls, pc])
        word = int.from_bytes(debugger.memory(pc, pc + 4), "little")
        stop = debugger.ask("s")
        if stop.startswith("W"):
            return
        if (signal := int(stop[1:3], 16)) != SIGTRAP:
            interrupted = debugger.registers()[PC]
            debugger.ask(f"vCont;S{signal:02x}")
            calls += interrupted, debugger.registers()[LR]
        elif a64.branch_of(word) in (Branch.CALL, Branch.INDIRECT_CALL):
            calls.append(pc)
        elif a64.branch_of(word) is Branch.RETURN or (
                a64.is_svc(word) and registers[8] == RT_SIGRETURN):
            calls.pop()


def every_moment(program: Path) -> list[Moment]:
    """Runs a small static program. Its signal handlers must start with a NOP, and return through
    a trampoline of its own."""
    assert not Elf(program).interpreter()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as connection:
        path = f"{folder}/debugger"
        with subprocess.Popen(["qemu-aarch64", "-cpu", "max", "-seed", "1", "-g", path,
                               str(program)]) as qemu:
            try:
                while connection.connect_ex(path) and qemu.poll() is None:
                    time.sleep(0.01)
                return list(_step_through(_Debugger(connection)))
            finally:
                qemu.kill()
