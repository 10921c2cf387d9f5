"""A random program in the role of a kernel: its vmlinux, and its memory once it has booted."""
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import a64
from .elf import Elf, write_core
from .flow import WIDTH, Branch, Mapping
from .random_program import random_program

LINKED_AT = 0xFFFF_8000_0801_0000
NOP, BRANCH_BY_TWO = 0xD503201F, 0x14000002
SOURCE = "kernel/core.c"


class Kernel:
    """`program` is the code that runs, `slide` above its addresses in vmlinux.

    `patched` gives the word that vmlinux has wherever booting changed it: static keys were switched
    on, and alternatives took branches out. Each instruction has a source line to itself.
    """

    def __init__(self, seed: int, vmlinux: Path, slide: int = 0x2A40_0000) -> None:
        self.vmlinux, self.slide = vmlinux, slide
        self.program = random_program(seed, start=LINKED_AT + slide, bias=slide)
        code = {address - slide: self.program.word_at(address)
                for function in self.program.functions for address in function}
        self.lines = {address: line for line, address in enumerate(code, 1)}
        self.keys = [at for at, word in code.items() if a64.branch_of(word) is Branch.JUMP][::3]
        self.alternatives = [at for at, word in code.items() if word == NOP][::20]
        self.patched = (dict.fromkeys(self.keys, NOP)
                        | dict.fromkeys(self.alternatives, BRANCH_BY_TWO))
        subprocess.run(["aarch64-linux-gnu-gcc", "-xassembler", "-", "-nostdlib", "-static",
                        f"-Wl,--build-id,-e,_stext,-Ttext={LINKED_AT:#x}", "-o", vmlinux],
                       input="\n".join(self._assembly(code | self.patched)).encode(), check=True)
        start = self.program.mapping.start
        self.mapping = Mapping("[kernel.kallsyms]_stext", start, self.program.mapping.size, start,
                               slide, Elf(vmlinux).build_id())

    def _assembly(self, code: dict[int, int]) -> Iterator[str]:
        def place(address: int) -> str:
            return f"_stext + {address - LINKED_AT}"

        yield from (f'.file 1 "{SOURCE}"', ".text", ".global _stext", "_stext:")
        for number, function in enumerate(self.program.functions):
            name = f"function_{number}"
            yield from (f".org {function.start - self.program.mapping.start}",
                        f".global {name}", f".type {name}, %function", f"{name}:")
            for address in range(function.start - self.slide, function.stop - self.slide, WIDTH):
                yield from (f".loc 1 {self.lines[address]}", f".inst {code[address]:#x}")
            yield f".size {name}, . - {name}"
        yield '.section __jump_table, "a"'
        for address in self.keys:
            target = self.program.targets[address + self.slide] - self.slide
            yield from (f".long {place(address)} - ., {place(target)} - .", ".quad 0")
        yield from ('.section .rodata, "a"', f"replacement: .long {NOP:#x}",
                    '.section .altinstructions, "a"')
        for address in self.alternatives:
            yield from (f".long {place(address)} - ., replacement - .", ".short 0", ".byte 4, 4")
        yield ""

    def kallsyms(self) -> str:
        functions = self.program.functions
        symbols = [(functions[0].start, "T _stext"),
                   *((span.start, f"T function_{number}") for number, span in enumerate(functions)),
                   (functions[-1].stop, "D _etext")]
        return "".join(f"{address:016x} {name}\n" for address, name in symbols)

    def kcore(self) -> bytes:
        words = self.program.words
        return write_core(struct.pack(f"<{len(words)}I", *words), self.mapping.start)

    def write_folder(self, folder: Path, data: bytes) -> Path:
        """What `perf record --kcore` leaves: the recording `data`, with kcore_dir beside it."""
        (folder / "kcore_dir").mkdir(parents=True)
        (folder / "data").write_bytes(data)
        (folder / "kcore_dir/kcore").write_bytes(self.kcore())
        (folder / "kcore_dir/kallsyms").write_text(self.kallsyms())
        return folder
