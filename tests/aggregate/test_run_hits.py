"""Which runs hit each line, function and outcome, beside gcov's counts for each run alone."""
import json
import re
import shutil
from collections import defaultdict

import pytest
from report_inputs import only_page
from suite_inputs import Suite, random_suite
from support import export, run, tracemill

SOURCES, TESTS = random_suite(seed=3, tests=7)


@pytest.fixture(name="truth", scope="module")
def runs_by_gcov(tmp_path_factory):
    """Each line of library.c, and each function's name, with its runs."""
    folder, hits = tmp_path_factory.mktemp("gcov"), defaultdict(set)
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    run(["env", "-C", folder, "gcc", "-fwrapv", "--coverage", *SOURCES, "-o", "demo"])
    for test, arguments in TESTS.items():
        run([folder / "demo", *arguments])
        [file] = json.loads(run(["gcov", "-tj", folder / "demo-library.gcda"]).stdout)["files"]
        (folder / "demo-library.gcda").unlink()
        for line in file["lines"]:
            hits[line["line_number"]] |= {test} if line["count"] else set()
        for function in file["functions"]:
            hits[function["name"]] |= {test} if function["execution_count"] else set()
    return dict(hits)


@pytest.fixture(name="suite", scope="module")
def unoptimized_suite(tmp_path_factory):
    return Suite(tmp_path_factory.mktemp("suite"), SOURCES, TESTS, ["-O0"])


def runs_of_lines(suite):
    return {int(row["line"]): set(row["runs"].split(";")) for row in export("lines", suite.profile)
            if row["file"].endswith("library.c") and row["state"] == "ran"}


def test_lines_have_gcovs_runs(suite, truth, tmp_path):
    expected = {line: runs for line, runs in truth.items() if isinstance(line, int) and runs}
    assert runs_of_lines(suite) == expected
    optimized = runs_of_lines(Suite(tmp_path, SOURCES, TESTS))
    wrong = sum(len(runs ^ expected.get(line, set())) for line, runs in optimized.items())
    assert wrong < 0.05 * sum(map(len, expected.values())) and {""} not in optimized.values()


def test_lcov_has_a_test_name_for_each_run(suite, truth, tmp_path):
    tracefile, hits = tracemill("export", "lcov", suite.profile, "--per-run").stdout, defaultdict(set)
    for test, body in re.findall(r"TN:(\w+)\nSF:\S+library.c\n(.*?)end_of_record", tracefile, re.S):
        for key in [*map(int, re.findall(r"^DA:(\d+),1$", body, re.M)), *re.findall(r"^FNDA:1,(\w+)", body, re.M)]:
            hits[key].add(test)
    assert hits == {key: runs for key, runs in truth.items() if runs}
    if not shutil.which("lcov"):
        pytest.skip("lcov is not installed")
    (tmp_path / "runs.info").write_text(tracefile)
    summaries = [run(["lcov", "--rc", "lcov_branch_coverage=1", "--summary", file])
                 for file in (tmp_path / "runs.info", suite.folder / "report/coverage.info")]
    by_run, whole = (re.findall(r"\d+ of \d+ \w+", done.stdout + done.stderr) for done in summaries)
    assert by_run == whole and len(whole) == 3


def test_pages_and_the_summary_name_a_functions_runs(suite, truth):
    numbers = {each["number"]: each["run"] for each in suite.summary["runs"]}
    rows = [row for row in suite.summary["functions"] if truth.get(row["name"])]
    assert len(rows) == 7
    for row in rows:
        ranges = [[int(end) for end in each.split("-")] for each in row["hit_by"].split(", ")]
        assert {numbers[each] for ends in ranges for each in range(ends[0], ends[-1] + 1)} == truth[row["name"]]
        assert ", ".join(sorted(truth[row["name"]])) in only_page(suite.folder / "report", row["page"]).text
    page = only_page(suite.folder / "report", "files/library_c-*")
    for runs in truth.values():
        assert not 1 < len(runs) < len(TESTS) or ", ".join(sorted(runs)) in page.text
