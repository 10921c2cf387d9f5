"""Ratios of counters, on synthesized samples whose periods are known."""
import pytest
from report_inputs import Page
from sample_inputs import Scene
from support import report
from synth import Sampled
from synth.perf_file import words
from synth.sampling import READ

IPC = "instructions_per_cycle"


def add(scene, name, period, config=0, **samples):
    event = scene.event(name, fields=Sampled.PERIOD, period=period, config=config)
    for function, count in samples.items():
        for _ in range(count):
            scene.sample(event, function)


def values(row):
    return {item["name"]: item["value"] for item in row.get("counter_ratios", []) if "value" in item}


def by_function(summary):
    return {row["name"]: values(row) for row in summary["functions"] if values(row)}


def test_ratios_by_function(tmp_path):
    scene = Scene(tmp_path)
    add(scene, "cycles:u", 1000, leaf=100, walk=50, other=3)
    add(scene, "inst_retired:u", 2000, leaf=25, walk=75, other=3)
    add(scene, "armv8_pmuv3_0/l1d_cache_refill/u", 10, leaf=200, walk=3)
    add(scene, "stall_backend:u", 500, leaf=150)
    summary = scene.report()
    misses, stalls = "l1d_cache_refill_per_1000_instructions", "stall_backend_per_100_cycles"
    assert by_function(summary) == {"leaf": {IPC: 0.5, misses: 40, stalls: 75}, "walk": {IPC: 3, misses: 0.2, stalls: 0}}
    assert values(summary) == pytest.approx({IPC: 206 / 153, misses: 2030 / 206, stalls: 7500 / 153}, 1e-4)
    text = " ".join((tmp_path / "report/summary.txt").read_text().split())
    assert "65.4% 0.50 40.0 75.0% leaf 32.7% 3.00 0.20~ 0.00%~ walk" in text
    assert "0.50Instructions per cycle" in Page(tmp_path / "report" / summary["functions"][0]["page"]).text


def test_counters_that_are_read_together(tmp_path):
    scene, how = Scene(tmp_path), {"fields": READ, "read_format": 4 | 8}
    leader, member = scene.event(**how), scene.event("instructions", config=1, **how)
    for step in range(1, 31):
        scene.sample(leader, "leaf", rest=words(2, 100 * step, leader.ids[0], 250 * step, member.ids[0]))
    assert by_function(scene.report()) == {"leaf": {IPC: 2.5}}


@pytest.mark.parametrize("names, ratio", [
    (["a55/cycles/", "a76/cycles/", "a55/instructions/", "a76/instructions/"], 1),
    (["a55/cycles/", "a76/cycles/", "a76/instructions/"], None),
    (["a55/cycles/", "a76/instructions/"], None),
    (["cycles:P", "instructions"], 1),
    (["cycles", "instructions:u"], None)])
def test_only_counters_of_the_same_work_are_divided(tmp_path, names, ratio):
    scene = Scene(tmp_path)
    for name in names:
        add(scene, name, 1000, leaf=30)
    assert values(scene.report()).get(IPC) == ratio


def test_counters_of_different_recordings_are_not_divided(tmp_path):
    inputs = []
    for name in "cycles", "instructions":
        (tmp_path / name).mkdir()
        scene = Scene(tmp_path / name)
        add(scene, name, 1000, leaf=30)
        inputs += scene.arguments()
    summary = report(tmp_path / "report", *inputs)
    assert len(summary["call_graphs"]) == 2 and "counter_ratios" not in summary
