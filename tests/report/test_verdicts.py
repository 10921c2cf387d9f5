"""How the states of statements, source branches and functions are shown, gated and compared."""
import csv
import json

import pytest
from nightly_inputs import LOSS, compare, gates_option, judge
from report_inputs import Page, assert_links_work, only_page, report_stage
from support import ROOT
from verdict_inputs import FALSE, FOLDED, NO_CODE, SELECT, TRUE, added, copy, every_state, judged, source


@pytest.mark.parametrize("extra, missed", [([], "never"), ([LOSS], "not-seen")])
def test_export_lines(extra, missed):
    untraced = ("line", dict(file="/a,b.c", line=5, is_not_traced=1))
    no_statement = ("line", dict(file="/a,b.c", line=6, executed=3))
    data = judged([*source("/a,b.c", {1: 7, 2: 0, 4: SELECT}), untraced, no_statement, *extra])
    assert list(csv.reader(report_stage(data, "--export", "lines").stdout.splitlines())) == [
        ["file", "line", "state", "count", "reason", "runs"], ["/a,b.c", "1", "ran", "7", "", ""],
        ["/a,b.c", "2", missed, "0", "", ""], ["/a,b.c", "4", "unsure", "0", "select", ""],
        ["/a,b.c", "5", "not-traced", "0", "", ""]]


def test_unsure_code_is_named_everywhere_and_is_in_no_total(tmp_path):
    coverage = judge(judged(every_state()), tmp_path, "--fail-under-lines", 1)["coverage"]
    assert coverage["lines"] == {"hit": 8, "total": 12, "unsure": 3}
    assert coverage["functions"] == {"hit": 1, "total": 3, "unsure": 1}
    assert coverage["branches"] == {"hit": 6, "total": 28, "unsure": 3}
    assert "8 of 12, and 3 unsure" in (tmp_path / "summary.txt").read_text()
    assert "unsure: 3 lines" in (tmp_path / "summary.md").read_text()
    assert Page(tmp_path / "index.html").text.count("3 unsure") == 4  # lines and branches, as tile and cell
    page = only_page(tmp_path, "files/*")
    assert "? unsure" in page.rows["L4"] and "without a branch" in "".join(page.rows["L4"])
    assert "no code of its own" in "".join(page.rows["L31"])
    assert "twin removed by the linker20? unsure" in page.text and "unused removed by the linker40never ran" in page.text
    assert_links_work(tmp_path)


def test_branches_are_told_in_the_terms_of_the_source(tmp_path):
    summary = judge(judged(every_state()), tmp_path)
    rows = {line: " ".join("".join(cells).split()) for line, cells in only_page(tmp_path, "files/*").rows.items()}
    assert "never went to line 3 (true) false: 9" in rows["L2"]
    assert "case at line 6: 4 case at line 7: 5 never went to line 8 (default)" in rows["L5"]
    assert "true: 9 false: unsure" in rows["L9"] and "2 of 8 cases never went to line 14 (case)" in rows["L10"]
    assert [(each["line"], each["runs"], each["missed"]) for each in summary["untested"]["one_way_branches"]] == [
        (2, 9, "never went to line 3 (true)")]
    assert "The busiest, at app.c:2, ran 9 times: never went to line 3 (true)." in [
        finding["evidence"] for finding in summary["findings"]]


def test_a_line_that_both_ways_reach_is_not_called_missed(tmp_path):
    summary = judge(judged(source(lines={1: 5, 2: 5}, decisions=[(1, (TRUE, 2, 0), (FALSE, 2, 5))])), tmp_path)
    assert [each["missed"] for each in summary["untested"]["one_way_branches"]] == ["never true"]


def test_with_gaps_nothing_is_said_never_to_have_happened(tmp_path):
    judge(judged([*every_state(), LOSS]), tmp_path)
    for text in *(Page(page).text for page in tmp_path.rglob("files/*")), (tmp_path / "summary.txt").read_text():
        assert "never" not in text and "not seen going to line 3 (true)" in text


def test_pieces_stay_in_their_functions_and_rank_by_statements(tmp_path):
    pieces = judge(judged(every_state()), tmp_path)["untested"]["pieces"]
    assert [(piece["function"], piece["is_whole_function"], piece["line"], piece["lines"]) for piece in pieces] == [
        ("dropped", True, 30, 2), ("work", False, 3, 1), ("work", False, 8, 1), ("unused", True, 40, 0)]


def test_copies_are_one_function(tmp_path):
    summary = judge(judged([
        *source(lines={1: 15, 2: 0, 5: 0, 8: 3}, functions=dict(f=(1, 15), idle=(5, 0), inlined=(8, 3))),
        *copy("f", 0x10, 0), *copy("f.constprop.0", 0x20, 5), *copy("f.lto_priv.0", 0x30, 10),
        *copy("idle.isra.0", 0x40, 0, 5), *copy("idle.isra.1", 0x50, 0, 5), *copy("inlined", 0x60, 0, 8)]), tmp_path)
    assert [(row["name"], row["state"], row["entries"]) for row in summary["functions"]] == [
        ("f", "ran", 15), ("idle", "never ran", 0), ("inlined", "ran", 0)]
    whole = summary["functions"][0]
    assert whole["coverage"]["lines"] == {"hit": 1, "total": 2}
    assert [(row["name"], row["executed"]) for row in whole["copies"]] == [
        ("f.lto_priv.0", 10), ("f.constprop.0", 5), ("f", 0)]
    assert "../" + whole["copies"][1]["page"] in Page(tmp_path / whole["page"]).links
    assert [finding["evidence"] for finding in summary["findings"] if finding["kind"] == "functions-not-run"] == [
        "The largest is idle, with 2 instructions."]
    assert_links_work(tmp_path)


def gate_on_patch(folder, patch, metric="diff_lines", extra=(), **bounds):
    (folder / "patch").write_text(patch)
    summary = judge(judged([*every_state(), *extra]), folder / "report", "--diff", folder / "patch",
                    *gates_option(folder, dict(metric=metric, **bounds)), expect=None)
    (gate,) = summary["gates"]
    assert summary["exit_code"] == {"pass": 0, "fail": 3, "inconclusive": 4}[gate["result"]]
    return gate


@pytest.mark.parametrize("metric, first, count, floor, result", [
    ("diff_lines", 4, 2, 50, "pass"), ("diff_lines", 4, 2, 51, "inconclusive"),  # one ran, one is unsure
    ("diff_lines", 4, 1, 1, "inconclusive"), ("diff_lines", 4, 1, 0, "pass"),
    ("diff_lines", 3, 2, 50, "inconclusive"), ("diff_lines", 3, 2, 51, "fail"),  # one never ran, one is unsure
    ("diff_branches", 2, 1, 50, "pass"), ("diff_branches", 2, 1, 51, "fail"), ("diff_branches", 1, 1, 100, "pass"),
    ("diff_branches", 9, 1, 50, "pass"), ("diff_branches", 9, 1, 100, "inconclusive")])
def test_a_patch_gate_does_not_hang_on_what_is_unsure(tmp_path, metric, first, count, floor, result):
    assert gate_on_patch(tmp_path, added("app.c", first, count), metric, min=floor)["result"] == result


@pytest.mark.parametrize("path, scope, result", [
    ("new/b.c", {}, "inconclusive"), ("README.md", {}, "pass"), ("new/b.h", {}, "pass"),
    ("new/b.c", {"new/*": 1}, "pass"), ("new/b.c", {"/project/new/*": 1}, "pass"), ("new/b.c", {"old/*": 1}, "inconclusive"),
    ("new/b.c", {"app.c": 0}, "pass"), ("new/b.c", {"*.c": 0}, "inconclusive"), ("new/b.c", {"app": 0}, "inconclusive")])
def test_a_source_that_no_image_covers_leaves_a_patch_gate_open(tmp_path, path, scope, result):
    rules = [("scope", dict(pattern=glob, is_exclusion=is_exclusion)) for glob, is_exclusion in scope.items()]
    gate = gate_on_patch(tmp_path, added("app.c", 1, 2) + added(path, 1, 3), extra=rules, min=100)
    assert gate["result"] == result
    assert all(word in gate["message"] for word in (path, "--cover", "--exclude")) == (result != "pass")


def two_functions(state):
    return source(lines={1: 5, 2: 0, 3: state}, functions=dict(f=(1, 5), g=(3, state), idle=(9, 0)),
                  decisions=[(1, (TRUE, 2, 0), (FALSE, 3, 5))])


GATES = [dict(metric="lines", max_decrease=0), dict(metric="functions", max_decrease=0),
         dict(metric="functions", function="*", max_decrease=0)]


@pytest.mark.parametrize("rules, state, code", [(1, 0, 3), (0, 0, 0), (1, FOLDED, 0), (1, NO_CODE, 0)])
def test_coverage_is_lost_only_under_the_same_rules_and_for_certain(tmp_path, rules, state, code):
    summary = compare(tmp_path, judged(two_functions(5), "before", rules), judged(two_functions(state)),
                      *gates_option(tmp_path, *GATES), expect=code)
    comparison = summary["comparison"]
    assert {gate["result"] for gate in summary["gates"]} == {"fail" if code else "pass"}
    assert [bool(comparison[key]) for key in ("lost_lines", "lost_functions", "worse")] == [bool(code)] * 3
    assert ("other rules" in summary["gates"][0]["message"]) == (rules == 0)


def test_instructions_are_judged_whatever_the_rules(tmp_path):
    summary = compare(tmp_path, judged(two_functions(5), "before", rules=0), judged(two_functions(5), instructions=2000),
                      "--gates", ROOT / "jobs/gates.json", expect=3)
    assert [gate["result"] for gate in summary["gates"] if gate["name"].startswith("Instructions run:")] == ["fail"]


@pytest.mark.parametrize("old_rules, metrics", [(0, set()), (1, {"lines", "functions"})])
def test_new_rules_are_no_change_of_level(tmp_path, old_rules, metrics):
    for night in range(10):
        data = judged(two_functions(5), str(night), old_rules) if night < 6 else judged(two_functions(0), str(night))
        report_stage(data, "-o", tmp_path / "report", "--history", tmp_path / "history", env={"PATH": ""})
    history = json.loads((tmp_path / "report/summary.json").read_text())["history"]
    assert history["warnings"] == [] and {change["metric"] for change in history["level_changes"]} == metrics
