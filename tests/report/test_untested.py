"""What never ran, exclusion comments, and the coverage of a patch."""
import json
import re
import xml.etree.ElementTree as ElementTree

import lcov_rules
import pytest

from nightly_inputs import LEDGER_FILES
from programs import GCC, CLANG, Demo, build
from report_inputs import (NOP, RET, SAMPLE_FILES, function, image, only_page, profile, ran,
                           report_stage, small_program, traced, words)
from support import LEDGER, SAMPLE, needs_shared, read_csv, report, run, tracemill

COMMENTED = """\
volatile int sink;
void debug(int n) { sink = n > 3 ? 1 : n; } // LCOV_EXCL_LINE
// LCOV_EXCL_START
void dump(int n)
{
    while (n--)
        sink++;
}
// LCOV_EXCL_STOP
int main(int argc, char **argv)
{
    if (argc > 5) // LCOV_EXCL_BR_LINE
        debug(argc); // LCOV_EXCL_LINE
    // LCOV_EXCL_BR_START
    if (argc > 6)
        dump(argc);
    // LCOV_EXCL_BR_STOP
    if (argc > 1)
        sink++; // LCOV_EXCL_START
    sink--; // LCOV_EXCL_STOP
    return 0;
}
"""


def summary_of(records, folder, *options):
    report_stage(profile(records), "-o", folder, *options)
    return json.loads((folder / "summary.json").read_text())


def test_exclusion_comments_agree_with_lcov(tmp_path):
    demo = Demo(build(tmp_path / "plain", {"demo.c": COMMENTED}, ["-O0", "-g"]))
    summary = report(tmp_path / "report", demo.data, "--symfs", demo.symfs)
    run(["qemu-aarch64", build(tmp_path / "gcov", {"demo.c": COMMENTED}, ["--coverage", "-static"]), "7"])
    run(["lcov", "-c", "-d", tmp_path / "gcov", "--gcov-tool", "aarch64-linux-gnu-gcov",
         "--rc", "lcov_branch_coverage=1", "-o", tmp_path / "gcov.info"])
    ours, theirs = (tmp_path / "report/coverage.info").read_text(), (tmp_path / "gcov.info").read_text()
    assert re.findall(r"^FNDA:.*", ours, re.M) == re.findall(r"^FNDA:.*", theirs, re.M) == ["FNDA:1,main"]
    assert re.findall(r"^BRDA:(\d+)", ours, re.M) == re.findall(r"^BRDA:(\d+)", theirs, re.M) == ["18"] * 2
    lines, expected = ({line for line in re.findall(r"^DA:(.*)", text, re.M)} for text in (ours, theirs))
    assert lines == expected
    assert lcov_rules.decided(summary["coverage"]) == lcov_rules.totals(ours)
    assert [piece["line"] for piece in summary["untested"]["pieces"]] == [16]
    assert [branch["line"] for branch in summary["untested"]["one_way_branches"]] == [18]
    document = ElementTree.fromstring(tracemill("export", "cobertura", tmp_path / "report/profile.tmr").stdout)
    assert {f"{line.get('number')},{line.get('hits')}" for line in document.findall(".//class/lines/line")} == lines
    assert only_page(tmp_path / "report", "files/demo_c-*").classes["L13"] == ["excluded"]


def test_an_exclusion_that_never_stops_is_reported(tmp_path):
    text = b"a\nb\nc\n/* LCOV_EXCL_START */\n"
    records = [record for record in small_program() if record[0] != "source"]
    summary = summary_of([*records, ("source", dict(file="/project/app.c", text=text))], tmp_path)
    assert summary["coverage"]["lines"] == {"hit": 2, "total": 3, "unsure": 0}
    assert summary["coverage"]["instructions"] == {"hit": 2, "total": 4}
    assert "LCOV_EXCL_START at app.c:4 never stops" in [each["title"] for each in summary["findings"]]


@pytest.mark.parametrize("compiler, flags", [(GCC, ["-O2"]), (GCC, ["-O3", "-static"]), (CLANG, ["-O2"])])
def test_the_headline_agrees_with_lcov(tmp_path, compiler, flags):
    demo = Demo(build(tmp_path, flags=["-g", *flags], compiler=compiler))
    coverage = report(tmp_path / "report", demo.data, "--symfs", demo.symfs)["coverage"]
    text = (tmp_path / "report/coverage.info").read_text()
    assert lcov_rules.decided(coverage) == lcov_rules.totals(text) and not list(lcov_rules.breaches(text))
    assert coverage["instructions_without_lines"] > 0


def test_an_image_without_lines_keeps_all_its_code(tmp_path):
    demo = Demo(build(tmp_path, flags=["-O2"]))
    summary = report(tmp_path / "report", demo.data, "--symfs", demo.symfs)
    assert summary["coverage"]["instructions_without_lines"] == 0
    assert "_start" in {function["name"] for function in summary["functions"] if function["in_scope"]}
    assert "unused" in {piece["function"] for piece in summary["untested"]["pieces"]}
    assert any(branch["place"]["name"].startswith("main+") for branch in summary["untested"]["one_way_branches"])


def test_a_function_that_ran_has_a_line_that_ran():
    """The trace resumes inside the only statement of line 3."""
    rows = [("row", dict(image="a", address=0x1000 + 8 * i, size=8, file="/a.c", line=i + 2, is_statement=1))
            for i in range(2)]
    records = [*image(), *traced(), *function("f", 0x1000, words(NOP, NOP, NOP, RET), file="/a.c", line=1),
               *rows, *ran(0x100C, 1, 5)]
    text = report_stage(profile(records), "--export", "lcov").stdout
    assert re.findall(r"^(?:FN)?DA:.*", text, re.M) == ["FNDA:1,f", "DA:1,1", "DA:2,0", "DA:3,0"]


def test_thumb_code_is_not_read_as_a64(tmp_path):
    code = function("f", 0x1000, words(0xB4000040, NOP), instruction_set=2)
    summary = summary_of([*image(), *traced(), *code, *ran(0x1000, 4, 1, width=2)], tmp_path)
    assert summary["coverage"]["branches"]["total"] == 0
    assert summary["coverage"]["functions"] == {"hit": 1, "total": 1, "unsure": 0}


def test_samples_give_no_coverage(tmp_path):
    (tmp_path / "empty.diff").touch()
    summary = report(tmp_path / "report", SAMPLE / "spe.data", *SAMPLE_FILES, "--diff", tmp_path / "empty.diff")
    assert not {"coverage", "untested", "diff_coverage"} & summary.keys()
    assert not any("coverage" in row for kind in ("images", "files", "functions") for row in summary[kind])
    assert not (tmp_path / "report/coverage.info").exists()
    for page in (tmp_path / "report").rglob("*.html"):
        assert not re.search(r"(line|branch|instruction) coverage|never ran|>not traced", page.read_text())
    assert "cs_etm" in (tmp_path / "report/summary.txt").read_text()
    for name in ("lcov", "cobertura"):
        assert "cs_etm" in tracemill("export", name, SAMPLE / "spe.data", *SAMPLE_FILES, expect=1).stderr


@needs_shared
def test_ledger_pieces_and_one_way_branches(tmp_path):
    summary = report(tmp_path, LEDGER / "etm-thread/perf.data", *LEDGER_FILES)
    assert lcov_rules.decided(summary["coverage"]) == lcov_rules.totals((tmp_path / "coverage.info").read_text())
    pieces = summary["untested"]["pieces"]
    assert {piece["function"] for piece in pieces if piece["is_whole_function"]} == {"never_called", "penalty"}
    for row in read_csv(LEDGER / "etm-thread/lines.csv"):
        is_listed = any(piece["file"].endswith("/" + row["file"])
                        and piece["line"] <= int(row["line"]) <= piece.get("last_line", piece["line"]) for piece in pieces)
        assert not row["gcov"] or is_listed == (row["gcov"] == "0"), row
    emulated = set((LEDGER / "etm-thread/branches.csv").read_text().splitlines())
    branches = summary["untested"]["one_way_branches"]
    # No account is frozen, the usage is right, and the one seed is either odd or even.
    assert [(branch["line"], branch["runs"]) for branch in branches] == [(40, 701), (96, 1), (102, 1)]
    assert branches[1]["missed"] == "never went to line 97 (true)"
    for branch in branches[:2]:
        assert "{image},{address},{taken},{not_taken}".format(**branch) in emulated
        assert 0 in (branch["taken"], branch["not_taken"])


def patch(old="a/src/app.c", new="b/src/app.c", head="", text="x"):
    """Adds lines 2 and 3 of small_program(), of which 3 ran."""
    return f"{head}--- {old}\n+++ {new}\n@@ -1,3 +1,4 @@ work\n x\n--- y\n+{text}\n+{text}\n x\n"


def diff_summary(folder, content, file="/project/src/app.c"):
    (folder / "p.diff").write_bytes(content if isinstance(content, bytes) else content.encode())
    return summary_of(small_program(file=file), folder / "report", "--diff", folder / "p.diff")


@pytest.mark.parametrize("content", [
    patch(head="From 1 Mon\nSubject: x\n\n--- not a header\n---\ndiff --git a/src/app.c b/src/app.c\n") + "-- \n2.39\n",
    patch(old="a/was.c", head="diff --git a/was.c b/src/app.c\nrename from was.c\nrename to src/app.c\n"),
    patch("old/src/app.c\t2020-01-01 00:00:00", "new/src/app.c\t2020-01-02 00:00:00"),
    patch("app.c.orig", "./app.c"), patch("src\\app.c", "src\\app.c"),
    patch().replace("\n", "\r\n"), "\ufeff" + patch(), patch().replace("\n", "\r\n").encode("utf-16"),
    patch().replace("\n x\n", "\n\n"), patch().rstrip("\n"), patch() + "\\ No newline at end of file\n",
    "--- a/gone.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n" + patch(),
    patch() + patch("a/tests/app.c", "b/tests/app.c"),
    "--- a/src/app.c\n+++ b/src/app.c\n@@ -1,0 +2 @@\n+x\n@@ -1,0 +3 @@\n+x\n",
])
def test_forms_of_a_diff(tmp_path, content):
    figures = diff_summary(tmp_path, content)["diff_coverage"]
    assert figures["lines"] == {"hit": 1, "total": 2}
    assert [(file["source"], file["missed"]) for file in figures["files"]] == [("/project/src/app.c", [2])]


@pytest.mark.parametrize("file, name", [
    ('/project/é "x"\t.c', r'"b/\303\251 \"x\"\t.c"'), ("/project/two words.c", "b/two words.c\t")])
def test_unusual_paths(tmp_path, file, name):
    summary = diff_summary(tmp_path, patch(name.replace("b/", "a/"), name, text="z"), file)
    assert summary["diff_coverage"]["lines"] == {"hit": 1, "total": 2}


@pytest.mark.parametrize("content, total, finding", [
    ("", 0, None), ("diff --git a/x b/y\nrename from x\nrename to y\n", 0, None),
    (patch(new="b/src/myapp.c"), 0, None), (patch(new="b/tests/app.c", text="other"), 0, "diff-mismatch"),
    (patch(text="other"), 2, "diff-mismatch"),
    (patch(new="b/one/app.c") + patch(new="b/two/app.c"), 0, "diff-ambiguous")])
def test_doubtful_matches(tmp_path, content, total, finding):
    summary = diff_summary(tmp_path, content)
    assert summary["diff_coverage"]["lines"]["total"] == total
    kinds = {each["kind"] for each in summary["findings"]} & {"diff-mismatch", "diff-ambiguous"}
    assert kinds == {finding} - {None}


def test_several_diffs_are_one_patch(tmp_path):
    (tmp_path / "q.diff").write_text(patch(new="b/README"))
    (tmp_path / "p.diff").write_text(patch())
    both = summary_of(small_program(file="/project/src/app.c"), tmp_path / "report", "--diff",
                      tmp_path / "p.diff", "--diff", tmp_path / "q.diff")["diff_coverage"]
    assert both["lines"]["total"] == 2 and [file["path"] for file in both["left_out"]] == ["README"]


@pytest.mark.parametrize("content, cause", [
    ("int main(void);\n", "not a unified diff"), ("\0\0\0", "not a unified diff"),
    ("*** a.c\n--- a.c\n***************\n", "not a unified diff"),
    ("--- a/x\n+++ b/x\n", "ends after a file's header"), ("--- a/x\n+++ b/x\n" + patch(), "no hunk follows"),
    *[(("diff --git a/x b/x\n" + patch()).replace("\n", end), "lost its line ends") for end in " \r"],
    *[("diff --git a/x b/x\n" + rest, "is cut") for rest in ("index 1..2\n", "new file mode 100644\n--- /dev/null\n")],
    (patch()[:-6], "line 6: the diff ends inside a hunk"),
    (patch().replace("+1,4", "+1,4000000000") + "diff\n", "line 9: the hunk does not have"),
    (patch().replace("+1,4", "+x"), "line 3: the hunk's line numbers"),
    ("@@ -1 +1 @@\n", "line 1: a hunk comes before"), (patch() * 2, "changed a second time"),
    ("--- a/x\n+++ b/x\n@@@ -1 -1 +1 @@@\n", "combined diff")])
def test_a_bad_diff_is_an_error_that_keeps_the_earlier_report(tmp_path, content, cause):
    diff_summary(tmp_path, patch())
    before = (tmp_path / "report/summary.json").read_bytes()
    (tmp_path / "p.diff").write_text(content)
    done = report_stage(profile(small_program()), "-o", tmp_path / "report", "--diff", tmp_path / "p.diff", expect=1)
    assert "p.diff" in done.stderr and cause in done.stderr and "git diff" in done.stderr
    assert (tmp_path / "report/summary.json").read_bytes() == before
