"""What a CPU ran, as a list of steps, and the results that a decoder must get from it."""
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple

WIDTH = 4


class Branch(Enum):
    """The instructions that trace reports with an atom."""
    CONDITIONAL = auto()
    JUMP = auto()
    CALL = auto()
    INDIRECT_JUMP = auto()
    INDIRECT_CALL = auto()
    RETURN = auto()
    EXCEPTION_RETURN = auto()
    BARRIER = auto()

    __hash__ = object.__hash__  # Enum's own is slow, and long flows hash millions of steps


class TrapKind(IntEnum):
    """Exception types, by their number in trace."""
    SVC = 2
    TRAP = 3
    INSTRUCTION_FAULT = 11
    DATA_FAULT = 12
    IRQ = 14
    FIQ = 15


class Block(NamedTuple):
    """Instructions from `start` up to `end`, of which only the last is a branch."""
    start: int
    end: int
    branch: Branch
    taken: bool = True


class Trap(NamedTuple):
    """Instructions with no branch, perhaps none at all, then an exception that returns to `end`."""
    start: int
    end: int
    kind: TrapKind


class Context(NamedTuple):
    """The thread and exception level of the steps that follow. A flow starts with one."""
    tid: int
    level: int = 0


class Gap(NamedTuple):
    """Trace stops, on purpose or because the trace unit overflowed, and starts at the next step."""
    overflow: bool = False


Step = Block | Trap | Context | Gap
Flow = Sequence[Step]


class Mapping(NamedTuple):
    """Part of a file in memory. `bias` is the run-time address less the one in the image."""
    path: str
    start: int
    size: int
    offset: int = 0
    bias: int = 0
    build_id: bytes = b""
    executable: bool = True


def cut(flow: Flow, places: Iterable[int]) -> list[Flow]:
    """Splits a flow before each of these step numbers, into flows that stand alone."""
    ends = {*places, len(flow)}
    pieces: list[Flow] = []
    piece: list[Step] = []
    context: list[Step] = []
    for number, step in enumerate(flow, 1):
        piece.append(step)
        if isinstance(step, Context):
            context = [step]
        if number in ends:
            pieces.append(piece)
            piece = list(context)
    return pieces


def with_threads(flow: Flow) -> Iterator[tuple[Context, Block | Trap]]:
    context = Context(-1)
    for step in flow:
        if isinstance(step, Context):
            context = step
        elif not isinstance(step, Gap):
            yield context, step


def of_thread(flow: Flow, tid: int) -> Flow:
    """One thread's steps, for counting."""
    return [Context(tid), *(step for context, step in with_threads(flow) if context.tid == tid)]


def instruction_total(flow: Flow) -> int:
    return sum(step.end - step.start for step in flow if isinstance(step, (Block, Trap))) // WIDTH


def instruction_order(flow: Flow) -> list[tuple[int, int]]:
    """The thread and run-time address of each instruction, in order."""
    return [(context.tid, address) for context, step in with_threads(flow)
            for address in range(step.start, step.end, WIDTH)]


def _mapping_at(mappings: Sequence[Mapping], address: int) -> Mapping | None:
    return next((m for m in reversed(mappings) if m.start <= address < m.start + m.size), None)


def instruction_counts(flow: Flow, mappings: Sequence[Mapping]) -> Counter[tuple[str, int]]:
    """Runs by image path and image address. Code outside `mappings` is left out."""
    counts: Counter[tuple[str, int]] = Counter()
    for step, runs in Counter(flow).items():
        if isinstance(step, (Block, Trap)) and (mapping := _mapping_at(mappings, step.start)):
            for address in range(step.start, step.end, WIDTH):
                counts[mapping.path, address - mapping.bias] += runs
    return counts


def branch_counts(flow: Flow, mappings: Sequence[Mapping]) -> Counter[tuple[str, int, bool]]:
    """Runs of conditional branches by image path, image address and whether they were taken."""
    counts: Counter[tuple[str, int, bool]] = Counter()
    for step, runs in Counter(flow).items():
        if (isinstance(step, Block) and step.branch is Branch.CONDITIONAL
                and (mapping := _mapping_at(mappings, step.start))):
            counts[mapping.path, step.end - WIDTH - mapping.bias, step.taken] += runs
    return counts
