"""The runs of a suite are compared, kept and gated one by one."""
import shutil

import pytest
from nightly_inputs import LOSS, compare, gates_option, judge, merged, night, recording, results, suite
from programs import build
from support import report
from synth import Etm, Recording, emulate
from synth.flow import instruction_total

TOTAL = dict(metric="instructions", max_increase_percent=10)
EACH_RUN = dict(TOTAL, run="*")
TESTS = {"big": {"main": 90000}, "parse": {"main": 5000, "idle": 0}, "print": {"main": 1000}}

SOURCES = {
    "lib.h": """\
extern volatile unsigned sink;
static inline __attribute__((always_inline)) void checksum(int rounds)
{
    for (int i = 0; i < rounds * SLOWNESS; i++)
        sink = sink * 31 + i;
}
""",
    "test.c": """\
#include <stdlib.h>
#include <string.h>
#include "lib.h"
volatile unsigned sink;
static char from[30000], to[30000];
int main(int argc, char **argv)
{
    checksum(100);
    for (int i = atoi(argv[1]); i > 0; i--)
        memcpy(to, from, sizeof to - argc);
    return to[argc];
}
"""}


@pytest.fixture(scope="module", name="nights")
def three_nights_of_two_programs(tmp_path_factory):
    """Each night's folder, and the instructions that the emulator ran in each test."""
    top, nights = tmp_path_factory.mktemp("suite"), {}

    def record(name, test, copies, slowness, build_id):
        program = build(top, SOURCES, ["-O2", "-g", "-static", f"-DSLOWNESS={slowness}", f"-Wl,--build-id=0x{build_id * 40}"])
        execution = emulate(program, [str(copies)], recorded_as=f"/opt/{test}")
        execution.install(top / name / "symfs")
        data = Recording(etm=Etm())
        data.start_process(1000, test, [mapping for mapping in execution.mappings if mapping.executable])
        data.trace(execution.flow)
        (top / name / "runs").mkdir(exist_ok=True)
        data.write(top / name / f"runs/{test}.data")
        nights.setdefault(name, {})[test] = instruction_total(execution.flow)

    record("good", "copy", 1, 1, "1")
    record("good", "sum", 0, 1, "2")
    shutil.copytree(top / "good", top / "libc")
    record("libc", "copy", 30, 1, "1")
    # The build IDs now come in the other order.
    record("inlined", "copy", 1, 10, "4")
    record("inlined", "sum", 0, 10, "3")
    report(top / "baseline", top / "good/runs", "--symfs", top / "good/symfs")
    return top, nights


def judged(nights, name, folder, *gates, expect):
    top, _ = nights
    return report(folder / "out", top / name / "runs", "--symfs", top / name / "symfs", "--baseline", top / "baseline",
                  *gates_option(folder, *gates), expect=expect)


def test_a_test_that_runs_more_of_the_c_library_fails(nights, tmp_path):
    counts = nights[1]
    summary = judged(nights, "libc", tmp_path, dict(EACH_RUN, run="copy"), dict(EACH_RUN, run="sum"), expect=3)
    assert results(summary) == ["fail", "pass"]
    assert {run["name"]: run["metrics"]["instructions"] for run in summary["suite"]["runs"]} == {**counts["good"], **counts["libc"]}
    (why,) = (item for item in summary["comparison"]["explanations"] if item["level"] == "run")
    assert (why["before"], why["after"]) == (counts["good"]["copy"], counts["libc"]["copy"])
    culprit = next(part for part in why["parts"] if "kind" not in part)
    assert "memcpy" in culprit["name"] and culprit["cost"]["change"] > 0.99 * (why["after"] - why["before"])
    assert summary["gates"][0]["link"] == why["why_link"] and (tmp_path / "out" / why["why_link"]).exists()


def test_a_function_that_is_only_inlined_is_one_target_in_all_programs(nights, tmp_path):
    counts = nights[1]
    summary = judged(nights, "inlined", tmp_path, dict(TOTAL, function="checksum"),
                     dict(TOTAL, function="checksum", image="sum"), expect=3)
    assert results(summary) == ["fail", "fail"]
    changes = {change["name"]: change for change in summary["comparison"]["changes"] if change["level"] == "function"}
    assert set(changes) == {"checksum", "main"} and not any("presence" in change for change in changes.values())
    assert changes["checksum"]["after"] - changes["checksum"]["before"] == pytest.approx(
        sum(counts["inlined"].values()) - sum(counts["good"].values()), abs=10)
    why = next(item for item in summary["comparison"]["explanations"] if item["name"] == "checksum")
    assert why["calls"]["are_longer"] and not why["calls"]["are_more"]


def test_a_missing_recording_hides_nothing(nights, tmp_path):
    top, counts = nights
    summary = report(tmp_path / "out", top / "libc/runs/copy.data", "--symfs", top / "libc/symfs", "--strict",
                     "--baseline", top / "baseline", *gates_option(tmp_path, TOTAL, EACH_RUN), expect=3)
    assert results(summary) == ["inconclusive", "fail"] and summary["suite"]["missing"] == ["sum"]
    (total,) = (change for change in summary["comparison"]["totals"] if change["metric"] == "instructions")
    assert (total["before"], total["after"]) == (counts["good"]["copy"], counts["libc"]["copy"])
    # Only what the test itself did has changed, though half of `checksum` is gone with the other.
    assert "checksum" not in {change["name"] for change in summary["comparison"]["changes"]}


@pytest.mark.parametrize("gate, result", [
    (TOTAL, "inconclusive"), (dict(metric="lines", max_decrease=0), "inconclusive"), (EACH_RUN, "inconclusive"),
    (dict(EACH_RUN, run="big"), "inconclusive"), (dict(EACH_RUN, run="p*"), "pass"), (dict(EACH_RUN, run="bog"), "fail"),
    (dict(TOTAL, function="main"), "inconclusive"), (dict(TOTAL, file="print.c"), "pass"),
    (dict(require="trace", run="big"), "fail"), (dict(require="trace", run="parse"), "pass"),
    (dict(metric="instructions", run="print", max=999), "fail"), (dict(metric="lines", run="print", min=34), "fail"),
    (dict(metric="lines", run="print", min=33), "pass")])
def test_gates_with_a_run_missing(tmp_path, gate, result):
    rest = {test: runs for test, runs in TESTS.items() if test != "big"}
    summary = compare(tmp_path, suite("a", TESTS), suite("b", rest), *gates_option(tmp_path, gate),
                      expect=dict(fail=3, inconclusive=4).get(result, 0))
    assert results(summary) == [result] and "missing: big." in summary["stderr"]
    assert summary["comparison"]["real"] == 0


def test_a_new_run_is_named_and_is_no_regression(tmp_path):
    more = {**TESTS, "fresh": {"main": 10**6, "unused": 0, "spare": 0}}
    summary = compare(tmp_path, suite("a", TESTS), suite("b", more),
                      *gates_option(tmp_path, TOTAL, EACH_RUN, dict(metric="lines", max_decrease=0)))
    assert summary["suite"]["new"] == ["fresh"] and summary["comparison"]["real"] == 0
    assert "new runs: fresh" in (tmp_path / "after/summary.txt").read_text()


def test_gaps_in_one_run_leave_the_others_judged(tmp_path):
    summary = compare(tmp_path, suite("a", TESTS), suite("b", TESTS, big=dict(extra=[LOSS])),
                      *gates_option(tmp_path, dict(EACH_RUN, run="big"), dict(EACH_RUN, run="p*")), expect=4)
    assert results(summary) == ["inconclusive", "pass"]


def test_every_kind_of_metric_has_a_value_for_each_run(tmp_path):
    data = merged([recording(name, {"f": count}, {"f": (count, 1000)}, {"f": count}, run_name=name)
                   for name, count in [("a", 100), ("b", 300)]])
    values = {run["name"]: run["metrics"] for run in judge(data, tmp_path)["suite"]["runs"]}
    assert [(run["instructions"], run["l1d_miss_rate"], run["sample_share"], run["time"], run["lines"])
            for run in (values["a"], values["b"])] == [(100, 0.1, 0.25, 100, 1), (300, 0.3, 0.75, 300, 1)]


def test_one_recording_a_night_is_one_run_whatever_its_path(tmp_path):
    def alone(name, count):
        records = recording(name, {"main": count})
        return merged([[("recording", dict(records[0][1], run=name)), *records[1:]]])

    summary = compare(tmp_path, alone("monday", 1000), alone("tuesday", 2000), *gates_option(tmp_path, EACH_RUN), expect=3)
    assert "suite" not in summary and not summary["comparison"]["warnings"]


def test_an_older_baseline_is_compared_as_a_whole(tmp_path):
    older = night("a", {"main": 96000}, extra=[("recording", dict(id="other", name="other.data"))])
    summary = compare(tmp_path, older, suite("b", {**TESTS, "big": {"main": 200000}}),
                      *gates_option(tmp_path, TOTAL, EACH_RUN), expect=3)
    assert results(summary) == ["fail", "pass"] and "older version" in summary["stderr"]
    summary = compare(tmp_path, older, night("c", {"main": 100}), *gates_option(tmp_path, TOTAL), expect=4)
    assert "The run other is missing" in summary["gates"][0]["message"]


def test_each_run_has_a_trend_and_a_night_with_other_runs_makes_no_step(tmp_path):
    for number in range(7):
        tests = {**TESTS, "print": {"main": 1000 if number < 4 else 1500}}
        if number == 2:
            del tests["big"]
        summary = judge(suite(str(number), tests), tmp_path / "out", "--history", tmp_path / "history")
    assert {(step["level"], step["name"], step["night"]) for step in summary["history"]["level_changes"]} == {
        ("run", "print", 5), ("image", "print", 5), ("function", "main", 5)}
    page = (tmp_path / "out/index.html").read_text()
    assert all(f'aria-label="Instructions run in {test}, night by night"' in page for test in TESTS)
