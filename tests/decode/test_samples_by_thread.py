"""Samples by thread and instruction together, against those that were synthesized."""
import json
from collections import Counter
from random import Random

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
