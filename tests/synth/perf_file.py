"""The perf.data container, in file and pipe mode."""
import struct
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag


class Record(IntEnum):
    MMAP = 1
    LOST = 2
    COMM = 3
    EXIT = 4
    FORK = 7
    SAMPLE = 9
    MMAP2 = 10
    AUX = 11
    ITRACE_START = 12
    SWITCH = 14
    SWITCH_CPU_WIDE = 15
    KSYMBOL = 17
    TEXT_POKE = 20
    AUX_OUTPUT_HW_ID = 21
    ATTR = 64
    BUILD_ID = 67
    FINISHED_ROUND = 68
    ID_INDEX = 69
    AUXTRACE_INFO = 70
    AUXTRACE = 71
    TIME_CONV = 79
    FEATURE = 80


class Feature(IntEnum):
    BUILD_ID = 2
    HOST = 3
    OS_RELEASE = 4
    VERSION = 5
    ARCHITECTURE = 6
    CPU_COUNT = 7
    CPU_ID = 9
    COMMAND = 11
    EVENT_NAMES = 12
    AUXTRACE_INDEX = 18


class Sampled(IntFlag):
    """Bits of an event's sample_type."""
    IP = 1 << 0
    TID = 1 << 1
    TIME = 1 << 2
    CALLCHAIN = 1 << 5
    CPU = 1 << 7
    PERIOD = 1 << 8
    IDENTIFIER = 1 << 16


MISC_KERNEL = 1
MISC_USER = 2
MISC_BUILD_ID_SIZE = 1 << 15
ATTR_SIZE = 128
ATTR_USER_ONLY = 1 << 5 | 1 << 6
ATTR_SAMPLE_ID_ALL = 1 << 18
FILE_HEADER_SIZE = 104
AUXTRACE_SIZE = 48
READ_FORMAT_ID = 4


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *(value % (1 << 64) for value in values))


def halves(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *(value % (1 << 32) for value in values))


def padded(data: bytes, alignment: int = 8) -> bytes:
    return data + bytes(-len(data) % alignment)


def name_field(text: str) -> bytes:
    return padded(text.encode(errors="surrogateescape") + b"\0")


def feature_string(text: str) -> bytes:
    data = padded(name_field(text), 64)
    return halves(len(data)) + data


def pack_record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


@dataclass(eq=False)
class Event:
    name: str
    type: int
    config: int = 0
    period: int = 1
    sample_type: int = 0
    flags: int = ATTR_USER_ONLY
    config1: int = 0
    config2: int = 0
    ids: list[int] = field(default_factory=list)

    def attr(self) -> bytes:
        return padded(halves(self.type, ATTR_SIZE) + words(
            self.config, self.period, self.sample_type, READ_FORMAT_ID,
            self.flags | ATTR_SAMPLE_ID_ALL, 0, self.config1, self.config2), ATTR_SIZE)


@dataclass
class PerfFile:
    """Each of `records` is a whole record; an AUXTRACE includes its payload."""
    events: list[Event] = field(default_factory=list)
    records: list[bytes] = field(default_factory=list)
    features: dict[int, bytes] = field(default_factory=dict)
    build_ids: dict[str, bytes] = field(default_factory=dict)

    def _build_id_records(self, kind: int) -> bytes:
        records = b""
        for path, build_id in self.build_ids.items():
            body = struct.pack("<i20sB3x", -1, build_id, len(build_id)) + name_field(path)
            mode = MISC_KERNEL if path.startswith("[kernel") else MISC_USER
            records += pack_record(kind, body, MISC_BUILD_ID_SIZE | mode)
        return records

    def _features(self) -> dict[int, bytes]:
        names = halves(len(self.events), ATTR_SIZE) + b"".join(
            event.attr() + halves(len(event.ids)) + feature_string(event.name) + words(*event.ids)
            for event in self.events)
        return {**self.features, Feature.EVENT_NAMES: names}

    def _auxtrace_index(self, offset: int) -> list[int]:
        entries: list[int] = []
        for record in self.records:
            if record.startswith(halves(Record.AUXTRACE)):
                entries += offset, AUXTRACE_SIZE
            offset += len(record)
        return entries

    def as_pipe(self) -> bytes:
        return b"".join([
            b"PERFILE2", words(16),
            *(pack_record(Record.ATTR, event.attr() + words(*event.ids)) for event in self.events),
            *(pack_record(Record.FEATURE, padded(words(number) + body))
              for number, body in sorted(self._features().items())),
            self._build_id_records(Record.BUILD_ID), *self.records])

    def as_file(self) -> bytes:
        ids = attrs = b""
        for event in self.events:
            attrs += event.attr() + words(FILE_HEADER_SIZE + len(ids), 8 * len(event.ids))
            ids += words(*event.ids)
        attrs_at = FILE_HEADER_SIZE + len(ids)
        data_at, data_size = attrs_at + len(attrs), sum(map(len, self.records))

        features = self._features()
        if self.build_ids:
            features[Feature.BUILD_ID] = self._build_id_records(0)
        if index := self._auxtrace_index(data_at):
            features[Feature.AUXTRACE_INDEX] = words(len(index) // 2, *index)
        sections = bodies = b""
        for _, body in sorted(features.items()):
            sections += words(data_at + data_size + 16 * len(features) + len(bodies), len(body))
            bodies += body

        return b"".join([
            b"PERFILE2",
            words(FILE_HEADER_SIZE, ATTR_SIZE + 16, attrs_at, len(attrs), data_at, data_size, 0, 0),
            sum(1 << number for number in features).to_bytes(32, "little"),
            ids, attrs, *self.records, sections, bodies])
