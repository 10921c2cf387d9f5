"""Reads and writes just enough of ELF for little-endian AArch64."""
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .flow import Mapping
from .perf_file import halves, padded

PAGE = 0x1000
CODE_OFFSET = PAGE  # where write_elf() puts the code in the file
PT_LOAD, PT_INTERP, PT_NOTE = 1, 3, 4
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_NOTE = 1, 2, 3, 7
BUILD_ID_NOTE = halves(3) + b"GNU\0"

_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")


def page_up(address: int) -> int:
    return address + -address % PAGE


class Segment(NamedTuple):
    type: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path.read_bytes()
        header = _HEADER.unpack_from(self.data)
        self.entry: int = header[4]
        self.segments = [Segment(*_SEGMENT.unpack_from(self.data, header[5] + i * _SEGMENT.size))
                         for i in range(header[10])]
        self.loaded = [segment for segment in self.segments if segment.type == PT_LOAD]
        self._sections = [_SECTION.unpack_from(self.data, header[6] + i * _SECTION.size)
                          for i in range(header[12])]

    def _contents(self, kind: int) -> Iterator[bytes]:
        return (self.data[s.offset:s.offset + s.file_size] for s in self.segments if s.type == kind)

    def build_id(self) -> bytes:
        for notes in self._contents(PT_NOTE):
            if (at := notes.find(BUILD_ID_NOTE)) >= 0:
                return notes[at + 8:][:int.from_bytes(notes[at - 4:at], "little")]
        return b""

    def interpreter(self) -> str | None:
        return next((name.rstrip(b"\0").decode() for name in self._contents(PT_INTERP)), None)

    def code_segment(self) -> Segment:
        return next(segment for segment in self.loaded if segment.flags & 1)

    def symbol(self, name: str, bias: int = 0) -> range:
        """The addresses of a function or variable."""
        for _, kind, _, _, offset, size, link, *_ in self._sections:
            if kind == SHT_SYMTAB:
                for at, *_, value, length in _SYMBOL.iter_unpack(self.data[offset:offset + size]):
                    if self.data.startswith(name.encode() + b"\0", self._sections[link][4] + at):
                        return range(bias + value, bias + value + length)
        raise KeyError(f"{self.path} has no symbol {name}")

    def mappings(self, path: str, bias: int = 0) -> list[Mapping]:
        """The maps that loading this file makes, its zeroed data included."""
        mappings = []
        for segment in self.loaded:
            address, skew = bias + segment.address, segment.address % PAGE
            file_end = page_up(address + segment.file_size)
            if segment.file_size:
                mappings.append(Mapping(path, address - skew, file_end - address + skew,
                                        segment.offset - skew, bias, self.build_id(),
                                        executable=bool(segment.flags & 1)))
            if (rest := page_up(address + segment.memory_size) - file_end) > 0:
                mappings.append(Mapping("//anon", file_end, rest, executable=False))
        return mappings


def write_elf(code: bytes, address: int, functions: dict[str, range], *, build_id: bytes = b"",
              relocatable: bool = False) -> bytes:
    """An executable, or a shared object, with `code` at `address`, which starts a page."""
    note = halves(4, len(build_id)) + BUILD_ID_NOTE + padded(build_id, 4) if build_id else b""
    note_at = _HEADER.size + 2 * _SEGMENT.size
    segments = (_SEGMENT.pack(PT_LOAD, 5, CODE_OFFSET, address, address, len(code), len(code), PAGE)
                + _SEGMENT.pack(PT_NOTE, 4, note_at, 0, 0, len(note), len(note), 4))

    strings = bytearray(b"\0")

    def string(text: str) -> int:
        strings.extend(text.encode() + b"\0")
        return len(strings) - len(text.encode()) - 1

    symbols = bytes(_SYMBOL.size) + b"".join(
        _SYMBOL.pack(string(name), 0x12, 0, 1, span.start, span.stop - span.start)
        for name, span in functions.items())
    names = [string(name) for name in (".text", ".note.gnu.build-id", ".symtab", ".strtab")]
    symbols_at = CODE_OFFSET + len(padded(code))
    strings_at = symbols_at + len(symbols)
    sections = b"".join([
        bytes(_SECTION.size),
        _SECTION.pack(names[0], SHT_PROGBITS, 6, address, CODE_OFFSET, len(code), 0, 0, 4, 0),
        _SECTION.pack(names[1], SHT_NOTE, 0, 0, note_at, len(note), 0, 0, 4, 0),
        _SECTION.pack(names[2], SHT_SYMTAB, 0, 0, symbols_at, len(symbols), 4, 1, 8, _SYMBOL.size),
        _SECTION.pack(names[3], SHT_STRTAB, 0, 0, strings_at, len(strings), 0, 0, 1, 0)])
    tables = symbols + padded(bytes(strings))
    header = _HEADER.pack(b"\x7fELF\x02\x01\x01", 3 if relocatable else 2, 183, 1, address,
                          _HEADER.size, symbols_at + len(tables), 0, _HEADER.size,
                          _SEGMENT.size, 2, _SECTION.size, 5, 4)
    return padded(header + segments + note, CODE_OFFSET) + padded(code) + tables + sections


def write_core(memory: bytes, address: int, *others: tuple[bytes, int]) -> bytes:
    """A core file with no sections, as perf's copy of /proc/kcore is. Each pair is a segment."""
    header = _HEADER.pack(b"\x7fELF\x02\x01\x01", 4, 183, 1, 0, _HEADER.size, 0, 0, _HEADER.size,
                          _SEGMENT.size, 1 + len(others), 0, 0, 0)
    contents = b""
    for data, start in (memory, address), *others:
        contents = padded(contents, PAGE)
        header += _SEGMENT.pack(PT_LOAD, 7, PAGE + len(contents), start, 0, len(data), len(data), PAGE)
        contents += data
    return padded(header, PAGE) + contents
