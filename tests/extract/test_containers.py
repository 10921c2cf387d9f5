"""The same kind of trace in every form that perf stores it in, whole and damaged."""
from collections import Counter

import pytest

from support import ENGINES, export, problem_kinds, report
from synth import (BARRIER, AuxFlag, CoreSight, Etm, Mode, Recording, cut, encode, exports, frame,
                   instruction_counts, instruction_order, random_flow, random_program)
from synth.coresight import FRAME_SIZE, IDLE_FRAME, SYNC_WORD

PID = 100
TRACE_ID = 0x10
PROGRAM = random_program(1)
ETE = Etm(ete=True, thread_id="vmid")

pytestmark = pytest.mark.parametrize("engine", ENGINES)


def flow(seed, tid=PID, steps=600):
    return random_flow(seed, {tid: PROGRAM}, steps)


def counts(*flows):
    return sum((instruction_counts(each, [PROGRAM.mapping]) for each in flows), Counter())


def framed(steps):
    return frame([(TRACE_ID, encode(steps))])


def start(etm=Etm(), **settings):
    recording = Recording(etm=etm, **settings)
    recording.start_process(PID, "random", [PROGRAM.mapping])
    return recording


class Reader:
    def __init__(self, folder, engine):
        PROGRAM.install(folder)
        self.folder, self.options = folder, ["--symfs", folder, "--engine", engine]

    def arguments(self, data):
        path = self.folder / "perf.data"
        path.write_bytes(data if isinstance(data, bytes) else data.to_bytes())
        return [path, *self.options]

    def counts(self, data):
        return exports.instructions(export("instructions", *self.arguments(data)))

    def order_on(self, data, cpu):
        return exports.order(row for row in export("flow", *self.arguments(data))
                             if row["cpu"] == str(cpu))

    def outcome(self, data):
        summary = report(self.folder / "report", *self.arguments(data))
        return summary["verdict"], problem_kinds(summary)


@pytest.fixture
def read(tmp_path, engine):
    return Reader(tmp_path, engine)


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("header", [0, 1, 2])
@pytest.mark.parametrize("mode", Mode, ids=lambda mode: mode.name)
def test_modes_and_headers(read, mode, header, pipe):
    board = CoreSight(header=header, trace_ids={0: 7, 1: 0x10} if header == 2 else {})
    recording = start(mode=mode, cpus=[0, 1], coresight=board)
    whole = flow(1)
    for number, piece in enumerate(cut(whole, [100, 101, 250, 400])):
        recording.trace(piece, cpu=number % 2)
        recording.add_aux(recording.etm_event, b"", tid=PID)
        if number == 2:
            recording.drain()
    assert read.counts(recording.to_bytes(pipe=pipe)) == counts(whole)


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
def test_standard_input(read, pipe):
    recording = start(build_ids_in_maps=pipe)
    recording.trace(flow(1))
    rows = export("instructions", "-", *read.options, stdin=recording.to_bytes(pipe=pipe))
    assert exports.instructions(rows) == counts(flow(1))


def test_per_thread_buffers_name_their_threads(read):
    recording = start(Etm(thread_id=None), mode=Mode.PER_THREAD)
    recording.fork(PID, 101, is_thread=True)
    flows = [flow(1), flow(2, tid=101), flow(3)]
    for each in flows:
        recording.trace(each)
    assert read.order_on(recording, 0) == instruction_order(sum(flows, []))


def test_sparse_cpus_share_a_sink(read):
    recording = start(cpus=[2, 5, 130])
    flows = {cpu: flow(cpu, steps=300 + cpu) for cpu in recording.cpus}
    recording.trace(flows[5], cpu=5, beside={2: flows[2], 130: flows[130]})
    for cpu, steps in flows.items():
        assert read.order_on(recording, cpu) == instruction_order(steps)


def test_two_sinks_use_one_trace_id(read):
    board = CoreSight(header=2, trace_ids={0: 1, 1: 2, 2: 1, 3: 2},
                      sinks={0: 77, 1: 77, 2: 88, 3: 88})
    recording = start(cpus=range(4), coresight=board)
    recording.trace(flow(0), cpu=0, beside={1: flow(1)})
    recording.trace(flow(3), cpu=3, beside={2: flow(2)})
    for cpu in range(4):
        assert read.order_on(recording, cpu) == instruction_order(flow(cpu))


def test_raw_and_framed_in_one_file(read):
    recording = start(ETE, cpus=[0, 1], coresight=CoreSight(header=2, raw_cpus=[1]))
    for cpu in (0, 1):
        recording.trace(flow(cpu), cpu=cpu)
    for cpu in (0, 1):
        assert read.order_on(recording, cpu) == instruction_order(flow(cpu))
    assert read.outcome(recording) == ("complete", set())


def test_wrapped_and_unwrapped_snapshots(read):
    ring = 0x400000
    buffers = [(0x0, ring), (0x400000, 0x10B3F0), (0x50B3F0, ring), (0x90B3F0, 0x27C6F0),
               (0xB87AE0, ring), (0xF87AE0, ring)]
    recording = start(snapshot=ring)
    flows, head = [], 0
    for number, (offset, size) in enumerate(buffers):
        assert offset == head
        flows += flow(2 * number), flow(2 * number + 1)
        # A wrapped buffer starts with trace whose sync was overwritten.
        first = (framed(flow(99))[3 * FRAME_SIZE:] if size == ring else b"") + framed(flows[-2])
        last = framed(flows[-1])
        filler = IDLE_FRAME * ((size - len(first) - len(last)) // FRAME_SIZE)
        recording.add_aux(recording.etm_event, first + filler + last, tid=PID)
        recording.drain()
        head += size
    assert read.counts(recording) == counts(*flows)


def test_a_snapshot_drops_what_the_ring_overwrote(read):
    kept = [flow(2), flow(3)]
    recording = start(snapshot=sum(len(framed(each)) for each in kept) + 4 * FRAME_SIZE)
    for each in (flow(0), flow(1), *kept):
        recording.trace(each)
    assert read.counts(recording) == counts(*kept)
    assert read.outcome(recording) == ("complete", {"snapshot"})


@pytest.mark.parametrize("flag, raw_cpus", [(AuxFlag.COLLISION, [0]), (AuxFlag.TRUNCATED, [])],
                         ids=["trbe-collision", "truncated"])
def test_flags_that_mean_lost_trace(read, flag, raw_cpus):
    recording = start(ETE, coresight=CoreSight(raw_cpus=raw_cpus))
    recording.trace(flow(1), flags=flag)
    recording.trace(flow(2))
    assert read.counts(recording) == counts(flow(1), flow(2))
    assert read.outcome(recording) == ("partial", {"trace-lost"})


def test_a_barrier_is_lost_trace_and_keeps_both_sides(read):
    recording = start()
    recording.add_aux(recording.etm_event, framed(flow(1)) + BARRIER + framed(flow(2)), tid=PID)
    assert read.counts(recording) == counts(flow(1), flow(2))
    assert read.outcome(recording) == ("partial", {"trace-lost"})


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_stray_sync_words_are_damage_and_decoding_resumes(read, count):
    recording = start()
    data = framed(flow(1)) + SYNC_WORD * count + framed(flow(2))
    recording.add_aux(recording.etm_event, data, tid=PID)
    recording.trace(flow(3))
    assert read.counts(recording) == counts(flow(1), flow(2), flow(3))
    verdict, problems = read.outcome(recording)
    assert verdict == "partial" and "damaged-trace" in problems


def test_a_sync_word_at_the_very_end(read):
    recording = start()
    recording.add_aux(recording.etm_event, framed(flow(1)) + SYNC_WORD, tid=PID)
    assert read.counts(recording) == counts(flow(1))
    assert read.outcome(recording) == ("partial", {"damaged-trace"})


@pytest.mark.parametrize("pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("kept", [-60, -20, 0, 7, 200], ids="{}-bytes-of-the-last-buffer".format)
def test_a_cut_file_gives_what_comes_before_the_cut(read, kept, pipe):
    recording = start()
    recording.trace(flow(1))
    recording.drain()
    recording.trace(flow(2))
    whole = recording.to_bytes(pipe=pipe)
    data = whole[:whole.index(framed(flow(2))) + kept]
    order, certain = read.order_on(data, 0), instruction_order(flow(1))
    assert len(order) >= len(certain)
    assert order == (certain + instruction_order(flow(2)))[:len(order)]
    verdict, problems = read.outcome(data)
    assert verdict == "partial" and "truncated-file" in problems
