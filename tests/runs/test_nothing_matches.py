"""A glob or a selection that matches nothing says so."""
import pytest
from report_inputs import SAMPLE_ARGUMENTS, SAMPLE_FILES
from support import SAMPLE, export, report, tracemill


def messages(summary, kind):
    return [problem["message"] for problem in summary["problems"] if problem["kind"] == kind]


@pytest.mark.parametrize("glob, files", [
    ("./table.c", {"table.c"}), ("src/", {path.name for path in (SAMPLE / "src").glob("*.c")})])
def test_a_glob_may_be_typed_as_a_shell_completes_it(glob, files):
    rows = export("lines", *SAMPLE_ARGUMENTS, "--include", glob)
    assert {row["file"].rpartition("/")[2] for row in rows if row["file"].endswith(".c")} == files


def test_an_idle_glob_is_named_until_it_is_replaced(tmp_path):
    summary = report(tmp_path / "a", *SAMPLE_ARGUMENTS, "--include", "table.c", "--include", "tabel.c",
                     "--exclude", "gen/")
    assert sorted(text.partition(" matches")[0] for text in messages(summary, "unmatched-glob")) == [
        "--exclude 'gen/'", "--include 'tabel.c'"]
    assert not messages(report(tmp_path / "b", tmp_path / "a", "--include", "main.c"), "unmatched-glob")


def test_an_idle_item_of_a_selection_is_named(tmp_path):
    summary = report(tmp_path, *SAMPLE_ARGUMENTS, "--comm", "wordfreq, wordfrek")
    assert summary["trace"]["instructions"] == 1_009_092  # by perf
    assert [text for text in messages(summary, "selection") if "matches no thread" in text] == [
        f"--comm 'wordfrek' matches no thread of {SAMPLE / 'etm.data'}."]


@pytest.mark.parametrize("option, cause", [("--pid=77", "--pid 77 matches no thread"),
                                           ("--tid=5-9", "--tid 5-9 matches no thread"), ("--cpu=9", "--cpu")])
@pytest.mark.parametrize("command, data", [("report", "etm"), ("report", "spe"), ("export flow", "etm"),
                                           ("export instructions", "etm"), ("export spe", "spe")])
def test_a_selection_of_nothing_is_an_error(tmp_path, command, data, option, cause):
    refusal = tracemill(*command.split(), SAMPLE / f"{data}.data", *SAMPLE_FILES, option, "-o", tmp_path / "out",
                        expect=1).stderr
    assert "nothing ran in the part that was chosen" in refusal and cause in refusal
    assert "perf record" not in refusal
