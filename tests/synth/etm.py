"""Encodes a flow as the ETMv4 or ETE packets of one trace unit."""
import re
import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

from .flow import WIDTH, Block, Branch, Context, Flow, Gap, Trap

CYCLE_THRESHOLD = 256


@dataclass(frozen=True)
class Etm:
    """How the trace unit is set up."""
    ete: bool = False
    thread_id: Literal["context", "vmid"] | None = "context"
    return_stack: bool = False
    branch_broadcast: bool = False
    cycle_counts: bool = False
    timestamp_every: int = 0  # instructions; 0 for no timestamps
    sync_every: int = 4096  # bytes
    variety: int | None = None  # a seed: choose among all legal encodings, not only the shortest
    cycle_threshold: int = CYCLE_THRESHOLD
    stall: Callable[[Block], int] = lambda block: 0  # the ticks that it takes beyond its instructions
    restarts: bool = False  # after each gap, as a Cortex-A53 does: a bare address before Trace On


ASYNC = bytes(11) + b"\x80"
OVERFLOW = b"\x00\x05"
TRACE_INFO = 0x01
TRACE_ON = 0x04
EXCEPTION = 0x06
EXCEPTION_RETURN = 0x07
IGNORE = 0x70
RETURN_STACK_DEPTH = 15

_TAKEN, _NOT_TAKEN = b"EN"
_ATOM_HEADERS = {
    **{bytes(b"NE"[bits >> i & 1] for i in range(count)): first + bits
       for count, first in ((1, 0xF6), (2, 0xD8), (3, 0xF8)) for bits in range(1 << count)},
    b"NEEE": 0xDC, b"NNNN": 0xDD, b"NENE": 0xDE, b"ENEN": 0xDF,
    b"NNNNN": 0xD5, b"NENEN": 0xD6, b"ENENE": 0xD7, b"NEEEE": 0xF5,
    **{b"E" * (3 + extra) + last: first + extra
       for last, first in ((b"E", 0xC0), (b"N", 0xE0)) for extra in range(21)},
}
_LONGEST_ATOM_PACKET = re.compile(b"E{3,23}[EN]|NEEEE|NNNNN|NENEN|ENENE|NEEE|NNNN|NENE|ENEN|.{1,3}")
_DIRECT = {Branch.CONDITIONAL, Branch.JUMP, Branch.CALL}


def _variable(value: int, groups: int = 1) -> bytes:
    """Seven bits to a byte, in at least `groups` bytes."""
    groups = max(groups, (value.bit_length() + 6) // 7)
    return bytes(value >> 7 * i & 0x7F | (0x80 if i + 1 < groups else 0) for i in range(groups))


def _long_address(address: int, size: int) -> bytes:
    return bytes([address >> 2 & 0x7F, address >> 9 & 0x7F]) + address.to_bytes(8, "little")[2:size]


class _Encoder:
    """A step's own start is the target of the branch before it, so addresses are written late."""

    def __init__(self, options: Etm, ticks: int) -> None:
        self.options = options
        self.random = None if options.variety is None else Random(options.variety + ticks)
        self.out = bytearray()
        self.atoms = bytearray()
        self.history = [0, 0, 0]
        self.returns: deque[int] = deque(maxlen=RETURN_STACK_DEPTH)
        self.context = Context(0)
        self.stated_context: Context | None = None
        self.ticks = self.counted_at = self.timestamp_due = ticks
        self.stated_ticks: int | None = None
        self.sync_due = 0
        self.is_on = False
        self.owes_address = False
        self.may_predict = False
        self.after_branch = False

    def sometimes(self, chance: float) -> bool:
        return self.random is not None and self.random.random() < chance

    def flush_atoms(self) -> None:
        if self.atoms:
            packets = _LONGEST_ATOM_PACKET.findall(bytes(self.atoms))
            self.out += bytes(map(_ATOM_HEADERS.__getitem__, packets))
            self.atoms.clear()

    def put(self, *packet: int, payload: bytes = b"") -> None:
        self.flush_atoms()
        self.out += bytes(packet) + payload

    def put_address(self, address: int) -> None:
        changed = address ^ self.history[0]
        if address in self.history and not self.sometimes(0.2):
            self.put(0x90 + self.history.index(address))
        elif changed < 1 << 9 and not self.sometimes(0.2):
            self.put(0x95, address >> 2 & 0x7F)
        elif changed < 1 << 17 and not self.sometimes(0.2):
            self.put(0x95, address >> 2 & 0x7F | 0x80, address >> 9 & 0xFF)
        elif changed < 1 << 32 and not self.sometimes(0.4):
            self.put(0x9A, payload=_long_address(address, 4))
        else:
            self.put(0x9D, payload=_long_address(address, 8))
        self.history = [address, *self.history[:2]]

    def context_payload(self) -> bytes:
        info = 0x30 | self.context.level  # non-secure, AArch64
        same_thread = self.stated_context and self.stated_context.tid == self.context.tid
        self.stated_context = self.context
        if not self.options.thread_id or (same_thread and not self.sometimes(0.5)):
            return bytes([info])
        present = 0x40 if self.options.thread_id == "vmid" else 0x80
        return struct.pack("<BI", info | present, self.context.tid)

    def put_address_and_context(self, address: int) -> None:
        if self.sometimes(0.3):
            self.put(0x81, payload=self.context_payload())
            self.put_address(address)
            return
        is_near = address ^ self.history[0] < 1 << 32 and not self.sometimes(0.4)
        self.put(0x82 if is_near else 0x85,
                 payload=_long_address(address, 4 if is_near else 8) + self.context_payload())
        self.history = [address, *self.history[:2]]

    def put_sync(self) -> None:
        self.put(payload=ASYNC)
        if self.options.cycle_counts:
            self.put(TRACE_INFO, 0x09, 0x01, payload=_variable(self.options.cycle_threshold))
        else:
            self.put(TRACE_INFO, 0x01, 0x00)
        self.history = [0, 0, 0]
        self.returns.clear()
        self.stated_context = self.stated_ticks = None
        self.sync_due = len(self.out) + self.options.sync_every

    def put_timestamp(self) -> None:
        if self.stated_ticks is None or self.sometimes(0.2):
            value = _variable(self.ticks % (1 << 56), 9)[:8] + bytes([self.ticks >> 56])
        else:
            groups = len(_variable(self.ticks ^ self.stated_ticks))
            value = _variable(self.ticks % (1 << 7 * groups), groups)
        if self.options.cycle_counts:
            self.put(0x03, payload=value + _variable(self.ticks - self.counted_at))
        else:
            self.put(0x02, payload=value)
        self.stated_ticks = self.ticks
        self.timestamp_due = self.ticks + self.options.timestamp_every

    def put_cycle_count(self) -> None:
        excess = self.ticks - self.counted_at - self.options.cycle_threshold
        if not self.options.cycle_counts or excess < 0:
            return
        self.counted_at = self.ticks
        if self.sometimes(0.1):
            self.put(0x0F)  # count unknown
        elif excess < 4:
            self.put(0x10 | excess)
        elif excess < 16:
            self.put(0x0C, excess)
        else:
            self.put(0x0E, payload=_variable(excess))

    def put_target(self, address: int) -> None:
        if self.context != self.stated_context:
            self.put_address_and_context(address)
        elif self.may_predict and self.returns and self.returns[-1] == address:
            self.returns.pop()
        else:
            self.put_address(address)

    def arrive(self, address: int) -> None:
        """Writes whatever a decoder needs in order to know that execution is at `address`."""
        needs_sync = len(self.out) >= self.sync_due
        if not self.is_on:
            if needs_sync or self.options.restarts:
                self.put_sync()
            if self.options.restarts:
                self.put_address(address)
            self.put(TRACE_ON)
            self.returns.clear()
            self.put_address_and_context(address)
            self.is_on = True
            if self.options.timestamp_every:
                self.put_timestamp()
            return
        if self.options.cycle_counts and self.sometimes(0.5):
            self.put_cycle_count()  # between an atom and its target
        if self.owes_address or self.context != self.stated_context:
            self.may_predict &= not needs_sync
            self.put_target(address)
        self.put_cycle_count()
        if self.options.timestamp_every and self.ticks >= self.timestamp_due:
            self.put_timestamp()
        if needs_sync:
            self.put_sync()
            self.put_address_and_context(address)

    def add_block(self, block: Block) -> None:
        start, end, branch, taken = block
        self.arrive(start)
        self.ticks += (end - start) // WIDTH + self.options.stall(block)
        self.atoms.append(_TAKEN if taken else _NOT_TAKEN)
        self.after_branch = True
        self.may_predict = branch is Branch.RETURN or branch is Branch.INDIRECT_JUMP
        if branch in _DIRECT:
            self.owes_address = taken and self.options.branch_broadcast
        else:
            self.owes_address = branch is not Branch.BARRIER
        if branch is Branch.CALL or branch is Branch.INDIRECT_CALL:
            if self.options.return_stack and not self.options.branch_broadcast:
                self.returns.append(end)
        elif branch is Branch.EXCEPTION_RETURN and not self.options.ete:
            self.put(EXCEPTION_RETURN)
        if len(self.atoms) >= 256 or self.sometimes(0.03):
            self.flush_atoms()
        if self.sometimes(0.005):
            self.put(IGNORE)

    def add_trap(self, trap: Trap) -> None:
        # One address can serve as both the branch's target and the exception's return address.
        shares_address = (trap.start == trap.end and self.is_on and self.after_branch
                          and self.owes_address and self.context == self.stated_context
                          and not self.options.return_stack and not self.sometimes(0.5))
        if not shares_address:
            self.arrive(trap.start)
        self.ticks += (trap.end - trap.start) // WIDTH
        self.put(EXCEPTION, trap.kind << 1 | (0x40 if shares_address else 0x01))
        self.put_address(trap.end)
        self.owes_address, self.may_predict, self.after_branch = True, False, False

    def add_gap(self, gap: Gap) -> None:
        if self.is_on and self.options.timestamp_every and not gap.overflow:
            self.put_timestamp()
        if gap.overflow and self.out:
            self.put(payload=OVERFLOW)
            self.sync_due = 0
        self.is_on = False


def encode(flow: Flow, options: Etm = Etm(), ticks: int = 1) -> bytes:
    """Trace that starts with a sync. The clock starts at `ticks`; each instruction takes one,
    and a stall adds to that."""
    encoder = _Encoder(options, ticks)
    for step in flow:
        if isinstance(step, Block):
            encoder.add_block(step)
        elif isinstance(step, Trap):
            encoder.add_trap(step)
        elif isinstance(step, Gap):
            encoder.add_gap(step)
        else:
            encoder.context = step
    encoder.add_gap(Gap())
    encoder.flush_atoms()
    return bytes(encoder.out)
