"""--history: its files, and the nights on which a level changed."""
import fcntl
import json
import os
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from nightly_inputs import LOSS, binomial, gates_option, judge, night, real_changes
from report_inputs import report_stage
from support import BIN, ROOT, folder_bytes, run

STEP = 19


def entries(history):
    return sorted(path.name for path in history.glob("*.json"))


def add(folder, data, *arguments, **how):
    return judge(data, folder / "out", "--history", folder / "history", *arguments, **how)


def simulated_night(number):
    """`lookup` misses twice as often from night STEP. `retry` varies by a fifth every night."""
    generator = random.Random(number)
    rates = {"lookup": 0.2 if number >= STEP else 0.1, **{f"step_{i}": 0.02 * i for i in range(1, 9)}}
    runs = {"lookup": 4 * 10**6 + generator.randrange(9000), "retry": generator.randrange(80000, 120000),
            "idle": 0}
    return night(f"night-{number}", runs,
                 {name: (binomial(generator, 1000, rate), 1000) for name, rate in rates.items()})


def test_thirty_nights_with_one_step(tmp_path):
    gate = gates_option(tmp_path, dict(metric="l1d_miss_rate", function="*", max_increase=2))
    for number in range(1, 31):
        is_red = number in (STEP, STEP + 1)
        if number == STEP + 2:
            (tmp_path / "out/baseline.tmr").unlink()  # accepts the change
        summary = add(tmp_path, simulated_night(number), "--label", f"rev-{number}", *gate,
                      "--baseline", tmp_path / "out", expect=3 if is_red else 0)
        if number > 10:
            assert {name for _, name in real_changes(summary)} == ({"lookup"} if is_red else set())
    steps = summary["history"]["level_changes"]
    assert summary["history"]["nights"] == 30
    assert {(step["night"], step["label"]) for step in steps} == {(STEP, f"rev-{STEP}")}
    (step,) = (step for step in steps if step["level"] == "function" and step["metric"] == "l1d_miss_rate")
    assert step["name"] == "lookup"
    assert [step["before"], step["after"]] == pytest.approx([0.1, 0.2], abs=0.01)
    assert "plots_missing" not in summary
    assert any(f">rev-{STEP}<" in plot.read_text() for plot in (tmp_path / "out/plots").glob("trend-l1d*"))
    assert f">rev-{STEP}<" not in (tmp_path / "out/plots/trend-instructions.svg").read_text()


def test_nights_that_cannot_be_compared_make_no_step(tmp_path):
    for number in range(12):
        odd = {8: dict(extra=[LOSS]), 9: dict(extra=[LOSS]), 10: dict(cpu="other")}.get(number, {})
        summary = add(tmp_path, night(f"n{number}", {"f": 100 if odd else 9000}, **odd))
    assert summary["history"]["level_changes"] == [] and "plots_missing" not in summary


def test_coverage_that_comes_and_goes_is_not_lost(tmp_path):
    gate = gates_option(tmp_path, dict(metric="functions", function="*", max_decrease=0))
    for number in range(9):
        add(tmp_path, night(f"n{number}", {"main": 900, "flaky": number % 2 == 0}))
    summary = add(tmp_path, night("last", {"main": 900, "flaky": 0}), "--baseline", tmp_path / "out", *gate)
    assert [item["state"] for item in summary["comparison"]["lost_functions"]] == ["comes and goes"]


def test_the_same_recordings_replace_their_night(tmp_path):
    nights = [night(name, {"f": 900}) for name in "abc"]
    for data in nights:
        add(tmp_path, data, "--label", "'`touch x` ~~0 <b>")
    before = folder_bytes(tmp_path)
    assert add(tmp_path, nights[2], "--label", "'`touch x` ~~0 <b>")["history"]["nights"] == 3
    assert folder_bytes(tmp_path) == before
    assert "&#39;`touch" in (tmp_path / "out/plots/trend-lines.svg").read_text()
    summary = add(tmp_path, nights[0])
    assert (summary["history"]["nights"], summary["history"]["night"]) == (3, 1)
    assert "night 1 already, with the same figures" in summary["stderr"]


@pytest.mark.parametrize("worse, words", [
    (dict(runs={"f": 400, "g": 1}, samples={"f": 90}, extra=[LOSS]), "has gaps"),
    (dict(runs={"f": 901}, samples={"f": 90}), "fewer functions"),
    (dict(runs={"f": 900, "g": 1}), "lacks some"),
    (dict(runs={"f": 900, "g": 1}, samples={"f": 30}), "fewer samples")])
def test_only_a_report_that_knows_as_much_replaces_its_night(tmp_path, worse, words):
    add(tmp_path, night("a", **worse))
    poor = folder_bytes(tmp_path / "history")
    assert "figures differ, and replace it" in add(tmp_path, night("a", {"f": 900, "g": 1}, samples={"f": 90}))["stderr"]
    whole = folder_bytes(tmp_path / "history")
    (warning,) = add(tmp_path, night("a", **worse))["history"]["warnings"]
    assert words in warning and entries(tmp_path / "history")[0] in warning
    assert folder_bytes(tmp_path / "history") == whole != poor and whole.keys() == poor.keys()


def test_equal_trace_under_another_label_is_another_night(tmp_path):
    for label, number in [("monday", 1), ("tuesday", 2), ("monday", 1), ("wednesday", 3)]:
        summary = add(tmp_path, night("a", {"f": 900}), "--label", label, "--baseline", tmp_path / "out")
        assert summary["history"]["night"] == number
    assert summary["comparison"]["label"] == "tuesday"
    assert [json.loads((tmp_path / "history" / name).read_text())["label"]
            for name in entries(tmp_path / "history")] == ["monday", "tuesday", "wednesday"]


def test_a_user_who_may_not_write_the_lock_still_waits_for_it(tmp_path):
    add(tmp_path, night("a", {"f": 900}))
    lock = tmp_path / "history/.lock"
    assert lock.stat().st_mode & 0o777 == 0o666
    (tmp_path / "b.tmr").write_bytes(night("b", {"f": 900}))
    # Root may write any file, unless it gives that right up.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    command = [*as_user, BIN / "tracemill-report", tmp_path / "b.tmr", "-o", tmp_path / "out",
               "--history", tmp_path / "history", "--quiet"]
    lock.chmod(0o444)
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with subprocess.Popen(command) as job:
            with pytest.raises(subprocess.TimeoutExpired):
                job.wait(1)
            fcntl.flock(held, fcntl.LOCK_UN)
    assert job.returncode == 0 and len(entries(tmp_path / "history")) == 2
    lock.chmod(0)
    assert "cannot lock the history" in run(command, expect=1).stderr


def test_parallel_jobs_each_get_a_night(tmp_path):
    nights = [night(f"n{number % 6}", {"f": 900}) for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        summaries = list(pool.map(
            lambda job: judge(nights[job], tmp_path / f"out{job}", "--history", tmp_path / "a/history"), range(12)))
    assert [int(name[:6]) for name in entries(tmp_path / "a/history")] == [1, 2, 3, 4, 5, 6]
    assert not any(summary["history"]["warnings"] for summary in summaries)


def test_a_job_that_is_killed_or_fails_adds_nothing(tmp_path):
    add(tmp_path, night("a", {"f": 900}))
    before, data = folder_bytes(tmp_path / "history"), night("b", {"f": 900})
    (tmp_path / "gnuplot").write_text("#!/bin/sh\nkill -9 $PPID\n")
    (tmp_path / "gnuplot").chmod(0o755)
    killed = subprocess.run([BIN / "tracemill-report", "-o", tmp_path / "out", "--history", tmp_path / "history"],
                            input=data, env={"PATH": str(tmp_path)}, check=False)
    assert killed.returncode == -9
    report_stage(data, "-o", tmp_path / "gnuplot/out", "--history", tmp_path / "history", expect=1)
    assert folder_bytes(tmp_path / "history") == before
    assert add(tmp_path, data)["history"] == dict(nights=2, night=2, warnings=[], level_changes=[])


@pytest.mark.parametrize("damage, words", [
    (lambda text: text[:-20], "damaged"), (lambda text: "", "damaged"),
    (lambda text: text.replace("900", "908", 1), "checksum"),
    (lambda text: text.replace('history":1', 'history":2'), "newer")])
def test_a_damaged_night_is_skipped_and_kept(tmp_path, damage, words):
    data = night("a", {"f": 900})
    add(tmp_path, data)
    (entry,) = (tmp_path / "history").glob("*.json")
    damaged = damage(entry.read_text())
    entry.write_text(damaged)
    for _ in range(2):
        summary = add(tmp_path, data)
        assert entry.name in summary["stderr"] and words in summary["history"]["warnings"][0]
        assert entry.read_text() == damaged and len(entries(tmp_path / "history")) == 2


def test_a_history_that_cannot_be_written_still_gives_a_report(tmp_path):
    (tmp_path / "history").write_text("mine")
    assert "history" in add(tmp_path, night("a", {"f": 900}), expect=1)["stderr"]
    assert (tmp_path / "history").read_text() == "mine"


def test_the_history_may_be_the_report_folder(tmp_path):
    for name in "ab":
        summary = judge(night(name, {"f": 900}), tmp_path, "--history", tmp_path)
    assert summary["history"]["nights"] == 2 and not summary["history"]["warnings"]


@pytest.mark.parametrize("respell", [lambda text: text, lambda text: "\ufeff" + json.dumps(
    json.loads(text), indent=2, sort_keys=True).replace("\n", "\r\n")])
def test_version_1_opens_for_ever(tmp_path, respell):
    """The stored nights are synthesized: `f` ran 1,000 instructions and missed on 10% of its loads."""
    shutil.copytree(ROOT / "tests/history_v1/small", tmp_path / "history")
    for entry in (tmp_path / "history").iterdir():
        entry.write_text(respell(entry.read_text()))
    history = add(tmp_path, night("new", {"f": 2000}, {"f": (400, 1000)}))["history"]
    assert history["nights"] == 5 and not history["warnings"]
    assert {step["metric"]: (step["night"], step["before"], step["after"])
            for step in history["level_changes"] if step.get("name") == "f"} == {
        "instructions": (5, 1000, 2000), "l1d_miss_rate": (5, 0.1, 0.4), "load_latency": (5, 16.4, 53.6)}
