"""A JIT compiler's jit-PID.dump, after perf's jitdump-specification.txt."""
from collections.abc import Sequence

from .perf_file import halves, words

MAGIC, EM_AARCH64 = 0x4A695444, 183
CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO = range(3)


class JitDump:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.data = halves(MAGIC, 1, 40, EM_AARCH64, 0, pid) + words(0, 0)
        self._sizes: list[int] = []

    def _add(self, kind: int, time: int, body: bytes) -> None:
        self.data += halves(kind, 16 + len(body)) + words(time) + body

    def load(self, time: int, name: str, address: int, code: bytes,
             lines: Sequence[tuple[int, str, int]] = ()) -> int:
        """`lines` has the offset, file and line at which each line starts. Returns the code's index."""
        if lines:
            self._add(CODE_DEBUG_INFO, time, words(address, len(lines)) + b"".join(
                words(address + offset) + halves(line, 0) + file.encode("latin-1") + b"\0"
                for offset, file, line in lines))
        self._sizes.append(len(code))
        index = len(self._sizes) - 1
        self._add(CODE_LOAD, time, halves(self.pid, self.pid)
                  + words(address, address, len(code), index) + name.encode() + b"\0" + code)
        return index

    def move(self, time: int, index: int, old: int, new: int) -> None:
        self._add(CODE_MOVE, time,
                  halves(self.pid, self.pid) + words(new, old, new, self._sizes[index], index))
