"""Makes large recordings from small ones, by repeating their trace or samples."""
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from synth.perf_file import Record

HEADER_DATA, HEADER_FEATURES, INDEX_FEATURE = 40, 72, 18
AUXTRACE_SIZE = 48


class Source:
    def __init__(self, path: Path) -> None:
        self.data = path.read_bytes()
        self.start, size = struct.unpack_from("<QQ", self.data, HEADER_DATA)
        self.end: int = self.start + size

    def records(self) -> Iterator[tuple[int, bytes]]:
        at = self.start
        while at < self.end:
            kind, _, size = struct.unpack_from("<IHH", self.data, at)
            if kind == Record.AUXTRACE:
                size += struct.unpack_from("<Q", self.data, at + 8)[0]
            yield kind, self.data[at:at + size]
            at += size

    def write(self, target: Path, records: Iterable[bytes]) -> Path:
        """The same header and features around other records."""
        present = int.from_bytes(self.data[HEADER_FEATURES:HEADER_FEATURES + 32], "little")
        numbers = [number for number in range(256) if present >> number & 1]
        places = struct.iter_unpack("<QQ", self.data[self.end:self.end + 16 * len(numbers)])
        features = {number: self.data[at:at + size] for number, (at, size) in zip(numbers, places)}
        index = bytearray()
        with target.open("wb") as out:
            out.write(self.data[:self.start])
            for record in records:
                if record[0] == Record.AUXTRACE:
                    index += struct.pack("<QQ", out.tell(), AUXTRACE_SIZE)
                out.write(record)
            end = out.tell()
            if INDEX_FEATURE in features:
                features[INDEX_FEATURE] = struct.pack("<Q", len(index) // 16) + index
            at = end + 16 * len(features)
            for body in features.values():
                out.write(struct.pack("<QQ", at, len(body)))
                at += len(body)
            out.writelines(features.values())
            out.seek(HEADER_DATA + 8)
            out.write(struct.pack("<Q", end - self.start))
            out.flush()
            os.fsync(out.fileno())  # or the kernel would write it out during the measurement
        return target


def _with_word(record: bytes, offset: int, *, plus: int = 0, times: int = 1) -> bytes:
    value = struct.unpack_from("<Q", record, offset)[0] * times + plus
    return record[:offset] + struct.pack("<Q", value) + record[offset + 8:]


def repeat_trace(source: Path, times: int, target: Path) -> Path:
    """For a per-thread recording of ETM or SPE. Every count becomes `times` as large."""
    recording = Source(source)
    records = list(recording.records())
    first = next(i for i, (kind, _) in enumerate(records) if kind in (Record.AUX, Record.AUXTRACE))
    length = sum(len(record) - AUXTRACE_SIZE for kind, record in records if kind == Record.AUXTRACE)
    offset_at: dict[int, int] = {Record.AUX: 8, Record.AUXTRACE: 16}

    def repeated() -> Iterator[bytes]:
        yield from (record for _, record in records[:first])
        for turn in range(times):
            for kind, record in records[first:]:
                if kind in offset_at:
                    yield _with_word(record, offset_at[kind], plus=turn * length)
                elif kind == Record.FINISHED_ROUND or turn == times - 1:
                    yield record

    return recording.write(target, repeated())


def lengthen_fragment(source: Path, times: int, target: Path) -> Path:
    """For a recording with one fragment, which stays one. Its flow jumps at each seam."""
    recording = Source(source)
    return recording.write(target, (
        _with_word(record, 16, times=times) if kind == Record.AUX
        else _with_word(record[:AUXTRACE_SIZE], 8, times=times) + record[AUXTRACE_SIZE:] * times
        if kind == Record.AUXTRACE else record for kind, record in recording.records()))


def repeat_samples(source: Path, total: int, target: Path) -> Path:
    """Repeats each sample in place, until there are at least `total`."""
    recording = Source(source)
    times = -(-total // sum(kind == Record.SAMPLE for kind, _ in recording.records()))
    return recording.write(target, (record * (times if kind == Record.SAMPLE else 1)
                                    for kind, record in recording.records()))
