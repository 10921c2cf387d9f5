"""A recording, built in the order in which things happened."""
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntFlag
from pathlib import Path

from . import coresight as cs
from . import spe as arm_spe
from .etm import IGNORE, Etm, encode
from .flow import Context, Flow, Mapping, instruction_total
from .perf_file import (MISC_KERNEL, MISC_USER, Event, Feature, PerfFile, Record, Sampled,
                        feature_string, halves, name_field, pack_record, padded, words)

NOBODY = -1
COUNTER_ZERO = 500_000_000  # the time at which the counter, one tick a nanosecond, read zero
RECORD_NANOSECONDS = 1000
MISC_MMAP_DATA = MISC_COMM_EXEC = MISC_SWITCH_OUT = 1 << 13
MISC_MMAP_BUILD_ID = 1 << 14
ATTR_SIDE_BAND = 1 << 8 | 1 << 9 | 1 << 13 | 1 << 23 | 1 << 24  # maps, names and tasks
ATTR_CONTEXT_SWITCH = 1 << 26


class Mode(Enum):
    PER_THREAD = "--per-thread"
    PER_CPU = ""
    SYSTEM_WIDE = "-a"


class AuxFlag(IntFlag):
    TRUNCATED = 1
    OVERWRITE = 2
    PARTIAL = 4
    COLLISION = 8
    RAW = 0x100


@dataclass
class _Ring:
    """One event's AUX buffer for one CPU or thread."""
    index: int
    id: int
    cpu: int
    tid: int
    head: int = 0
    unread: bytearray = field(default_factory=bytearray)


class Recording:
    """Each method appends records and moves `time` on. `file` is open to any other change.

    `snapshot` is the size of the ring in snapshot mode. With both `etm` and `spe`, the ID_INDEX
    record tells which event each AUXTRACE buffer belongs to.
    """

    def __init__(self, *, etm: Etm | None = None, spe: arm_spe.Spe | None = None,
                 mode: Mode = Mode.PER_CPU, cpus: Sequence[int] = (0,),
                 coresight: cs.CoreSight = cs.CoreSight(), snapshot: int = 0,
                 build_ids_in_maps: bool = False, command: Sequence[str] = ()) -> None:
        self.etm, self.spe, self.mode, self.cpus = etm, spe, mode, cpus
        self.coresight, self.snapshot = coresight, snapshot
        self.build_ids_in_maps = build_ids_in_maps
        self.time = 1_000_000_000
        self.file = PerfFile()
        self._pids: dict[int, int] = {}
        self._rings: dict[tuple[Event, int], _Ring] = {}
        self._last_id = 0
        self._has_time = mode is not Mode.PER_THREAD or bool(
            (etm and etm.timestamp_every) or (spe and spe.timestamps))

        shift, multiplier, mask = 10, 1 << 10, (1 << 56) - 1
        self.add_tool_record(Record.TIME_CONV, words(shift, multiplier, COUNTER_ZERO, 0, mask, 1))
        if etm:
            self.etm_event = self.add_event(Event("cs_etm//u", cs.PMU_TYPE, cs.event_config(etm)))
            self.add_tool_record(Record.AUXTRACE_INFO, coresight.info(etm, cpus, bool(snapshot)))
        if spe:
            self.spe_event = self.add_event(spe.event())
            self.add_tool_record(Record.AUXTRACE_INFO, spe.info(cpus, mode is not Mode.PER_THREAD))
        self._describe(command)
        self.side_band = self.add_event(Event("dummy:u", type=1, config=9))
        self.side_band.flags |= ATTR_SIDE_BAND
        if etm and coresight.header == 2:
            for cpu in cpus:
                self.add_record(Record.AUX_OUTPUT_HW_ID, words(coresight.hardware_id(cpu)),
                                cpu=cpu, event=self.etm_event)

    def _describe(self, command: Sequence[str]) -> None:
        line = ["perf", "record", "-e", ",".join(event.name for event in self.file.events),
                *filter(None, [self.mode.value, "-S" if self.snapshot else ""]), *command]
        midr = self.spe.midr_of(self.cpus[0]) if self.spe else arm_spe.NEOVERSE_N1
        self.file.features = {
            Feature.HOST: feature_string("synthesized"),
            Feature.OS_RELEASE: feature_string("6.1.0"),
            Feature.VERSION: feature_string("synthesized"),
            Feature.ARCHITECTURE: feature_string("aarch64"),
            Feature.CPU_COUNT: halves(max(self.cpus) + 1, len(self.cpus)),
            Feature.CPU_ID: feature_string(f"{midr:#018x}"),
            Feature.COMMAND: halves(len(line)) + b"".join(map(feature_string, line)),
        }

    def _new_id(self, event: Event) -> int:
        self._last_id += 1
        event.ids.append(self._last_id)
        return self._last_id

    def add_event(self, event: Event) -> Event:
        """Adds to its sample_type the fields that all events of this recording share."""
        event.sample_type |= Sampled.IP | Sampled.TID | Sampled.CPU | Sampled.IDENTIFIER
        event.sample_type |= Sampled.TIME if self._has_time else 0
        self._new_id(event)
        self.file.events.append(event)
        return event

    def _owner(self, tid: int, cpu: int | None) -> bytes:
        self.time += RECORD_NANOSECONDS
        return (halves(self._pids.get(tid, tid), tid)
                + (words(self.time) if self._has_time else b"")
                + words(self.cpus[0] if cpu is None else cpu))

    def add_tool_record(self, kind: int, body: bytes) -> None:
        """Appends a record of the kind that perf itself writes, which has no sample ID."""
        self.file.records.append(pack_record(kind, body))

    def add_record(self, kind: int, body: bytes, *, misc: int = 0, tid: int = 0,
                   cpu: int | None = None, event: Event | None = None) -> None:
        """Appends any kernel record but a sample, such as KSYMBOL, TEXT_POKE or LOST."""
        sample_id = self._owner(tid, cpu) + words((event or self.side_band).ids[-1])
        self.file.records.append(pack_record(kind, padded(body) + sample_id, misc))

    def add_sample(self, event: Event, tid: int, ip: int, *, cpu: int | None = None,
                   callchain: Sequence[int] = (), rest: bytes = b"") -> None:
        """`callchain` includes its context marks. `rest` holds the fields that come after it."""
        body = words(event.ids[0], ip) + self._owner(tid, cpu)
        if event.sample_type & Sampled.PERIOD:
            body += words(event.period)
        if event.sample_type & Sampled.CALLCHAIN:
            body += words(len(callchain), *callchain)
        misc = MISC_KERNEL if ip >> 63 else MISC_USER
        self.file.records.append(pack_record(Record.SAMPLE, body + rest, misc))

    def comm(self, tid: int, name: str, *, is_exec: bool = False) -> None:
        self.add_record(Record.COMM, halves(self._pids.get(tid, tid), tid) + name_field(name),
                        misc=MISC_COMM_EXEC if is_exec else 0, tid=tid)

    def mmap(self, pid: int, mapping: Mapping) -> None:
        """`pid` is -1 for the kernel."""
        misc = MISC_KERNEL if pid == NOBODY else MISC_USER
        identity = bytes(24)
        if mapping.build_id and self.build_ids_in_maps:
            identity = struct.pack("<B3x20s", len(mapping.build_id), mapping.build_id)
            misc |= MISC_MMAP_BUILD_ID
        elif mapping.build_id:
            self.file.build_ids[mapping.path] = mapping.build_id
        protection_and_flags = halves(5 if mapping.executable else 3, 2)
        self.add_record(Record.MMAP2,
                        halves(pid, pid) + words(mapping.start, mapping.size, mapping.offset)
                        + identity + protection_and_flags + name_field(mapping.path),
                        misc=misc | (0 if mapping.executable else MISC_MMAP_DATA), tid=pid)

    def start_process(self, pid: int, name: str, mappings: Iterable[Mapping]) -> None:
        """An exec: the process takes a new name and new maps."""
        self.comm(pid, name, is_exec=True)
        for mapping in mappings:
            self.mmap(pid, mapping)

    def fork(self, parent: int, child: int, *, is_thread: bool = False) -> None:
        parent_pid = self._pids.get(parent, parent)
        self._pids[child] = parent_pid if is_thread else child
        self.add_record(Record.FORK,
                        halves(self._pids[child], parent_pid, child, parent) + words(self.time),
                        tid=parent)

    def exit(self, tid: int) -> None:
        self.add_record(Record.EXIT, halves(self._pids.get(tid, tid), 1, tid, 1) + words(self.time),
                        tid=tid)

    def switch(self, cpu: int, old: int, new: int) -> None:
        """The CPU goes from one thread to another; 0 is the idle task."""
        self.side_band.flags |= ATTR_CONTEXT_SWITCH
        for tid, other, misc in ((old, new, MISC_SWITCH_OUT), (new, old, 0)):
            if self.mode is Mode.SYSTEM_WIDE:
                self.add_record(Record.SWITCH_CPU_WIDE, halves(self._pids.get(other, other), other),
                                misc=misc, tid=tid, cpu=cpu)
            elif tid:
                self.add_record(Record.SWITCH, b"", misc=misc, tid=tid, cpu=cpu)

    def _ring(self, event: Event, cpu: int, tid: int) -> _Ring:
        per_thread = self.mode is Mode.PER_THREAD
        key = event, tid if per_thread else cpu
        if key not in self._rings:
            self._rings[key] = _Ring(len(self._rings), self._new_id(event),
                                     NOBODY if per_thread else cpu,
                                     NOBODY if self.mode is Mode.SYSTEM_WIDE else tid)
            self.add_record(Record.ITRACE_START, halves(self._pids.get(tid, tid), tid),
                            tid=tid, cpu=cpu, event=event)
        return self._rings[key]

    def add_aux(self, event: Event, data: bytes, *, tid: int, cpu: int | None = None,
                flags: int = 0) -> None:
        """One fragment of any bytes, and the AUX record that announces it."""
        cpu = self.cpus[0] if cpu is None else cpu
        ring = self._ring(event, cpu, tid)
        offset = ring.head + len(data) if self.snapshot else ring.head
        ring.head += len(data)
        ring.unread += data
        body = words(offset, len(data), flags | (AuxFlag.OVERWRITE if self.snapshot else 0))
        sample_id = self._owner(tid, cpu) + words(ring.id)
        self.file.records.append(pack_record(Record.AUX, body + sample_id))

    def trace(self, flow: Flow, *, cpu: int | None = None, flags: int = 0,
              beside: dict[int, Flow] | None = None) -> None:
        """One fragment. `beside` is what other CPUs wrote to the same sink meanwhile."""
        assert self.etm and isinstance(flow[0], Context)
        cpu = self.cpus[0] if cpu is None else cpu
        self._ring(self.etm_event, cpu, flow[0].tid)
        flows = {cpu: flow, **(beside or {})}
        streams = {self.coresight.trace_id(each): encode(steps, self.etm, self.time - COUNTER_ZERO)
                   for each, steps in flows.items()}
        self.time += max(map(instruction_total, flows.values()))
        if cpu in self.coresight.raw_cpus:
            [data] = streams.values()
            data += bytes([IGNORE]) * (-len(data) % 64)
            flags |= AuxFlag.RAW
        else:
            data = cs.interleave(streams)
            data += cs.IDLE_FRAME  # without it perf 6.1 drops the end of timestamped trace
        self.add_aux(self.etm_event, data, tid=flow[0].tid, cpu=cpu, flags=flags)

    def spe_samples(self, samples: Sequence[arm_spe.SpeSample], *, cpu: int | None = None,
                    flags: int = 0) -> None:
        """One fragment, with a sample every `period` nanoseconds."""
        assert self.spe
        self._ring(self.spe_event, self.cpus[0] if cpu is None else cpu, samples[0].tid)
        data = bytearray()
        for sample in samples:
            self.time += self.spe.period
            data += self.spe.encode(sample, self.time - COUNTER_ZERO)
        self.add_aux(self.spe_event, bytes(data), tid=samples[0].tid, cpu=cpu, flags=flags)

    def drain(self) -> None:
        """perf empties the AUX buffers, or takes a snapshot. Writing the file does so too."""
        for ring in self._rings.values():
            if ring.unread:
                data = bytes(ring.unread[-self.snapshot:])
                payload = padded(data)
                body = (words(len(payload), ring.head - len(data), self.time)
                        + halves(ring.index, ring.tid, ring.cpu, 0))
                self.file.records.append(pack_record(Record.AUXTRACE, body) + payload)
                ring.unread.clear()
        self.add_tool_record(Record.FINISHED_ROUND, b"")

    def to_bytes(self, *, pipe: bool = False) -> bytes:
        self.drain()
        entries = [words(ring.id, ring.index, ring.cpu, ring.tid) for ring in self._rings.values()]
        batches = [entries[at:at + 2000] for at in range(0, len(entries), 2000)]
        index = [pack_record(Record.ID_INDEX, words(len(batch)) + b"".join(batch))
                 for batch in batches]
        whole = replace(self.file, records=index + self.file.records)
        return whole.as_pipe() if pipe else whole.as_file()

    def write(self, path: Path, *, pipe: bool = False) -> Path:
        path.write_bytes(self.to_bytes(pipe=pipe))
        return path
