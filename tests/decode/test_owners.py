"""Which thread ran, where perf runs in a container: packets name the host's thread, or none."""
import pytest

from spe_inputs import PATH, PID, Demo
from support import ENGINES, export, problem_kinds, report
from synth import (AuxFlag, Context, CoreSight, Etm, Gap, Mode, Recording, cut, encode, exports,
                   instruction_counts, instruction_order, instruction_total, random_flow, random_program)
from synth.recording import COUNTER_ZERO

CHILD, ON_HOST, USE_CLOCKID = 101, 40_000, 1 << 25
PROGRAMS = {PID: random_program(1, "/bin/shell"), CHILD: random_program(2, "/bin/child")}
FLOWS = {tid: random_flow(tid, {tid: program}, 400, interrupts=0) for tid, program in PROGRAMS.items()}
TURNS = [turn for pair in zip(*(cut(flow, [200]) for flow in FLOWS.values())) for turn in pair]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Demo(tmp_path_factory.mktemp("demo"))


def owners(demo, recording, folder):
    rows = export("spe", recording.write(folder / "perf.data"), *demo.find)
    assert {row["image"] for row in rows} == {PATH}
    return [int(row["tid"]) for row in rows]


def add_samples(demo, recording, stated, count):
    recording.time += 5000
    sample = recording.spe.encode(demo.load(tid=stated), recording.time - COUNTER_ZERO)
    return sample * count


@pytest.mark.parametrize("stated", [PID + ON_HOST, 102], ids=["unknown", "of another thread here"])
def test_spe_owners_come_from_switches_not_from_the_hosts_ids(demo, stated, tmp_path):
    recording = demo.recording(Mode.PER_CPU)
    recording.fork(PID, CHILD, is_thread=True)
    recording.fork(PID, 102, is_thread=True)
    recording.switch(0, 0, PID)
    data = add_samples(demo, recording, stated, 2)
    recording.switch(0, PID, CHILD)
    data += add_samples(demo, recording, CHILD + ON_HOST, 3)
    recording.add_aux(recording.spe_event, data, tid=CHILD)
    assert owners(demo, recording, tmp_path) == [PID] * 2 + [CHILD] * 3


@pytest.mark.parametrize("other_clock", [False, True])
def test_spe_owners_come_from_aux_records_where_time_cannot_tell(demo, other_clock, tmp_path):
    recording = demo.recording(Mode.PER_CPU, context_packets=False, timestamps=other_clock)
    recording.fork(PID, CHILD)
    for old, new in (0, PID), (PID, CHILD), (CHILD, PID):
        recording.switch(0, old, new)
        recording.add_aux(recording.spe_event, recording.spe.encode(demo.load(), 1) * 2, tid=new)
    for event in recording.file.events:
        event.flags |= USE_CLOCKID * other_clock
    assert owners(demo, recording, tmp_path) == [PID, PID, CHILD, CHILD, PID, PID]
    summary = report(tmp_path / "out", tmp_path / "perf.data", *demo.find)
    assert ("other-clock" in problem_kinds(summary)) == other_clock


def forked_trace(folder, etm, is_one_fragment):
    """A shell and its child take turns. Their code lies at the same addresses."""
    recording = Recording(etm=etm, coresight=CoreSight(raw_cpus=[0], on_perf_clock=True))
    recording.start_process(PID, "shell", [PROGRAMS[PID].mapping])
    recording.fork(PID, CHILD)
    recording.start_process(CHILD, "child", [PROGRAMS[CHILD].mapping])
    data, old = b"", 0
    for context, *steps in TURNS:
        PROGRAMS[context.tid].install(folder)
        recording.switch(0, old, context.tid)
        old = context.tid
        data += encode([Context(old + ON_HOST), *steps, Gap()], etm, recording.time - COUNTER_ZERO)
        recording.time += instruction_total(steps) + 1000
        if not is_one_fragment:
            recording.add_aux(recording.etm_event, data, tid=old, flags=AuxFlag.RAW)
            data = b""
    if is_one_fragment:
        recording.add_aux(recording.etm_event, data, tid=old, flags=AuxFlag.RAW)
    return recording.write(folder / "perf.data"), "--symfs", folder


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("etm, is_one_fragment", [
    (Etm(thread_id=None), False), (Etm(), False), (Etm(thread_id=None, timestamp_every=100), True),
    (Etm(timestamp_every=100), True)])
def test_the_trace_of_a_forked_program_is_exact(etm, is_one_fragment, engine, tmp_path):
    arguments = *forked_trace(tmp_path, etm, is_one_fragment), "--engine", engine, "--strict"
    assert exports.order(export("flow", *arguments)) == instruction_order(sum(TURNS, []))
    parent, child = (instruction_counts(FLOWS[tid], [PROGRAMS[tid].mapping]) for tid in (PID, CHILD))
    assert exports.instructions(export("instructions", *arguments)) == parent + child


def test_processes_that_nothing_tells_apart_make_the_verdict_partial(tmp_path):
    summary = report(tmp_path / "out", *forked_trace(tmp_path, Etm(thread_id=None), True))
    assert summary["verdict"] == "partial" and "unsure-owner" in problem_kinds(summary)
