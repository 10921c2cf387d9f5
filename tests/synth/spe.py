"""Encodes Arm SPE records, and perf's header for them."""
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntFlag

from .perf_file import Event, words

PMU_TYPE = 9
NEOVERSE_N1 = 0x413FD0C1
MINIMUM_INTERVAL = 256
ADDRESS_MASK = (1 << 56) - 1
NON_SECURE = 1 << 63


class Operation(Enum):
    """The header and payload of the operation packet."""
    OTHER = b"\x48\x00"
    LOAD = b"\x49\x00"
    STORE = b"\x49\x01"
    BRANCH = b"\x4a\x00"
    CONDITIONAL_BRANCH = b"\x4a\x01"
    INDIRECT_BRANCH = b"\x4a\x02"


class SpeEvent(IntFlag):
    RETIRED = 1 << 1
    L1D_ACCESS = 1 << 2
    L1D_MISS = 1 << 3
    TLB_ACCESS = 1 << 4
    TLB_MISS = 1 << 5
    NOT_TAKEN = 1 << 6
    BRANCH_MISS = 1 << 7
    LLC_ACCESS = 1 << 8
    LLC_MISS = 1 << 9
    REMOTE_ACCESS = 1 << 10


@dataclass
class SpeSample:
    """A field that is None gets no packet. The top byte of `data_address` is its tag."""
    tid: int
    pc: int
    operation: Operation = Operation.OTHER
    events: int = SpeEvent.RETIRED
    level: int = 0
    total_latency: int | None = None
    issue_latency: int | None = None
    translation_latency: int | None = None
    target: int | None = None
    data_address: int | None = None
    physical_address: int | None = None
    data_source: int | None = None


@dataclass(frozen=True)
class Spe:
    """How sampling is set up, and on which cores."""
    header: int = 1
    period: int = 1024
    timestamps: bool = True
    context_packets: bool = True
    midrs: Mapping[int, int] = field(default_factory=dict)  # by CPU, if not a Neoverse N1
    config: int = 0  # more bits for the event, such as the load, store and branch filters
    event_filter: int = 0
    minimum_latency: int = 0

    def midr_of(self, cpu: int) -> int:
        return self.midrs.get(cpu, NEOVERSE_N1)

    def event(self) -> Event:
        return Event("arm_spe_0//u", PMU_TYPE, self.config | self.timestamps, self.period,
                     config1=self.event_filter, config2=self.minimum_latency)

    def info(self, cpus: Sequence[int], per_cpu: bool) -> bytes:
        """The body of the AUXTRACE_INFO record."""
        if self.header == 1:
            return words(4, PMU_TYPE, per_cpu)
        return words(4, 2, 4, PMU_TYPE, len(cpus)) + b"".join(
            words(0x1010101010101010, cpu, 3, self.midr_of(cpu), PMU_TYPE, MINIMUM_INTERVAL)
            for cpu in cpus)

    def encode(self, sample: SpeSample, ticks: int = 0) -> bytes:
        def code_address(address: int | None) -> int | None:
            return address and address & ADDRESS_MASK | sample.level << 61 | NON_SECURE

        events = int(sample.events)
        events_header = 0x52 if events < 1 << 16 else 0x62 if events < 1 << 32 else 0x72
        return b"".join([
            _packet(0xB0, code_address(sample.pc)),
            _packet(0x64, sample.tid if self.context_packets else None),
            sample.operation.value,
            _packet(events_header, events),
            _packet(0x99, sample.issue_latency),
            _packet(0x98, sample.total_latency),
            _packet(0xB1, code_address(sample.target)),
            _packet(0xB2, sample.data_address),
            _packet(0x9A, sample.translation_latency),
            _packet(0xB3, sample.physical_address and sample.physical_address | NON_SECURE),
            _packet(0x43, sample.data_source),
            _packet(0x71, ticks) if self.timestamps else b"\x01",
        ])


def _packet(header: int, value: int | None) -> bytes:
    return b"" if value is None else struct.pack("<B" + "BHIQ"[header >> 4 & 3], header, value)
