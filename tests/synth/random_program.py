"""A seeded random A64 program, and a seeded random flow through it. Nothing is executed."""
import hashlib
import struct
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from . import a64
from .elf import CODE_OFFSET, page_up, write_elf
from .flow import WIDTH, Block, Branch, Context, Gap, Mapping, Step, Trap, TrapKind

# ADD, LDR, STR, NOP, MUL, DSB, CSEL, PACIASP
_STRAIGHT = [0x91000400, 0xF9400020, 0xF9000020, 0xD503201F, 0x9B027C20, 0xD5033F9F, 0x9A820020,
             0xD503233F]
# B.NE, CBZ, CBNZ, TBZ, TBNZ, with the width of each one's displacement
_CONDITIONAL = [(0x54000001, 19), (0xB4000000, 19), (0x35000001, 19), (0x36080000, 14),
                (0xB7000002, 14)]
_B, _BL, _ISB, _SVC, _ERET = 0x14000000, 0x94000000, 0xD5033FDF, 0xD4000001, 0xD69F03E0
_BR, _BLR, _RET = [0xD61F0200, 0xD71F0A11], [0xD63F0020, 0xD63F083F], [0xD65F03C0, 0xD65F0BFF]
_INTERRUPTS = [TrapKind.IRQ, TrapKind.IRQ, TrapKind.FIQ, TrapKind.DATA_FAULT,
               TrapKind.INSTRUCTION_FAULT, TrapKind.TRAP]
_BIG_LIBRARY = 0x21000  # far enough for a jump to need a long address


@dataclass
class Program:
    """Addresses are run-time ones. The last function is an exception handler."""
    mapping: Mapping
    elf: bytes
    words: list[int]
    functions: list[range]
    targets: dict[int, int]  # of direct branches, by their address

    def word_at(self, address: int) -> int:
        return self.words[(address - self.mapping.start) // WIDTH]

    def install(self, symfs: Path) -> Path:
        target = symfs / self.mapping.path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(self.elf)
        return target


def _fill(random: Random, function: range, callees: list[range], is_handler: bool,
          targets: dict[int, int]) -> list[int]:
    """Jumps go forward and calls go to later functions, so that only conditions can loop."""
    words = []
    density = random.choice([0.03, 0.25, 0.25, 0.5])
    for index, address in enumerate(function[:-1]):
        kind = "straight" if random.random() > density else random.choices(
            ["if", "loop", "b", "bl", "blr", "br", "isb", "svc"], [10, 4, 2, 4, 2, 1, 1, 0.5])[0]
        ahead = random.choice(function[index + 1:index + 12])
        if kind in ("if", "loop"):
            opcode, bits = random.choice(_CONDITIONAL)
            targets[address] = (ahead if kind == "if" else
                                max(address - WIDTH * random.randint(0, 5), function.start))
            words.append(opcode | (targets[address] - address) // WIDTH % (1 << bits) << 5)
        elif kind == "b" or (kind == "bl" and callees):
            targets[address] = ahead if kind == "b" else random.choice(callees).start
            words.append((_B if kind == "b" else _BL) | (targets[address] - address) // WIDTH)
        else:
            choices = {"blr": _BLR, "br": _BR, "isb": [_ISB], "svc": [_SVC]}.get(kind, _STRAIGHT)
            words.append(random.choice(_STRAIGHT if is_handler else choices))
    return [*words, _ERET if is_handler else random.choice(_RET)]


def random_program(seed: int, path: str = "/bin/random", *, start: int = 0x400000, bias: int = 0,
                   functions: int = 24, has_build_id: bool = True) -> Program:
    """Code at run-time address `start`. With a `bias` it is position-independent."""
    random = Random(seed)
    spans, address = [], start
    for number in range(functions + 1):
        address += _BIG_LIBRARY if number == functions // 2 else 0
        spans.append(range(address, address + WIDTH * random.randint(4, 90), WIDTH))
        address = spans[-1].stop
    words: list[int] = []
    targets: dict[int, int] = {}
    for number, span in enumerate(spans):
        words += [0] * ((span.start - start) // WIDTH - len(words))
        words += _fill(random, span, spans[number + 1:-1], span is spans[-1], targets)
    code = struct.pack(f"<{len(words)}I", *words)
    build_id = hashlib.sha1(code).digest() if has_build_id else b""
    symbols = {f"function_{number}": range(span.start - bias, span.stop - bias)
               for number, span in enumerate(spans)}
    elf = write_elf(code, start - bias, symbols, build_id=build_id, relocatable=bool(bias))
    mapping = Mapping(path, start, page_up(len(code)), CODE_OFFSET, bias, build_id)
    return Program(mapping, elf, words, spans, targets)


@dataclass
class _Thread:
    program: Program
    random: Random
    pc: int
    callers: list[int] = field(default_factory=list)
    interrupted_at: int | None = None

    def any_function(self) -> range:
        return self.random.choice(self.program.functions[:-1])

    def target_of(self, address: int, branch: Branch) -> int:
        if branch is Branch.EXCEPTION_RETURN and self.interrupted_at is not None:
            target, self.interrupted_at = self.interrupted_at, None
            return target
        if branch is Branch.RETURN and self.callers and self.random.random() < 0.97:
            return self.callers.pop()
        if branch is Branch.BARRIER:
            return address + WIDTH
        if branch is Branch.INDIRECT_JUMP:
            return self.random.choice(self.any_function())
        return self.program.targets.get(address) or self.any_function().start

    def step(self, interrupt_chance: float) -> Block | Trap:
        start = last = self.pc
        while not (branch := a64.branch_of(word := self.program.word_at(last))) and word != _SVC:
            last += WIDTH
        if self.interrupted_at is None and self.random.random() < interrupt_chance:
            self.pc = self.random.choice([start, self.random.randrange(start, last + 1, WIDTH)])
            return Trap(start, self.pc, self.random.choice(_INTERRUPTS))
        self.pc = end = last + WIDTH
        if not branch:
            return Trap(start, end, TrapKind.SVC)
        # Each branch has its own habit; the tightest loops give the longest runs of taken atoms.
        chance = 0.93 if self.program.targets.get(last) == start else (0.1, 0.5, 0.7)[last % 3]
        taken = branch is not Branch.CONDITIONAL or self.random.random() < chance
        if taken:
            self.pc = self.target_of(last, branch)
        if branch in (Branch.CALL, Branch.INDIRECT_CALL):
            self.callers.append(end)
        return Block(start, end, branch, taken)


def random_flow(seed: int, programs: dict[int, Program], steps: int, *, interrupts: float = 0.03,
                overflows: float = 0) -> list[Step]:
    """One CPU runs `programs`, given by thread ID. The chances are for each step.

    Half of the exceptions leave a gap, as when the kernel is not traced. The others run the
    program's own handler, which stands in for a kernel. Threads change after either.
    """
    random = Random(seed)
    threads = {tid: _Thread(program, random, program.functions[0].start)
               for tid, program in programs.items()}
    tid = next(iter(threads))
    flow: list[Step] = [Context(tid)]
    for _ in range(steps):
        thread = threads[tid]
        flow.append(step := thread.step(interrupts))
        if isinstance(step, Trap) and random.random() < 0.5:
            thread.interrupted_at, thread.pc = thread.pc, thread.program.functions[-1].start
        elif isinstance(step, Trap) or step.branch is Branch.EXCEPTION_RETURN:
            flow += [Gap()] if isinstance(step, Trap) else []
            if (chosen := random.choice(list(threads))) != tid:
                flow.append(Context(tid := chosen))
        elif random.random() < overflows:
            for _ in range(random.randint(1, 9)):
                thread.step(0)
            flow.append(Gap(overflow=True))
    return flow


def system_flow(seed: int, tid: int, program: Program, kernel: Program, steps: int) -> list[Step]:
    """`steps` of a program. Each of its exceptions runs some of `kernel` at EL1, and returns."""
    random = Random(seed)
    user = _Thread(program, random, program.functions[0].start)
    flow: list[Step] = [Context(tid)]
    for _ in range(steps):
        flow.append(step := user.step(0.1))
        if isinstance(step, Block):
            continue
        flow.append(Context(tid, level=1))
        visit = _Thread(kernel, random, random.choice(kernel.functions[:-1]).start)
        while isinstance(step, Trap) or step.branch is not Branch.EXCEPTION_RETURN:
            flow.append(step := visit.step(0))
            if isinstance(step, Trap) or (step.branch is Branch.RETURN and random.random() < 0.5):
                visit.pc = kernel.functions[-1].start
        flow.append(Context(tid))
    return flow
