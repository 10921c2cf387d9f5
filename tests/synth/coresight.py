"""The path from trace units to memory: trace IDs, sinks, frames, and perf's header for them."""
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .etm import Etm
from .perf_file import words

PMU_TYPE = 8
FRAME_SIZE = 16
INTERLEAVED_BYTES = 23  # odd, so that trace IDs change at every place in a frame
SYNC_WORD = b"\xff\xff\xff\x7f"
BARRIER = SYNC_WORD * 4
IDLE_FRAME = b"\x01" + bytes(FRAME_SIZE - 1)  # only filler, under the null ID


@dataclass(frozen=True)
class CoreSight:
    """The board, and the age of the perf that recorded on it."""
    header: int = 1  # version 2 states trace IDs in AUX_OUTPUT_HW_ID records
    trace_ids: Mapping[int, int] = field(default_factory=dict)  # by CPU, if not the legacy ones
    sinks: Mapping[int, int] = field(default_factory=dict)  # by CPU, for per-sink trace IDs
    raw_cpus: Collection[int] = ()  # those that write to a TRBE, without frames
    on_perf_clock: bool = False  # the header says that timestamps are the virtual counter

    def trace_id(self, cpu: int) -> int:
        return self.trace_ids.get(cpu, _legacy_id(cpu))

    def hardware_id(self, cpu: int) -> int:
        sink = 1 << 56 | self.sinks[cpu] << 8 if self.sinks else 0
        return sink | self.trace_id(cpu)

    def info(self, etm: Etm, cpus: Sequence[int], snapshot: bool) -> bytes:
        """The body of the AUXTRACE_INFO record."""
        body = words(3, self.header, PMU_TYPE << 32 | len(cpus), snapshot)
        for cpu in cpus:
            stated_id = 1 << 31 | _legacy_id(cpu) if self.header == 2 else self.trace_id(cpu)
            parameters = [configuration_register(etm), stated_id, *id_registers(etm)]
            if self.on_perf_clock and self.header:
                parameters.append(1)
            body += words(0x5050505050505050 if etm.ete else 0x4040404040404040, cpu)
            body += (words(len(parameters)) if self.header else b"") + words(*parameters)
        return body


def _legacy_id(cpu: int) -> int:
    return 0x10 + 2 * (cpu % 48)


def id_registers(etm: Etm) -> list[int]:
    """TRCIDR0, 1, 2 and 8, TRCAUTHSTATUS and ETE's TRCDEVARCH: no speculation, 32-bit IDs."""
    if etm.ete:
        return [0x28000EA1, 0x4100FFF0, 0x40001088, 0, 0x88, 0x47705A13]
    return [0x28000EA1, 0x4100F443, 0x20001088, 0, 0xCC]


def configuration_register(etm: Etm) -> int:
    thread = {None: 0, "context": 1 << 6, "vmid": 1 << 7 | 1 << 15}[etm.thread_id]
    return (1 | thread | etm.branch_broadcast << 3 | etm.cycle_counts << 4
            | bool(etm.timestamp_every) << 11 | etm.return_stack << 12)


def event_config(etm: Etm) -> int:
    thread = {None: 0, "context": 1 << 14, "vmid": 1 << 15}[etm.thread_id]
    return (thread | etm.branch_broadcast << 8 | etm.cycle_counts << 12
            | bool(etm.timestamp_every) << 28 | etm.return_stack << 29)


def interleave(streams: Mapping[int, bytes]) -> bytes:
    """Frames in which the trace IDs take turns."""
    return frame((trace_id, stream[at:at + INTERLEAVED_BYTES])
                 for at in range(0, max(map(len, streams.values())), INTERLEAVED_BYTES)
                 for trace_id, stream in streams.items())


def frame(chunks: Iterable[tuple[int, bytes]]) -> bytes:
    """Packs (trace ID, bytes) pairs into frames, and fills the last one under the null ID."""
    pairs = list(chunks)
    ids = b"".join(bytes([trace_id]) * len(data) for trace_id, data in pairs) + bytes(FRAME_SIZE)
    data = b"".join(data for _, data in pairs) + bytes(FRAME_SIZE)
    out = bytearray()
    at, current = 0, -1
    while at < len(data) - FRAME_SIZE:
        flags = 0
        for slot in range(8):
            has_second_byte = slot < 7
            if ids[at] != current:
                current = ids[at]
                out.append(current << 1 | 1)
            elif has_second_byte and ids[at + 1] != current:
                current = ids[at + 1]
                out.append(current << 1 | 1)
                flags |= 1 << slot  # the byte after this ID still belongs to the old one
            else:
                out.append(data[at] & 0xFE)
                flags |= (data[at] & 1) << slot
                at += 1
            if has_second_byte:
                out.append(data[at])
                at += 1
        out.append(flags)
    return bytes(out)
