"""Cycles on the pages and in the summaries, from records written by hand."""
from browser import WIDTHS
from cycle_inputs import FILE, summary_of, timed_program
from report_inputs import small_program


def test_cycles_rank_the_code_and_each_level_has_its_pace(tmp_path):
    summary = summary_of(timed_program(), tmp_path)
    figures = [(row["name"], row["cycles"], row["cycles_per_instruction"]) for row in summary["functions"][:3]]
    assert figures == [("busy", 6000, 1), ("stalled", 3000, 30), ("mild", 1000, 2)]
    for row in summary["images"][0], summary["files"][0]:
        assert (row["cycles"], row["cycle_share"], row["cycles_per_instruction"]) == (10_000, 1, 1.52)
    assert [(row["file"], row["line"], row["cycles"]) for row in summary["costliest_lines"]] == [
        (FILE, 1, 6000), (FILE, 2, 3000), (FILE, 3, 1000)]
    assert summary["trace"]["cycles"] == 10_750 and summary["trace"]["cycle_counts"] == dict(
        threshold=256, placed=10_000, after_gaps=700, unplaced=50, unknown=2, untimed_instructions=100)
    titles = {finding["kind"]: finding["title"] for finding in summary["findings"]}
    assert titles["hot-function"] == "busy takes 60.0% of the cycles"
    assert titles["stalling-function"] == "stalled takes 30.0% of the cycles with 1.5% of the instructions"
    assert titles["hot-line"] == "app.c:1 is the costliest line, with 60.0% of the cycles"


def test_the_summary_says_how_fine_the_figures_are(tmp_path):
    for threshold, grain in (256, 169), (16, 11):
        summary_of(timed_program(threshold), tmp_path)
        text = (tmp_path / "summary.txt").read_text()
        assert f"every {threshold} cycles or more, so within about {grain} instructions" in text
        assert ("cc_threshold=16" in text) == (threshold > 16) and "700 kept apart after gaps" in text


def test_counts_that_belong_to_no_code_leave_the_ranking_to_instructions(tmp_path):
    summary = summary_of(small_program() + [("counter", dict(name=name, value=9))
                                            for name in ("trace.cycles", "trace.cycles.after_gaps")], tmp_path)
    assert summary["trace"]["cycles"] == 9 and "cycles_per_instruction" not in summary["trace"]
    assert "work runs 100% of all instructions" in [finding["title"] for finding in summary["findings"]]
    assert "CPI" not in (tmp_path / "index.html").read_text()


def test_the_first_screen_leads_to_the_margins(chromium, tmp_path):
    summary_of(timed_program(), tmp_path)
    for width in WIDTHS:
        chromium.open(tmp_path / "index.html", width)
        assert chromium.layout_faults() == []
    assert "10,000" in chromium.text("#where .tiles")
    chromium.follow("#where a", "stalled")
    assert [chromium.column("table.listing", heading) for heading in ("Cycles", "CPI")] == [["3,000"], ["30.00"]]
    chromium.follow("table.listing .source a")
    assert chromium.column("table.code", "CPI")[:3] == ["1.00", "30.00", "2.00"]
