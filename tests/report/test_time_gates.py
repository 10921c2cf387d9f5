"""Time, cycles and counts as metrics; the noise that repeats show; and why a figure changed."""
import random

import pytest
from nightly_inputs import (COUNTER, OFF_CPU, SERVE_AFTER, SERVE_BEFORE, compare, gates_option, judge, merged, night,
                            real_changes, repeats, results, serve, timed)
from report_inputs import Page, profile

WORK = dict(hash=660, chase=500, sort=400, divide=240, integrate=200)
TOTAL = dict(metric="time", max_increase_percent=5)
EACH = dict(TOTAL, function="*")
CODES = {"pass": 0, "fail": 3, "inconclusive": 4}


def scaled(factor, **own):
    return {name: round(samples * factor * own.get(name, 1)) for name, samples in WORK.items()}


def noisy_night(generator, name, factor=1.0, **own):
    """The machine's pace varies by 4% from night to night and 6% between repeats; each function by 1.5% more."""
    pace = factor * generator.gauss(1, 0.04)
    return repeats(name, [scaled(pace * generator.gauss(1, 0.06), **{
        function: own.get(function, 1) * generator.gauss(1, 0.015) for function in WORK}) for _ in range(5)])


def figure(summary, metric, name=None):
    (change,) = (change for change in summary["comparison"]["totals"] + summary["comparison"]["changes"]
                 if (change["metric"], change.get("name")) == (metric, name))
    return change


@pytest.mark.parametrize("factor, result", [(1.02, "pass"), (1.06, "pass"), (1.2, "inconclusive"), (2, "fail")])
def test_with_no_repeats_or_history_only_a_large_change_is_red(tmp_path, factor, result):
    summary = compare(tmp_path, profile(timed("a", WORK)), profile(timed("b", scaled(factor))),
                      *gates_option(tmp_path, TOTAL), expect=CODES[result])
    change = figure(summary, "time")
    assert (change["before"], change["after"]) == (500e6, sum(scaled(factor).values()) * 250000)
    assert (summary["comparison"]["real"] > 0) == (result == "fail")
    assert ("--repeats" in summary["gates"][0]["message"]) == (result == "inconclusive")


def test_a_history_tells_the_noise(tmp_path):
    options = ["--history", tmp_path / "history", "--baseline", tmp_path / "out", *gates_option(tmp_path, TOTAL)]
    for number, factor in enumerate([1, 1.01, 0.99, 1, 1.01]):
        judge(profile(timed(str(number), scaled(factor))), tmp_path / "out", *options)
    summary = judge(profile(timed("slow", scaled(1.2))), tmp_path / "out", *options, expect=3)
    assert ("time", "total", 6) in {(step["metric"], step["level"], step["night"]) for step in summary["history"]["level_changes"]}
    assert (tmp_path / "out/plots/trend-time.svg").exists()


def test_a_red_night_does_not_teach_the_noise_that_would_pass_its_retry(tmp_path):
    options = ["--history", tmp_path / "history", "--baseline", tmp_path / "out", *gates_option(tmp_path, TOTAL)]
    for number, percent in enumerate([100, 103, 101, 98, 100, 110, 110]):
        judge(profile(timed(str(number), dict(main=1000 * percent))), tmp_path / "out", *options,
              expect=3 if percent == 110 else 0)


def test_repeats_are_sound_from_the_first_night(tmp_path):
    generator, gates = random.Random(16), gates_option(tmp_path, TOTAL, EACH)
    red = caught = 0
    for trial in range(10):
        baseline = tmp_path / "baseline.tmr"
        baseline.write_bytes(noisy_night(generator, "a"))

        def against(data):
            return judge(data, tmp_path / "out", "--baseline", baseline, "--max-files", 1, *gates, expect=None)

        red += against(noisy_night(generator, "b"))["exit_code"] == 3
        summary = against(noisy_night(generator, "c", hash=1.1))
        caught += results(summary)[1] == "fail" and ("time", "hash") in real_changes(summary)
        if trial < 3:
            assert results(against(noisy_night(generator, "d", 1.5))) == ["fail", "fail"]
    assert red == 0 and caught >= 9


def test_the_others_getting_faster_is_no_slowdown_of_one(tmp_path):
    def quiet(name, **own):
        return repeats(name, [scaled(1 + step / 500, **own) for step in range(5)])

    summary = compare(tmp_path, quiet("a"), quiet("b", hash=0.8, chase=0.8, sort=0.8, divide=0.8), *gates_option(tmp_path, EACH))
    assert ("time", "hash") in real_changes(summary) and ("time", "integrate") not in real_changes(summary)


def test_repeats_count_as_their_mean_however_many_there_are(tmp_path):
    summary = compare(tmp_path, profile(timed("a", WORK)), repeats("b", [scaled(0.9), WORK, scaled(1.1)]),
                      *gates_option(tmp_path, TOTAL, dict(metric="time", min=499, max=501), dict(metric="time", function="hash", max=100)),
                      expect=3)
    assert results(summary) == ["pass", "pass", "fail"] and figure(summary, "time")["judgement"] == "same"
    assert summary["gates"][2]["message"] == "hash: 165 ms is above 100 ms."
    assert [(run["repeats"], run["metrics"]["time"]) for run in summary["suite"]["runs"]] == [(3, 500e6)]


def test_each_named_run_has_repeats_of_its_own(tmp_path):
    def both(name, factor):
        return merged([timed(f"{name}{run}{step}", scaled(own * (1 + step / 100)), run_name=run)
                       for run, own in [("x", 1), ("y", factor)] for step in range(3)], "--repeats")

    summary = compare(tmp_path, both("a", 1), both("b", 1.2), *gates_option(tmp_path, dict(TOTAL, run="x"), dict(TOTAL, run="y")), expect=3)
    assert results(summary) == ["pass", "fail"]


def of_metric(metric, name, count):
    """A night in which `f` has `count` samples or misses, or as many thousand cycles."""
    image = f"build-{name}"
    if metric == "cycles of trace":
        return night(name, {"f": 10}, extra=[
            ("counter", dict(name="trace.cycles", value=count * 1000)),
            ("timing", dict(image=image, address=0x1000, instructions=1, width=4, millicycles=count * 10**6, timed=10))])
    if metric == "l1d_misses":
        return night(name, misses={"f": (count, 5000)}, extra=[("spe_cpu", dict(period=1000, samples=5000))])
    event = dict(cycles=("cycles:u", COUNTER, 1000), event_count=("page-faults", COUNTER, 1000), time=("off-cpu", OFF_CPU, 10**6))
    return night(name, samples={"f": count}, sampled=event[metric])


@pytest.mark.parametrize("kind, unit", [("cycles", 1000), ("cycles of trace", 1000), ("event_count", 1000),
                                        ("l1d_misses", 1000), ("time", 10**6)])
def test_each_cost_is_compared_and_gated_at_each_level(tmp_path, kind, unit):
    metric = kind.split()[0]
    gates = [dict(metric=metric, max_increase_percent=50, **where)
             for where in ({}, dict(run="*"), dict(image="app"), dict(file="app.c"), dict(function="f"))]
    summary = compare(tmp_path, of_metric(kind, "a", 1000), of_metric(kind, "b", 2000), *gates_option(tmp_path, *gates), expect=3)
    assert results(summary) == ["fail"] * 5
    assert (figure(summary, metric, "f")["before"], figure(summary, metric, "f")["after"]) == (1000 * unit, 2000 * unit)
    assert all((tmp_path / "after" / gate["link"]).exists() and gate["action"] == "Why" for gate in summary["gates"])


def test_a_gate_on_what_was_not_recorded(tmp_path):
    traced, gate = night("a", {"f": 1}), dict(TOTAL, if_recorded=True)
    assert "-e cpu-clock" in judge(traced, tmp_path / "out", *gates_option(tmp_path, TOTAL), expect=3)["stderr"]
    compare(tmp_path, traced, night("b", {"f": 1}), *gates_option(tmp_path, gate))
    compare(tmp_path, night("c", {"f": 1}, samples=WORK), traced, *gates_option(tmp_path, gate), expect=4)
    judge(night("d", misses={"f": (1, 9)}), tmp_path / "out", *gates_option(tmp_path, dict(metric="l1d_misses", max=1)), expect=4)


@pytest.mark.parametrize("cause, count, result", [(5, 500, "inconclusive"), (5, 2, "pass"), (68, 500, "pass")],
                         ids=["many lost", "few lost", "cut stacks"])
def test_time_that_was_lost_does_not_pass_for_speed(tmp_path, cause, count, result):
    loss = ("problem", dict(kind="lost-samples", message="Lost.", cause=cause, unit="record", count=count))
    compare(tmp_path, profile(timed("a", WORK)), profile(timed("b", WORK, extra=[loss])), *gates_option(tmp_path, TOTAL),
            expect=CODES[result])


def test_what_fails_a_gate_is_a_real_change(tmp_path):
    summary = compare(tmp_path, night("a", {"f": 1000}), night("b", {"f": 1001}),
                      *gates_option(tmp_path, dict(metric="instructions", function="f", max_increase=0)), expect=3)
    assert real_changes(summary) == {("instructions", "f")} and summary["comparison"]["real"] == 1
    assert summary["gates"][0]["message"] == "f: 1,000 to 1,001 (+0.1%), but may go up by at most 0."


def test_the_page_of_a_function_marks_its_new_line_and_compares_its_callees(tmp_path):
    summary = compare(tmp_path, serve("a", SERVE_BEFORE), serve("b", SERVE_AFTER, "-Os"), *gates_option(tmp_path, dict(TOTAL, function="serve")), expect=3)
    why = summary["comparison"]["explanations"][0]
    assert [(line["text"], line.get("presence"), line["own"]["before"] / 1e6, line["own"]["after"] / 1e6) for line in why["lines"]] == [
        ("parse();", None, 50, 50), ("old();", "gone", 10, 0), ("verify();", "new", 0, 126), ("log();", None, 1, 1)]
    assert [(part["name"], part["cost"]["before"] / 1e6, part["cost"]["after"] / 1e6) for part in why["parts"]] == [("log", 25, 75)]
    assert why["lines"][3]["in_callees"]["change"] == 50e6
    text = Page(tmp_path / "after" / summary["gates"][0]["link"]).text
    assert "+126 ms" in text and "Samples do not count calls" in text and "-O2 before, -Os now" in text
    assert "new" in Page(tmp_path / "after" / why["lines"][2]["link"].split("#")[0]).rows["L2"]
    assert "app was built differently: -O2 before, -Os now." in (tmp_path / "after/summary.txt").read_text()


@pytest.mark.parametrize("calls, samples, words_shown", [(3000, 1500, "It ran more often."), (1000, 1500, "Each call took longer."),
                                                         (2000, 2000, "It ran more often. Each call took longer.")])
def test_more_calls_are_told_from_longer_ones(tmp_path, calls, samples, words_shown):
    summary = compare(tmp_path, profile(timed("a", {"f": 500}, runs={"f": 1000})), profile(timed("b", {"f": samples}, runs={"f": calls})),
                      *gates_option(tmp_path, dict(TOTAL, function="f")), expect=3)
    page = (tmp_path / "after" / summary["gates"][0]["link"]).read_text()
    assert page.split("<p><b>")[1].split("</b>")[0].strip() == words_shown and not summary["comparison"]["builds"]
