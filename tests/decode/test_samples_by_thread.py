"""Samples by thread and instruction together, against those that were synthesized."""
import json
import re
from collections import Counter
from random import Random

from sample_inputs import Scene
from spe_inputs import BIAS, PID, Demo
from support import report, tracemill
from synth import Event, Recording, Sampled


def test_threads_of_one_name_stay_apart(tmp_path):
    demo, random, recording = Demo(tmp_path), Random(1), Recording()
    event = recording.add_event(Event("cycles", 0, 0, 1000, sample_type=Sampled.PERIOD))
    recording.start_process(PID, "demo", [demo.mapping])
    recording.fork(PID, 101, is_thread=True)
    recording.fork(PID, 200)
    expected = Counter()
    for _ in range(500):
        tid, address = random.choice([PID, 101, 200]), demo.at(random.choice(["walk", "bump"])) + random.choice([0, 4])
        recording.add_sample(event, tid, address)
        expected[hex(address - BIAS), 200 if tid == 200 else PID, tid, "demo"] += 1
    report(tmp_path / "report", recording.write(tmp_path / "perf.data"), *demo.find)
    rows = map(json.loads, tracemill("dump", tmp_path / "report/profile.tmr").stdout.splitlines())
    assert {(row["address"], row["pid"], row["tid"], row["comm"]): (row["samples"], row["period"])
            for row in rows if row["type"] == "thread_sample"
            } == {key: (count, 1000 * count) for key, count in expected.items()}


def four_workers(scene):
    """The first runs for the first four fifths of a second, and then the others in turn."""
    event = scene.event("cpu-clock", 1, fields=Sampled.CALLCHAIN | Sampled.PERIOD, period=10**6)
    for tid, count, name in (101, 800, "leaf"), (102, 80, "walk"), (103, 60, "walk"), (104, 60, "other"):
        scene.recording.fork(PID, tid, is_thread=True)
        for _ in range(count):
            scene.recording.time += event.period
            scene.sample(event, "main", name, tid=tid)


def test_the_table_and_the_plot_keep_them_apart(tmp_path):
    scene = Scene(tmp_path)
    four_workers(scene)
    assert [(row["name"], row["pid"], row["tid"], row["share"], row["hottest"]["name"])
            for row in scene.report()["call_graphs"][0]["by_thread"]] == [
        ("demo", PID, 101, 0.8, "leaf"), ("demo", PID, 102, 0.08, "walk"),
        ("demo", PID, 103, 0.06, "walk"), ("demo", PID, 104, 0.06, "other")]
    assert "8.0%  demo (102)" in (tmp_path / "report/summary.txt").read_text()
    plot = (tmp_path / "report/plots/samples-over-time.svg").read_text()
    assert re.findall(r"all threads|demo \d+", plot) == ["all threads", "demo 101", "demo 102", "demo 103", "demo 104"]


def test_shards_cut_time_alike(tmp_path):
    scene = Scene(tmp_path)
    four_workers(scene)
    arguments = scene.arguments()
    report(tmp_path / "report", *arguments)
    for number in 1, 2, 3:
        report(tmp_path / str(number), *arguments, "--shard", f"{number}/3")
    report(tmp_path / "merged", *tmp_path.glob("?/profile.tmr"))
    whole, merged = ([row for row in map(json.loads, tracemill("dump", tmp_path / name / "profile.tmr").stdout.splitlines())
                      if row["type"] == "sample_moment"] for name in ("report", "merged"))
    assert whole == merged and sum(row["samples"] for row in whole) == 1000
    ends = [max(row["time"] for row in whole if row["tid"] == tid) - whole[0]["time"] for tid in (101, 102, 103, 104)]
    assert [round(end / 10**7) for end in ends] == [80, 88, 94, 100]
