"""Gates: their results, exit codes and files, and mistakes in them."""
import json
from xml.etree import ElementTree

import pytest
from nightly_inputs import LEDGER_FILES, LOSS, compare, gates_option, judge, night, results
from report_inputs import SAMPLE_ARGUMENTS, report_stage
from support import LEDGER, folder_bytes, needs_shared, report, tracemill

CODES = {"pass": 0, "fail": 3, "inconclusive": 4}
RUNS = {"parse": 5000, "emit(int)": 3000, "tidy": 10, "idle": 0}
MISSES = {"parse": (200, 1000), "tidy": (2, 5)}
SAMPLES = {"parse": 700, "emit(int)": 300}


@needs_shared
@pytest.mark.parametrize("case, floor, result", [
    ("etm-thread", "99", "fail"), ("etm-truncated", "99", "inconclusive"),
    ("etm-snapshot", "99", "inconclusive"), ("etm-truncated", "50", "pass"),
    ("spe-thread", "1", "fail")])
def test_fail_under_lines(tmp_path, case, floor, result):
    summary = report(tmp_path, LEDGER / case / "perf.data", *LEDGER_FILES,
                     "--fail-under-lines", floor, expect=CODES[result])
    assert results(summary) == [result] and summary["exit_code"] == CODES[result]


@needs_shared
def test_fail_under_lines_turns_at_the_share_of_lines_that_ran(tmp_path):
    inputs = LEDGER / "etm-thread/perf.data", *LEDGER_FILES
    counts = [line.split(",")[1] for line in tracemill("export", "lcov", *inputs).stdout.splitlines()
              if line.startswith("DA:")]
    hundredths = 10000 * (len(counts) - counts.count("0")) // len(counts)
    for floor, result in (f"{hundredths / 100}%", "pass"), (f"{(hundredths + 1) / 100}", "fail"):
        assert results(report(tmp_path, *inputs, "--fail-under-lines", floor, expect=CODES[result])) == [result]


@pytest.mark.parametrize("gate, whole, lossy", [
    (dict(metric="lines", min=75), "pass", "pass"),
    (dict(metric="lines", min=76), "fail", "inconclusive"),
    (dict(metric="functions", image="app", min=76), "fail", "inconclusive"),
    (dict(metric="lines", file="src/*.c", min=75), "pass", "pass"),
    (dict(metric="lines", function="*", min=1), "fail", "inconclusive"),
    (dict(metric="instructions", function="emit", max=3000), "pass", "inconclusive"),
    (dict(metric="instructions", function="emit", max=2999), "fail", "fail"),
    (dict(metric="calls", function="p*", file="app.c", min=5000), "pass", "pass"),
    (dict(metric="l1d_miss_rate", function="parse", max=10), "fail", "fail"),
    (dict(metric="l1d_miss_rate", function="parse", max=19), "pass", "pass"),
    (dict(metric="l1d_miss_rate", function="tidy", max=10), "pass", "pass"),
    (dict(metric="l1d_miss_rate", function="idle", max=10), "inconclusive", "inconclusive"),
    (dict(metric="load_latency", max=10), "fail", "fail"),
    (dict(metric="sample_share", function="parse", event="cpu-clock", max=60), "fail", "fail"),
    (dict(metric="sample_share", function="idle", max=1), "pass", "pass"),
    (dict(require="complete"), "pass", "fail"),
    (dict(require="trace", image="app"), "pass", "pass"),
    (dict(require="trace", image="other"), "fail", "fail"),
    (dict(require="spe"), "pass", "pass"),
    (dict(require="call_graph"), "pass", "pass"),
    (dict(require="samples", event="cycles"), "fail", "fail"),
    (dict(require="baseline"), "fail", "fail"),
    (dict(metric="instructions", max_increase=0), "pass", "pass"),
])
def test_floors_ceilings_and_parts(tmp_path, gate, whole, lossy):
    for extra, result in [([], whole), ([LOSS], lossy)]:
        summary = judge(night("a", RUNS, MISSES, SAMPLES, extra=extra), tmp_path / "out",
                        *gates_option(tmp_path, gate), expect=CODES[result])
        assert results(summary) == [result]


@pytest.mark.parametrize("gate", [
    dict(metric="lines", function="prase", min=1), dict(metric="lines", file="x.c", min=1),
    dict(metric="instructions", image="x", max_increase=1), dict(metric="l1d_miss_rate", max=50),
    dict(metric="sample_share", function="*", max=50), dict(metric="diff_lines", min=1),
    dict(metric="branches", min=0)])
def test_a_gate_that_matches_nothing_fails(tmp_path, gate):
    summary = judge(night("a", RUNS), tmp_path / "out", *gates_option(tmp_path, gate), expect=3)
    assert "matches nothing" in summary["gates"][0]["message"] and "matches nothing" in summary["stderr"]


def test_lost_samples_are_no_gap_in_the_trace(tmp_path):
    collision = ("problem", dict(severity=0, kind="spe-collision", message="Dropped.", count=1))
    judge(night("a", RUNS, MISSES, extra=[collision]), tmp_path, "--fail-under-lines", "99", expect=3)


def test_filtered_spe_gives_no_rate(tmp_path):
    judge(night("a", misses=MISSES, spe_config=dict(config2=50)), tmp_path / "out",
          *gates_option(tmp_path, dict(metric="l1d_miss_rate", max=1)), expect=4)


@pytest.mark.parametrize("gate, before, after, result", [
    (dict(metric="instructions", function="parse", max_increase_percent=20), {}, {}, "pass"),
    (dict(metric="instructions", function="parse", max_increase_percent=19), {}, {}, "fail"),
    (dict(metric="instructions", function="parse", max_increase=999), {}, {}, "fail"),
    (dict(metric="instructions", function="parse", max_increase=999), {}, dict(extra=[LOSS]), "fail"),
    (dict(metric="instructions", function="parse", max_increase=1000), {}, dict(extra=[LOSS]), "inconclusive"),
    (dict(metric="instructions", function="parse", max_increase=999), dict(extra=[LOSS]), {}, "inconclusive"),
    (dict(metric="instructions", max_increase=10**6), dict(cpu="other"), {}, "inconclusive"),
    (dict(metric="lines", max_decrease=25), {}, dict(extra=[LOSS]), "pass"),
    (dict(metric="lines", max_decrease=24), {}, {}, "fail"),
    (dict(metric="lines", max_decrease_percent=30), {}, {}, "fail"),
    (dict(metric="functions", function="*", max_decrease=0), {}, {}, "fail"),
    (dict(metric="functions", function="*", max_decrease=0), {}, dict(extra=[LOSS]), "inconclusive"),
    (dict(metric="l1d_miss_rate", function="parse", max_increase=5), {}, {}, "fail"),
    (dict(metric="l1d_miss_rate", function="tidy", max_increase=5), {}, {}, "pass"),
    (dict(metric="l1d_miss_rate", max_increase=5), dict(period=99), {}, "inconclusive"),
    (dict(require="baseline"), {}, {}, "pass"),
])
def test_gates_on_change(tmp_path, gate, before, after, result):
    summary = compare(tmp_path, night("a", RUNS, MISSES, **before),
                      night("b", {**RUNS, "parse": 6000, "tidy": 0}, {"parse": (400, 1000), "tidy": (4, 5)}, **after),
                      *gates_option(tmp_path, gate), expect=CODES[result])
    assert results(summary) == [result]


def test_a_first_night_passes_and_a_damaged_baseline_is_inconclusive(tmp_path):
    options = [*gates_option(tmp_path, dict(metric="lines", max_decrease=0)), "--baseline", tmp_path / "old"]
    assert "no baseline" in judge(night("a", RUNS), tmp_path / "out", *options)["gates"][0]["message"]
    (tmp_path / "old").mkdir()
    (tmp_path / "old/profile.tmr").write_bytes(b"\x89TMR")
    judge(night("a", RUNS), tmp_path / "out", *options, expect=4)


@pytest.mark.parametrize("line, result", [(1, "pass"), (4, "fail"), (9, "pass")])
def test_patch_coverage(tmp_path, line, result):
    (tmp_path / "p").write_text(f"--- a/app.c\n+++ b/app.c\n@@ -{line} +{line} @@\n-y\n+x\n")
    judge(night("a", RUNS, text=b"x\n" * 9), tmp_path / "out", "--diff", tmp_path / "p",
          *gates_option(tmp_path, dict(metric="diff_lines", min=100)), expect=CODES[result])


def test_results_reach_junit_and_markdown_as_text(tmp_path):
    name = "<b>&\"a|b\" [x](y) `z` ]]>"
    gates = [dict(name=name, metric="instructions", function="*", max=1),
             dict(metric="lines", min=99), dict(metric="lines", min=1)]
    summary = judge(night("a", {**RUNS, "<i>\x01|": 9999}, extra=[LOSS]), tmp_path / "out", "--strict",
                    "--label", name, *gates_option(tmp_path, *gates), expect=3)
    assert results(summary) == ["fail", "inconclusive", "pass"] and summary["gates"][0]["name"] == name
    (suite,) = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "error", "system-out"]
    assert suite[0].get("name") == name and "<i>\ufffd|: 9,999" in suite[0][0].text
    markdown = (tmp_path / "out/summary.md").read_text()
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    assert len(rows) == 5 and all(row.replace("\\|", "").count("|") == 4 for row in rows)
    assert "<" not in markdown and "\\[x\\](y) \\`z\\`" in markdown
    assert "<i>\ufffd" not in (tmp_path / "out/index.html").read_text()


GOOD = '{"gates": [\n  {"name": "Größe", "metric": "lines", "min": 50}\n]}\n'


@pytest.mark.parametrize("data", [
    GOOD.encode("utf-8-sig"), GOOD.replace("\n", "\r\n").encode(), GOOD.encode("utf-16"),
    b"\xfe\xff" + GOOD.encode("utf-16-be")])
def test_the_way_a_file_was_saved_changes_nothing(tmp_path, data):
    for name, content in [("plain", GOOD.encode()), ("other", data)]:
        (tmp_path / "gates.json").write_bytes(content)
        judge(night("a", RUNS), tmp_path / name, "--gates", tmp_path / "gates.json")
    assert folder_bytes(tmp_path / "plain") == folder_bytes(tmp_path / "other")


@pytest.mark.parametrize("gate, words", [
    ('{"metric": "lines", "mni": 5}', '"mni": unknown key'),
    ('{"metric": "line", "min": 5}', 'no metric "line"'),
    ('{"metric": "lines", "min": "5%"}', '"min": expected a number'),
    ('{"metric": "lines", "min": -1}', '"min": expected a number'),
    ('{"metric": "lines", "min": 101}', '"min": expected a percentage'),
    ('{"metric": "lines", "min": 9, "max": 1}', '"min": is above'),
    ('{"metric": "lines", "min": 1, "min": 2}', '"min": is given twice'),
    ('{"metric": "lines", "min": 1, "file": 7}', '"file": expected text'),
    ('{"metric": "lines", "min": 1, "event": "x"}', '"event": goes only'),
    ('{"metric": "time", "max": 1, "run": "a", "function": "f"}', '"function": a run\'s figures'),
    ('{"metric": "time", "max": 1, "type": "order"}', '"type": goes only with SPE'),
    ('{"metric": "time", "max": 1, "if_recorded": "yes"}', "expected true or false"),
    ('{"metric": "lines"}', "has no limit"), ('{"min": 5}', 'needs "metric"'),
    ('{"require": "etm"}', 'no part "etm"'),
    ('{"require": "trace", "min": 1}', '"min": does not go'),
    ('{"metric": "diff_lines", "max_decrease": 1}', "a patch has no baseline"),
    ('{"metric": "lines" "min": 5}', "not valid JSON"), ("// note", "not valid JSON"),
])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mistake_names_its_line_and_key(tmp_path, gate, words, newline):
    lines = ['{"gates": [', '{"name": "a: \\" :", "require": "trace"},', "", gate, "]}"]
    (tmp_path / "gates.json").write_bytes(newline.join(lines).encode())
    done = report_stage(night("a", RUNS), "-o", tmp_path / "out", "--gates", tmp_path / "gates.json",
                        "--history", tmp_path / "history", expect=2)
    assert "gates.json:4: " in done.stderr and words in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["gates.json"]


@pytest.mark.parametrize("text", ["", "[]", "7", "{}", '{"gates": []}', '{"gates": [7]}', GOOD + "x",
                                  GOOD + "\0x", json.dumps({"gate": []}), "[" * 100000])
def test_a_file_without_gates_is_refused(tmp_path, text):
    (tmp_path / "gates.json").write_text(text)
    done = tracemill("report", *SAMPLE_ARGUMENTS, "-o", tmp_path / "out", "--gates",
                     tmp_path / "gates.json", expect=2)
    assert "gates.json:" in done.stderr


@pytest.mark.parametrize("value", ["101", "-1", "nan", "0x10", "", "80,5", "%"])
def test_a_floor_must_be_a_percentage(value):
    assert "percentage" in tracemill("report", "x", "--fail-under-lines", value, expect=2).stderr


def test_an_export_does_not_ignore_a_gate():
    done = tracemill("export", "lcov", *SAMPLE_ARGUMENTS, "--fail-under-lines", "100", expect=2)
    assert "tracemill report" in done.stderr

@pytest.mark.parametrize("baseline", ["", "profile.tmr"])
def test_a_red_report_does_not_become_its_own_baseline(tmp_path, baseline):
    out = tmp_path / "out"
    options = ["--baseline", out / baseline,
               *gates_option(tmp_path, dict(metric="instructions", max_increase_percent=5))]
    judge(night("good", {"parse": 1000}), out, *options)
    for name in ("slow", "retried"):
        judge(night(name, {"parse": 2000}), out, *options, expect=3)
    judge(night("mended", {"parse": 1010}), out, *options)
    assert not (out / "baseline.tmr").exists()
    judge(night("meant", {"parse": 2000}), out, *options, expect=3)
    (out / "baseline.tmr").unlink()
    judge(night("accepted", {"parse": 2000}), out, *options)


def test_every_gates_file_applies(tmp_path):
    (tmp_path / "other").mkdir()
    summary = judge(night("a", RUNS), tmp_path / "out", *gates_option(tmp_path, dict(metric="lines", min=99)),
                    *gates_option(tmp_path / "other", dict(metric="lines", min=1)), expect=3)
    assert results(summary) == ["fail", "pass"]


def test_standard_input_is_not_read_twice(tmp_path):
    """The patch would be empty, and its gate would pass."""
    data, *files = SAMPLE_ARGUMENTS
    for arguments in ["-", "--diff", "-"], [data, "--gates", "-", "--diff", "/dev/stdin"]:
        assert "--diff: standard input is another input already" in tracemill(
            "report", *arguments, *files, "-o", tmp_path, stdin=b"", expect=2).stderr
    report_stage(night("a", RUNS), "-o", tmp_path, "--diff", "-", expect=2)
    summary = report(tmp_path / "out", data, *files, "--diff", "-",
                     *gates_option(tmp_path, dict(metric="diff_lines", min=100)), stdin=b"")
    assert summary["gates"][0]["message"].startswith("The patch is empty")
