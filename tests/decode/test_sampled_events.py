"""Synthesized recordings of perf's own waits, of throttling, and of what only looks like a loss."""
import pytest
from sample_inputs import AT, PID, Scene, problem_count
from support import tracemill
from synth import Record, Sampled
from synth.perf_file import halves, padded, words
from synth.sampling import RAW, USER

ADDR, AUX, BPF_OUTPUT = 1 << 3, 1 << 20, 10
THROTTLE, UNTHROTTLE, LOST_SAMPLES, MISC_LOST_SAMPLES_BPF = 5, 6, 13, 1 << 15
WAITS = [("leaf", 2 * 10**9), ("walk", 10**6), ("walk", 10**6), ("walk", 10**6)]


@pytest.fixture(name="scene")
def new_scene(tmp_path):
    return Scene(tmp_path)


def waits_in_raw_data(scene, ids=(PID, PID)):
    """The sample around each wait is of another thread."""
    scene.recording.start_process(300, "next-task", [])
    event = scene.event("offcpu-time", 1, fields=RAW, config=BPF_OUTPUT)
    for name, nanoseconds in WAITS:
        raw = halves(*ids) + words(nanoseconds, 3, USER, AT[name], AT["main"], 0)
        scene.recording.add_sample(event, 300, 0, rest=padded(halves(len(raw) + 4) + raw))


def waits_as_periods(scene):
    """As older versions of perf write them: last, and with a made-up time."""
    event = scene.event("offcpu-time", 1, fields=Sampled.CALLCHAIN | Sampled.PERIOD, config=BPF_OUTPUT)
    scene.recording.time = 0xffffffff << 32
    for name, event.period in WAITS:
        scene.sample(event, "main", name)


@pytest.mark.parametrize("add_waits", [waits_in_raw_data, waits_as_periods])
def test_perfs_own_waits_are_weighed_by_time(scene, add_waits):
    add_waits(scene)
    assert scene.folded() == ["demo;main;leaf 2000000", "demo;main;walk 3000"]
    summary = scene.report()
    assert summary["verdict"] == "complete"
    assert [(stack["frames"][-1], stack["time"]) for stack in summary["call_graphs"][0]["stacks"]] == [
        ("leaf", "2.00 s"), ("walk", "3.00 ms")]
    assert [finding["title"] for finding in summary["findings"]] == ["demo waited 2.00 s in leaf"]


@pytest.mark.parametrize("ids", [(PID, 101), (101, PID)])
def test_a_wait_finds_its_thread_whichever_id_perf_put_first(scene, ids):
    scene.recording.fork(PID, 101, is_thread=True)
    scene.recording.comm(101, "worker")
    waits_in_raw_data(scene, ids)
    assert scene.folded("--pid", PID, "--tid", 101) == ["worker;main;leaf 2000000", "worker;main;walk 3000"]


def test_a_wait_that_is_cut_short_is_counted(scene):
    waits_in_raw_data(scene)
    scene.recording.add_sample(scene.recording.file.events[-1], 300, 0,
                               rest=padded(halves(28) + halves(PID, PID) + words(5, 1000)))
    assert problem_count(scene.report(), "damaged-sample") == 1


def test_throttling_is_told_with_its_length(scene):
    event = scene.event()
    scene.sample(event, "leaf")
    for start in range(3):
        for kind, time in (THROTTLE, start * 10**8 + 1), (UNTHROTTLE, start * 10**8 + 2 * 10**6 + 1):
            scene.recording.add_record(kind, words(time, event.ids[0], event.ids[0]), tid=PID)
    problem, = (each for each in scene.report()["problems"] if each["kind"] == "throttled")
    assert problem["count"] == 3 and "6 ms" in problem["message"]
    assert "perf_event_max_sample_rate" in problem["remedy"]


@pytest.mark.parametrize("misc, lost", [(0, 41), (MISC_LOST_SAMPLES_BPF, 0)])
def test_what_a_filter_dropped_is_no_loss(scene, misc, lost):
    scene.sample(scene.event(), "leaf")
    scene.recording.add_record(LOST_SAMPLES, words(41), misc=misc)
    summary = scene.report()
    assert (problem_count(summary, "lost-samples"), summary["verdict"]) == (lost, "partial" if lost else "complete")


def test_the_branch_from_nowhere_that_perf_inject_writes_is_no_loss(scene):
    event = scene.event("branches:u", fields=ADDR, config=4)
    for source, target in (0, AT["main"]), (AT["main"], AT["leaf"]), (AT["leaf"], 0):
        body = words(event.ids[0], source) + halves(PID, PID) + words(2 * 10**9, target, 0)
        scene.recording.file.records.append(halves(Record.SAMPLE, (8 + len(body)) << 16 | 2) + body)
    assert scene.folded() == ["demo;leaf 1", "demo;main 1"]
    assert scene.report()["verdict"] == "complete"


def test_samples_that_carry_trace_are_counted_and_their_trace_is_called_unread(scene):
    event = scene.event(fields=Sampled.CALLCHAIN | AUX)
    for size in 4096, 0, 8:
        scene.sample(event, "main", "leaf", rest=words(size) + b"\xf7" * size)
    assert scene.folded() == ["demo;main;leaf 3"]
    problem, = scene.report()["problems"]
    assert "--aux-sample" in problem["message"] and "not decoded" in problem["message"]


def test_an_event_that_never_fired_is_not_blamed_on_g(scene):
    scene.event()
    message = tracemill("report", *scene.arguments(), "-o", scene.folder / "report", expect=1).stderr
    assert all(cause in message for cause in ("cycles", "too short", "period", "virtual machine"))
    assert " -g" not in message
